"""Claim and show the mail that fits a budget."""

from __future__ import annotations

import time

from tailseal._support.clock import age_seconds, now
from tailseal._support.errors import describe_error
from tailseal._support.ids import valid_id
from tailseal._support.text import is_utf8
from tailseal.envelope import TailsealError
from tailseal.mailbox import _ledger
from tailseal.mailbox._inbox import Inbox, Listing, list_claimed, list_unread, reader_lock
from tailseal.mailbox._latch import set_latch
from tailseal.mailbox._layouts import JsonLayout, body_fields
from tailseal.mailbox._message import Mail, judge
from tailseal.mailbox._names import Name
from tailseal.mailbox._pages import Progress, load_progress, page_ends, save_progress
from tailseal.mailbox._pool import Pool, folder, list_folder, read_file
from tailseal.mailbox._receipts import file_digest, issue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Record = dict[str, Any]

DEFAULT_BUDGET = 8000
_OLD_SECONDS = 24 * 3600
_SMALLEST_PAGE = 64
_LONGEST_REPLY_TO = 300
_MANY = 10**7 - 1


def check(
    pool: Pool,
    agent: str,
    *,
    max_bytes: int = DEFAULT_BUDGET,
    wait: float = 0,
    require_sealed: bool = False,
) -> Record:
    """Claim the mail that fits `max_bytes` of JSON. Nothing is committed until `ack`."""
    return check_for(
        JsonLayout(), lambda notice: None, pool, agent, max_bytes, wait, require_sealed
    )


def check_for(
    layout: JsonLayout,
    notify: Callable[[str], None],
    pool: Pool,
    agent: str,
    max_bytes: int,
    wait: float,
    require_sealed: bool,
) -> Record:
    deadline, quarantined = time.monotonic() + wait, 0
    valid_id(agent)
    while True:
        while not _has_files(pool, agent) and time.monotonic() < deadline:
            time.sleep(0.1)
        with reader_lock(pool, agent):
            inbox = Inbox(pool, agent, now())
            try:
                batch = _Batch(pool, agent, inbox, layout, max_bytes, require_sealed)
                waiting = batch.fill()
                receipt = batch.claim()
            finally:
                for notice in inbox.notices:
                    notify(notice)
        quarantined += len(inbox.notices)
        if receipt or time.monotonic() >= deadline:
            break
    overdue = 0
    try:
        overdue = _settle(pool, agent, batch.messages)
    except (TailsealError, OSError) as error:
        notify(f"obligations were not updated: {describe_error(error)}")
    if receipt:
        set_latch(pool, agent)
    return _result(batch.messages, waiting, quarantined, overdue, receipt)


def _result(
    messages: list[Record], waiting: int, quarantined: int, overdue: int, receipt: str | None
) -> Record:
    return {
        "messages": messages,
        "waiting": waiting,
        "quarantined": quarantined,
        "overdue": overdue,
        "receipt": receipt,
    }


def _has_files(pool: Pool, agent: str) -> bool:
    unread = list_unread(pool, agent)
    return bool(unread.names or unread.bad_names or list_claimed(pool, agent).names)


def _settle(pool: Pool, agent: str, messages: list[Record]) -> int:
    """Settle what these messages answer. Return how many obligations are overdue after that."""
    answers = {(m["in_reply_to"], m["from"]) for m in messages if m.get("page") == m.get("pages")}
    owed = _ledger.owed(pool, agent)
    if any((entry["ref"], entry["to"]) in answers for entry in owed):
        _ledger.remove(pool, agent, lambda entry: (entry["ref"], entry["to"]) in answers)
    return sum(entry["expired"] for entry in owed if (entry["ref"], entry["to"]) not in answers)


class _Batch:
    """What one `check` shows. A page is sized by the budget alone, so that it can be repeated."""

    def __init__(
        self,
        pool: Pool,
        agent: str,
        inbox: Inbox,
        layout: JsonLayout,
        budget: int,
        require_sealed: bool,
    ) -> None:
        self._pool, self._agent, self._inbox, self._layout = pool, agent, inbox, layout
        self._require_sealed = require_sealed
        self._budget = budget
        frame = len(layout.render(_result([], _MANY, _MANY, _MANY, "0" * 8 + "-" + "0" * 8))) + 1
        if 0 < budget < frame:
            raise self._too_small(frame + 500)
        self._capacity = self._room = budget - frame if budget else 1 << 62
        self._moment = now()
        paged = list_folder(folder(pool, "state", agent, "tailseal", "pages"))
        self._progress = {file: load_progress(pool, agent, file) for file in paged}
        self._whole: dict[str, str] = {}
        self._fresh: list[Name] = []
        self._page: tuple[Record, Progress] | None = None
        self.messages: list[Record] = []

    def fill(self) -> int:
        """Take messages in turn until one does not fit. Return how many are left waiting."""
        queue = self._queue()
        passed_over = 0
        for position, (listing, name) in enumerate(queue):
            try:
                data = read_file(f"{listing.path}/{name.file}")
                mail = judge(data, name, self._agent)
            except FileNotFoundError:
                continue
            except (ValueError, PermissionError) as error:
                cause = "it cannot be read" if isinstance(error, OSError) else str(error)
                self._inbox.quarantine(listing, name.file, cause)
                continue
            taken = self._take(listing, name, mail, file_digest(data))
            if taken is None:
                passed_over += 1
            elif not taken:
                return passed_over + len(queue) - position
            if passed_over > 8:  # Each one costs a large read.
                return passed_over + len(queue) - position - 1
        return passed_over

    def _queue(self) -> list[tuple[Listing, Name]]:
        claimed, unread = self._inbox.claimed, self._inbox.unread
        resting = {file: p.turn for file, p in self._progress.items() if not p.shown}
        queue = [(claimed, name) for name in claimed.names if name.file not in resting]
        # After each page, its message goes behind the mail that was waiting by then.
        rest = [(unread, name) for name in unread.names] + [
            (claimed, n) for n in claimed.names if n.file in resting
        ]
        if resting:
            rest.sort(
                key=lambda item: resting.get(
                    item[1].file, -(1 << 62) if item[1].time is None else item[1].time
                )
            )
        return queue + rest

    def _take(self, listing: Listing, name: Name, mail: Mail, digest: str) -> bool | None:
        """Return whether it fitted, or None for a second message in pages, which has to wait."""
        if self._require_sealed and mail.verdict == "unsealed":
            mail = Mail("unsealed", "refused")
        progress = self._progress.get(name.file, Progress())
        record = self._describe(
            listing, name, mail, redelivered=listing is self._inbox.claimed and progress.shown
        )
        text = mail.text or b""
        binary = not is_utf8(text)
        if mail.text is not None:
            record.update(body_fields(text, binary=binary))
        started = 0 < progress.offset < len(text) and progress.digest == digest
        if started or (self._budget and self._worst_size(record) > self._capacity):
            if self._page:
                return None
            if not self._take_page(
                name,
                record,
                text,
                progress if progress.digest == digest else Progress(digest),
                binary,
            ):
                return False
        elif self._fits(record):
            self._whole[name.file] = digest
        else:
            return False
        if listing is self._inbox.unread:
            self._fresh.append(name)
        return True

    def _describe(self, listing: Listing, name: Name, mail: Mail, *, redelivered: bool) -> Record:
        age = age_seconds(listing.sent_at(name), self._moment)
        notes = {
            key: note for key, note in (("cause", mail.cause), ("warning", mail.warning)) if note
        }
        return {
            "ref": name.reference(self._agent),
            "from": name.sender,
            "verdict": mail.verdict,
            "age_seconds": age,
            "old": age > _OLD_SECONDS,
            "redelivered": redelivered,
            "reply_required": mail.ask,
            "in_reply_to": mail.in_reply_to[:_LONGEST_REPLY_TO] or None,
            **notes,
            "body": None,
        }

    def _worst_size(self, record: Record) -> int:
        """Return a size that will still hold when the message is older, or is redelivered."""
        later = {"age_seconds": 10**11, "old": True, "redelivered": True}
        return self._layout.size({**record, **later}) + len("falsefalse") - len("truetrue")

    def _fits(self, record: Record) -> bool:
        size = self._layout.size(record) if self._budget else 0
        if size > self._room:
            return False
        self._room -= size
        self.messages.append(record)
        return True

    def _take_page(
        self, name: Name, record: Record, text: bytes, progress: Progress, binary: bool
    ) -> bool:
        blank = {
            **record,
            "page": _MANY,
            "pages": _MANY,
            **(body_fields(b"", binary=binary) if text else {}),
        }
        room = self._capacity - self._worst_size(blank)
        if room < _SMALLEST_PAGE:
            raise self._too_small(self._budget + _SMALLEST_PAGE - room)
        # A quarter of the budget is left for other mail.
        room = max(room - self._capacity // 4, _SMALLEST_PAGE)
        blank_size = self._layout.size(blank)

        def printed_size(piece: bytes) -> int:
            return self._layout.size({**blank, **body_fields(piece, binary=binary)}) - blank_size

        ends = page_ends(text, progress.offset, room, printed_size)
        stop, sizing = next(ends), f"{type(self._layout).__name__} {room}"
        if progress.sizing != sizing:  # Counting prints all that is left, so it is done once.
            progress.sizing, progress.total = sizing, progress.pages + 1 + sum(1 for _ in ends)
        shown = body_fields(text[progress.offset : stop], binary=binary)
        if not self._fits({**record, **shown, "page": progress.pages + 1, "pages": progress.total}):
            return False
        place = {"start": progress.offset, "stop": stop, "size": len(text), "sizing": sizing}
        progress.shown = True
        self._page = {"message": name.file, "digest": progress.digest, **place}, progress
        return True

    def _too_small(self, needed: int) -> TailsealError:
        return TailsealError(
            f"a budget of {self._budget} bytes is too small to show mail; give --max-bytes {needed} or more"
        )

    def claim(self) -> str | None:
        """Move what will be shown, and return its receipt."""
        self._inbox.claim(self._fresh)
        self._inbox.sync()
        if self._page:
            save_progress(self._pool, self._agent, self._page[0]["message"], self._page[1])
        page = self._page[0] if self._page else None
        return issue(self._pool, self._agent, self._whole, page) if self.messages else None
