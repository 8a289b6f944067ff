"""Receipts and `ack`: commits exactly what one `check` showed, and nothing that its reader has not seen.

A *receipt* is a random code that stands for what one `check` showed. A reader also keeps its progress
through long messages here. Use this module only while holding the inbox's `reader_turn`.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from hashlib import sha256

from tailseal.envelope import TailsealError
from tailseal.mailbox import _receipts
from tailseal.mailbox._context import Context
from tailseal.mailbox._errors import ReceiptError
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._outline import is_untouched
from tailseal.mailbox._progress import Page, Progress
from tailseal.mailbox._stores.protocol import Inbox, Key, Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tailseal.mailbox._results import AckResult

_HALF = 8  # In hex digits.
_KEPT = 64


class ReceiptContents:
    """What a receipt stands for: whole messages with their digests, and at most one page."""

    def __init__(self, whole: list[tuple[Name, str]], page: Page | None) -> None:
        self.whole = whole
        self.page = page


def message_digest(message: bytes) -> str:
    return sha256(message).hexdigest()[:32]


def issue(context: Context, agent: str, digests: dict[str, str], page: Page | None) -> str:
    """Record what is about to be shown, and return its receipt."""
    digits = os.urandom(_HALF).hex()
    key = _key(agent, digits)
    context.write_json(key, {"v": 1, "messages": digests, "page": page and _page_to_stored(page)})
    _forget_old_receipts(context, agent, newest=key.name)
    return f"{digits[:_HALF]}-{digits[_HALF:]}"


def receipt_digits(receipt: str | None) -> str:
    """Read a receipt as a model may write it, with a dash, a space or nothing between its halves."""
    if receipt is None:
        raise ReceiptError("that `check` showed no mail, so there is nothing to acknowledge")
    digits = re.sub(r"[-\s]", "", receipt).lower()
    if not re.fullmatch(f"[0-9a-f]{{{2 * _HALF}}}", digits):
        raise ReceiptError(
            "that is not a whole receipt: it takes the halves that `check` puts before and after the mail. "
            "If either is missing, the output was cut: check again, and give the command a smaller --max-bytes"
        )
    return digits


def look_up(context: Context, agent: str, digits: str) -> ReceiptContents:
    """Return what a receipt stands for. Raise ReceiptError if it is unknown."""
    shown = _read(context, _key(agent, digits))
    if shown is None:
        raise ReceiptError(
            f"{agent} has no such receipt, so nothing was committed; run `check` again"
        )
    return shown


def known_to_be_shown(context: Context, agent: str) -> set[str]:
    """Return the names of the messages that a kept receipt or some progress speaks of."""
    files = set(context.store.names(Kind.PROGRESS, agent))
    for receipt in context.store.names(Kind.RECEIPT, agent):
        if shown := _read(context, Key(Kind.RECEIPT, agent, receipt)):
            files.update(name.file for name, _ in shown.whole)
            if shown.page:
                files.add(shown.page.name.file)
    return files


def _key(agent: str, digits: str) -> Key:
    """Return the key of a receipt's record."""
    # By its digest, so that listing the store does not give away a half that the reader never saw.
    return Key(Kind.RECEIPT, agent, sha256(digits.encode()).hexdigest()[:32])


def _forget_old_receipts(context: Context, agent: str, newest: str) -> None:
    """Remove all but the newest receipts, once there are twice as many as are kept."""
    if context.store.count_roughly(Kind.RECEIPT, agent) <= 2 * _KEPT:
        return
    names = context.store.names(Kind.RECEIPT, agent)
    if len(names) <= 2 * _KEPT:
        return

    def written_at(name: str) -> int:
        revision = context.store.revision(Key(Kind.RECEIPT, agent, name))
        return revision.written_at if revision else 0

    # One that seems later than the newest was written by a clock that was ahead.
    latest = written_at(newest)
    times = {name: written_at(name) for name in names if name != newest}
    oldest_first = sorted(times, key=lambda name: (times[name] <= latest, times[name]))
    for name in oldest_first[: 1 - _KEPT]:
        with suppress(OSError):
            context.remove(Key(Kind.RECEIPT, agent, name))


def _read(context: Context, key: Key) -> ReceiptContents | None:
    """Return what the receipt under a key stands for, if it exists."""
    stored = context.read_json(key)
    if stored is None:
        return None
    try:
        whole = [(_name(file), digest) for file, digest in stored["messages"].items()]
        return ReceiptContents(whole, _page_from_stored(stored["page"]) if stored["page"] else None)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise context.damaged(key, error) from None


def _page_to_stored(page: Page) -> dict[str, Any]:
    place = {"start": page.start, "stop": page.stop, "size": page.size}
    return {"message": page.name.file, "digest": page.digest, **place, "sizing": page.sizing}


def _page_from_stored(stored: dict[str, Any]) -> Page:
    start, stop, size = stored["start"], stored["stop"], stored["size"]
    if not (
        all(type(number) is int for number in (start, stop, size)) and 0 <= start < stop <= size
    ):
        raise ValueError("a page has no place")
    name, digest, sizing = _name(stored["message"]), stored.get("digest"), stored.get("sizing")
    return Page(name, str(digest), start, stop, size, str(sizing))


def _name(file: str) -> Name:
    """Parse a message's name in a receipt. Raise ValueError if it is none."""
    if name := parse_name(file):
        return name
    raise ValueError("it lists a name that is not a message's")


def load_progress(context: Context, agent: str, name: Name) -> Progress:
    with suppress(TailsealError):
        return Progress.from_stored(context.read_json(Key(Kind.PROGRESS, agent, name.file)) or {})
    return Progress()


def save_progress(context: Context, agent: str, name: Name, progress: Progress) -> None:
    context.write_json(Key(Kind.PROGRESS, agent, name.file), progress.to_stored())


def forget_progress(context: Context, agent: str, names: list[Name]) -> None:
    in_pages = set(context.store.names(Kind.PROGRESS, agent))
    for name in names:
        if name.file in in_pages:
            with suppress(OSError):  # One that stays is about no message, and does no harm.
                context.remove(Key(Kind.PROGRESS, agent, name.file))


def ack(context: Context, agent: str, receipt: str) -> AckResult:
    """Archive the messages that a receipt stands for, or move past its page."""
    digits, inbox = _receipts.receipt_digits(receipt), context.store.inbox(agent)
    finished: list[Name] = []
    unfinished: list[Name] = []
    with inbox.reader_turn():
        shown = _receipts.look_up(context, agent, digits)
        for name, digest in shown.whole:
            is_finished = not _has_changed(inbox, name, digest)
            (finished if is_finished else unfinished).append(name)
        if shown.page:
            is_finished = _acknowledge_page(context, agent, inbox, shown.page)
            (finished if is_finished else unfinished).append(shown.page.name)
        archived = inbox.archive(finished, context.now())
        _receipts.forget_progress(context, agent, archived)
    archived_now = {name.file for name in archived}
    return {
        "committed": [name.reference(agent) for name in archived],
        "already_committed": [
            name.reference(agent) for name in finished if name.file not in archived_now
        ],
        "unfinished": [name.reference(agent) for name in unfinished],
    }


def _has_changed(inbox: Inbox, name: Name, digest: str) -> bool:
    """Whether a message has changed since it was shown, and so holds something that nobody has seen."""
    try:
        message = inbox.read(name, claimed=True)
    except ValueError:
        return True
    return message is not None and _receipts.message_digest(message) != digest


def _acknowledge_page(context: Context, agent: str, inbox: Inbox, page: Page) -> bool:
    """Move past an acknowledged page. Return whether that leaves nothing of its message."""
    if inbox.revision(page.name, claimed=True) is None:
        return True  # It has been committed before.
    progress = _receipts.load_progress(context, agent, page.name)
    if progress.digest != page.digest:
        progress = Progress(page.digest)  # Its record was lost, so only a first page can follow.
    is_vouched_for = not page.is_last and is_untouched(inbox, page.name, progress.outline)
    if not is_vouched_for and _has_changed(inbox, page.name, page.digest):
        if progress.outline:  # It describes bytes that are no longer there.
            _receipts.forget_progress(context, agent, [page.name])
        return False
    if not progress.is_next(page):
        return False  # This receipt has been used before.
    if not page.is_last:
        after = progress.after_acknowledging(page, context.now())
        _receipts.save_progress(context, agent, page.name, after)
    return page.is_last
