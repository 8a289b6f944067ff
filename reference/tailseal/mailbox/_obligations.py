"""Replies that are owed.

An *ask* is a message that wants a reply. The asker records it in its own *ledger*, as an
*obligation*. That blocks nothing, but once it is overdue it is reported until the reply *settles*
it, or the asker gives up and *clears* it.
"""

from __future__ import annotations

from contextlib import suppress

from tailseal._support.clock import format_time, parse_time
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._names import Name, is_reference, parties_of
from tailseal.mailbox._sessions.record import share_a_base
from tailseal.mailbox._stores.protocol import Edit, Key, Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from tailseal.mailbox._results import Message, Obligation

    Entry = dict[str, Any]  # It stays as it was read, since another tool's can have more fields.

_LARGEST_LEDGER = 4 << 20


def owed_to(context: Context, asker: str) -> list[Obligation]:
    """Return the replies that an agent is waiting for."""
    return [obligation for _, obligation in _read(context, asker)]


def last_ask_at(context: Context, asker: str) -> int | None:
    """Return when the agent last asked for a reply that is still owed."""
    times = []
    for entry, _ in _read(context, asker):
        with suppress(ValueError):
            times.append(parse_time(str(entry.get("recorded_at"))))
    return max(times, default=None)


def record(context: Context, ask: Name, asked: str, due: int) -> None:
    """Add an obligation to the asker's ledger."""
    stamp, _, suffix = ask.identity.partition("_r")
    entry = {
        "to": asked,
        "from": ask.sender,
        "stamp": stamp,
        "suffix": suffix,
        "by": format_time(due, "microseconds"),
        "recorded_at": format_time(context.now(), "microseconds"),
    }

    def with_entry() -> Edit:
        # It is there already if a store, unsure of its own write, has asked again.
        others = [old for old, _ in _read(context, ask.sender) if old != entry]
        ledger = as_json({"owed": [*others, entry]})
        if len(ledger) > _LARGEST_LEDGER:
            raise TailsealError(
                "too many replies are owed to record another; run `tailseal mail sweep --clear-owed`"
            )
        return Edit(ledger)

    context.store.update(Key(Kind.LEDGER, ask.sender), with_entry)


def move_ledger(source: Context, target: Context, asker: str) -> None:
    """Move an agent's obligations to another pool."""
    moved = [entry for entry, _ in _read(source, asker)]

    def with_entries() -> Edit:
        kept = [old for old, _ in _read(target, asker) if old not in moved]
        return Edit(as_json({"owed": kept + moved}))

    if moved:
        target.store.update(Key(Kind.LEDGER, asker), with_entries)
        source.remove(Key(Kind.LEDGER, asker))


def count_overdue(context: Context, asker: str, shown: Iterable[Message]) -> int:
    """Count the obligations that are overdue, and that these messages do not answer."""
    answers = _answers(context, shown)
    overdue = (obligation for obligation in owed_to(context, asker) if obligation["expired"])
    return sum((obligation["ref"], obligation["to"]) not in answers for obligation in overdue)


def settle(context: Context, asker: str, shown: Iterable[Message]) -> None:
    """Remove the obligations that these messages answer."""
    answers = _answers(context, shown)

    def is_answered(obligation: Obligation) -> bool:
        return (obligation["ref"], obligation["to"]) in answers

    # A resumed session can have asked under another id.
    others = {parties_of(ask)[1] for ask, _ in answers} - {asker}
    for one in (asker, *(one for one in others if share_a_base(context, one, asker))):
        if answers and any(map(is_answered, owed_to(context, one))):
            _remove(context, one, is_answered)


def _answers(context: Context, shown: Iterable[Message]) -> set[tuple[str, str]]:
    """Return each ask that these messages answer, with the id that was asked.

    A reply counts only from a session of the agent that was asked, and only once all of it has been shown.

    Damaged mail has no `in_reply_to`, so it settles nothing.
    """
    answers = set()
    for message in shown:
        ask = message["in_reply_to"]
        if ask and is_reference(ask) and message.get("page") == message.get("pages"):
            asked = parties_of(ask)[0]
            if asked == message["from"] or share_a_base(context, asked, message["from"]):
                answers.add((ask, asked))
    return answers


def clear(context: Context, asker: str, reference: str | None) -> list[str]:
    """Give up on one reply or, with no reference, on all that are overdue. Return their asks."""
    if not reference:
        return _remove(context, asker, lambda obligation: obligation["expired"])
    cleared = _remove(context, asker, lambda obligation: obligation["ref"] == reference)
    if not cleared:
        raise TailsealError(f"no reply to {escape(reference)} is owed; see `tailseal mail status`")
    return cleared


def _remove(context: Context, asker: str, is_chosen: Callable[[Obligation], bool]) -> list[str]:
    """Remove the chosen obligations from the ledger, and return their references."""
    removed: list[str] = []

    def without_chosen() -> Edit | None:
        ledger = _read(context, asker)
        removed[:] = [obligation["ref"] for _, obligation in ledger if is_chosen(obligation)]
        kept = [entry for entry, obligation in ledger if not is_chosen(obligation)]
        return Edit(as_json({"owed": kept})) if removed else None

    context.store.update(Key(Kind.LEDGER, asker), without_chosen)
    return removed


def _read(context: Context, asker: str) -> list[tuple[Entry, Obligation]]:
    """Return each entry of the asker's ledger, as stored and as parsed."""
    key, now = Key(Kind.LEDGER, asker), context.now()
    ledger = context.read_json(key)
    if ledger is None:
        revision = context.store.revision(key)
        # Unless it has only just been written, it was there and held nothing.
        if revision and context.read_json(key) is None:
            # It is only ever replaced whole, so it has been cut, and may have listed anything.
            raise context.damaged(key, "it is empty")
        return []
    entries = ledger.get("owed")
    if entries is None:  # As Go writes an empty list.
        return []
    if not isinstance(entries, list):
        raise context.damaged(key, "it holds no list of obligations")
    try:
        return [(entry, _obligation(entry, now)) for entry in entries]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise context.damaged(key, "an entry is not an obligation") from None


def _obligation(entry: Entry, now: int) -> Obligation:
    """Parse one entry of a ledger."""
    if entry.get("seq"):  # The ask had an old name.
        identity = f"seq-{entry['seq']:020d}"
    else:
        identity = f"{entry['stamp']}_r{entry['suffix']}"
    reference = f"to-{entry['to']}_from-{entry['from']}_{identity}"
    if not (is_reference(reference) and isinstance(entry["to"], str)):
        raise ValueError("it names no message")
    due = parse_time(entry["by"])
    return {"ref": reference, "to": entry["to"], "due": format_time(due), "expired": now > due}
