"""`prepare`: make the pending delivery hold all that the target has not seen.

It first looks for evidence of the delivery before, so as not to repeat what has arrived. Then:

    the source's delta                      a pending delivery is
    is empty, and its read was whole        abandoned: it has nothing left to tell
    is empty, but its read fell short       kept
    has just what that delivery holds       kept: its parts may be on their way
    has other messages, or an untold gap    superseded by a new one

A transcript can be deleted or cut after a delivery was made from it. That delivery is then the only
copy of some messages, so it is never dropped: a new one starts with all of its text.

The mark does not move here.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain
from typing import IO, NamedTuple

from tailseal._support.clock import age_seconds
from tailseal._support.errors import Notices
from tailseal._support.text import count
from tailseal.agents.vendor import Vendor
from tailseal.envelope import TailsealError, spool
from tailseal.handoff._compare import Comparison, render
from tailseal.handoff._delivery import Delivery, Record
from tailseal.handoff._evidence import (
    Sighting,
    look_in_transcripts,
    most_shown,
    take_back_abandoned,
)
from tailseal.handoff._links import Link
from tailseal.handoff._marks import Mark
from tailseal.handoff._pair import Pair
from tailseal.handoff._parts import Parts, text_of, token_digest
from tailseal.handoff._results import PairStatus, PendingStatus
from tailseal.handoff._states import State

_ID_BYTES = 6


class _Content(NamedTuple):
    """What a delivery should hold."""

    text: Iterable[str]
    messages: int
    carries: Mark
    lengths: dict[str, int]


def prepare(
    pair: Pair, notices: Notices, now: int, cap: int | None = None, *, new_tokens: bool = False
) -> Comparison:
    """Bring the pending delivery up to date, and return what is unseen.

    With `new_tokens`, make it again even if it is.
    """
    delivery = pair.delivery
    if delivery.state is State.NONE and (warning := pair.keep_parts_if_only_copy()):
        notices.add(warning)  # Their record was lost.
    look_in_transcripts(pair)
    take_back_abandoned(pair, notices)
    unseen, target = pair.unseen(), pair.links.of(pair.target)
    pair.links.note_use(pair.source)
    if content := _content(pair, unseen, target.vendor, notices):
        if not cap:
            cap = delivery.record.cap if delivery.is_pending else target.vendor.cap
        with spool() as text:
            digest = _write(content.text, text)
            if new_tokens or not _already_holds(delivery, content, digest, cap):
                _start_delivery(pair, target, content, text, digest, cap, now)
    elif unseen.state == "quiet" or not delivery.is_pending:
        delivery.discard()
    elif new_tokens:
        raise TailsealError(
            f"the transcript of {pair.source} is {unseen.state}, so the delivery cannot be made again"
        )
    return unseen


def tell_of_problems(pair: Pair, unseen: Comparison, notices: Notices) -> None:
    """Add the source's problems to the notices.

    A gap is forgotten once the target has been told of it, so the user has to hear of it first.
    """
    for problem in unseen.problems:
        notices.add(f"{pair.source}: {problem.text}")


def _content(pair: Pair, unseen: Comparison, reader: Vendor, notices: Notices) -> _Content | None:
    """Return what the delivery should hold, or None if there is nothing to tell."""
    delivery = pair.delivery
    if pair.delivery_is_only_copy():
        if delivery.parts_are_intact():
            return _continued(delivery, pair.unseen(besides=delivery.carries()), reader)
        notices.add(
            f"some of what {pair.source} said is lost: its transcript no longer has it, and the "
            f"parts that held it for {pair.target} are damaged"
        )
    if not unseen.has_news:
        return None
    return _Content(_text(unseen, reader), len(unseen.changes), unseen.carries, _lengths(unseen))


def _lengths(unseen: Comparison) -> dict[str, int]:
    """Return each changed message's length, by its key."""
    return {change.message.key: len(change.message.text) for change in unseen.changes}


def _continued(delivery: Delivery, more: Comparison, reader: Vendor) -> _Content:
    """Return a delivery's own text, followed by what is new since."""
    record = delivery.record
    text = map(reader.escape, text_of(delivery.parts()))  # Release 0.1 escaped less.
    kept = _Content(text, record.messages, delivery.carries(), record.lengths)
    if not more.has_news:
        return kept
    return _Content(
        chain(kept.text, ["\n\n"], _text(more, reader)),
        kept.messages + len(more.changes),
        Mark(more.carries.vendor).advanced_by(kept.carries).advanced_by(more.carries),
        {
            key: max(length, kept.lengths.get(key, 0))
            for key, length in (kept.lengths | _lengths(more)).items()
        },
    )


def _text(unseen: Comparison, reader: Vendor) -> Iterator[str]:
    """Yield a delta as text, escaped for the target's vendor."""

    def plain() -> Iterator[str]:
        return render(unseen.changes, unseen.problems)

    if reader.escape_note and any(reader.escape(piece) != piece for piece in plain()):
        yield f"!! {reader.escape_note}\n\n"
    yield from map(reader.escape, plain())


def _write(pieces: Iterable[str], file: IO[bytes]) -> str:
    """Write the text to a file, and return its digest."""
    digest = sha256()
    for piece in map(str.encode, pieces):
        digest.update(piece)
        file.write(piece)
    file.write(b"\n")
    return digest.hexdigest()[:32]


def _already_holds(delivery: Delivery, content: _Content, digest: str, cap: int) -> bool:
    """Whether the pending delivery is intact, and has exactly this content."""
    return (
        delivery.is_pending
        and delivery.record.text_digest == digest
        and delivery.record.cap == cap
        and delivery.carries() == content.carries
        and delivery.parts_are_intact()
    )


def _start_delivery(
    pair: Pair, target: Link, content: _Content, text: IO[bytes], digest: str, cap: int, now: int
) -> None:
    """Seal the text as parts, and record them as the pending delivery."""
    delivery, delivery_id = pair.delivery, os.urandom(_ID_BYTES).hex()
    title = f"id={delivery_id} from={pair.source} to={pair.target}"
    folder = delivery.folder_of(delivery_id)
    if pair.project.folders == [
        pair.project.home
    ]:  # Otherwise its reader can be in another worktree.
        folder = folder.relative_to(pair.project.home)
    parts = Parts(text, title, str(folder), cap)
    record = Record(
        id=delivery_id,
        waiting_since=delivery.waiting_since(now) if delivery.is_pending else now,
        messages=content.messages,
        text_digest=digest,
        cap=cap,
        lengths=content.lengths,
        carries=content.carries.to_stored(),
        token_digests=[token_digest(token) for token in parts.tokens],
        old_keys=_keys_and_turns_of(target),
        old_files=pair.links.possible_sessions(target),
    )
    delivery.prepare(record, parts.sealed())


def _keys_and_turns_of(target: Link) -> list[str]:
    """Return the keys of the messages and turns that the target has now, which cannot be evidence."""
    transcript = target.read_present()
    if transcript is None:
        return []
    turns = {message.turn for message in transcript.messages.values() if message.turn}
    keys = {message.key for message in transcript.messages.values() if message.key}
    return sorted(keys | turns)


# `status`, for one pair: what is unseen, and what is pending, for how long and why.

_HOW_IT_WAS_SENT = {
    State.LAUNCHED: "by launch",
    State.HOOKED: "by hook",
    State.PREPARED: "by hand",  # We sent nothing, yet the target has some of it.
}


def pair_status(pair: Pair, notices: Notices, now: int) -> PairStatus:
    """Look for evidence, and return what is unseen and pending for one pair."""
    if take_back_abandoned(pair, notices):
        prepare(pair, notices, now)
    shown = most_shown(look_in_transcripts(pair))
    unseen = pair.unseen()
    return {
        "from": pair.source,
        "to": pair.target,
        "state": unseen.state,
        "unseen": len(unseen.changes),
        "problems": [{"kind": problem.kind, "text": problem.text} for problem in unseen.problems],
        "pending": _pending_status(pair.delivery, shown, now),
    }


def _pending_status(delivery: Delivery, shown: Sighting, now: int) -> PendingStatus | None:
    if not delivery.is_pending:
        return None
    return {
        "messages": delivery.record.messages,
        "parts": [str(path) for path in delivery.part_files()],
        "age_seconds": age_seconds(delivery.waiting_since(now), now),
        "reason": _why_pending(delivery, shown),
    }


def _why_pending(delivery: Delivery, shown: Sighting) -> str:
    """Return why a delivery is still pending, in words."""
    if not delivery.parts_are_intact():
        return "its parts are damaged; run `tailseal handoff prepare` again"
    if delivery.state is State.PREPARED and not shown.held:
        return "it has not been sent; run `tailseal handoff launch`, or install the hook"
    total = len(delivery.part_files())
    if len(shown.held) == total:
        lacking = "shows no reply by its model after that"
    else:
        lacking = f"shows {len(shown.held)} of {count(total, 'part')}"
    return (
        f"it was sent {_HOW_IT_WAS_SENT[delivery.state]}, but the target's transcript {lacking}, "
        "and no ack has come"
    )
