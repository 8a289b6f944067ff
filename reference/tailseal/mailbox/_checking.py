"""`check`: claim and show the mail that fits a budget. `_paging.py` decides how much that is.

Mail is offered in this order:

    1. what was shown before and not acknowledged, which is *redelivered*
    2. unread mail, oldest first

A long message whose last page was acknowledged is *resting*. It takes its place among the unread
mail by the time of that acknowledgement, so what was waiting by then comes before its next page.
"""

from __future__ import annotations

import heapq
import time
from contextlib import suppress

from tailseal._support.clock import age_seconds
from tailseal._support.errors import describe_error
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox import _obligations, _receipts
from tailseal.mailbox._ages import sent_at
from tailseal.mailbox._context import Context
from tailseal.mailbox._layouts import Layout
from tailseal.mailbox._message import Mail, judge
from tailseal.mailbox._names import Name
from tailseal.mailbox._paging import Batch, Candidate, fill
from tailseal.mailbox._presence import presence
from tailseal.mailbox._stores.protocol import Inbox, Kind, Stray
from tailseal.mailbox._supervise.latch import set_latch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tailseal.mailbox._results import CheckResult, Message

_SAFE_BUDGET = 8000  # The agents' tools pass this much on whole.
_OLD_SECONDS = 24 * 3600
_LONGEST_REPLY_TO = 300  # Unsealed mail can have anything there, and a heading has to stay small.
_BEFORE_ANY_STAMP = -(1 << 62)


def check(
    context: Context, agent: str, layout: Layout, budget: int, wait: float, require_sealed: bool
) -> CheckResult:
    deadline, quarantined = time.monotonic() + wait, 0
    while True:
        inbox = context.store.inbox(agent)
        inbox.wait_for_mail(deadline - time.monotonic())
        with inbox.reader_turn():
            visit = _Visit(context, agent, inbox, require_sealed)
            batch = fill(visit.candidates(), layout, budget)
            receipt = visit.claim(batch)
        quarantined += visit.quarantined
        # What ended the wait may have been no mail, or another reader may have been quicker.
        if receipt or time.monotonic() >= deadline:
            break
    overdue = _settle_obligations(context, agent, batch.messages)
    if receipt:
        set_latch(context, agent)
    _give_advice(context, agent, budget)
    return {
        "messages": batch.messages,
        "waiting": visit.in_inbox - len(batch.messages),
        "quarantined": quarantined,
        "overdue": overdue,
        "receipt": receipt,
        "notices": context.notices.texts,
    }


class _Visit:
    """One look at the inbox, while no other reader has it."""

    def __init__(self, context: Context, agent: str, inbox: Inbox, require_sealed: bool) -> None:
        self._context = context
        self._agent = agent
        self._inbox = inbox
        self._require_sealed = require_sealed
        self._now = context.now()
        self._queue = inbox.queue()
        self._claimed = {name.file for name in self._queue.claimed}
        self._progress = {
            file: _receipts.load_progress(context, agent, file)
            for file in context.store.names(Kind.PROGRESS, agent)
        }
        self.in_inbox = len(self._queue.unread) + len(self._queue.claimed)
        self.quarantined = 0
        for stray in self._queue.strays:
            self._quarantine(stray)

    def candidates(self) -> Iterator[Candidate]:
        """Read each message only when it is asked for."""
        for name in self._in_order():
            try:
                candidate = self._read(name)
            except ValueError as cause:
                self._quarantine(Stray(name.file, str(cause), claimed=name.file in self._claimed))
                candidate = None
            if candidate:
                yield candidate
            else:
                self.in_inbox -= 1

    def _in_order(self) -> Iterator[Name]:
        resting_since = {
            file: progress.turn for file, progress in self._progress.items() if not progress.shown
        }

        def waiting_since(name: Name) -> int:
            if name.file in resting_since and name.file in self._claimed:
                return resting_since[name.file]
            return _BEFORE_ANY_STAMP if name.time is None else name.time

        resting = [name for name in self._queue.claimed if name.file in resting_since]
        yield from (name for name in self._queue.claimed if name.file not in resting_since)
        resting.sort(key=waiting_since)
        yield from heapq.merge(self._queue.unread, resting, key=waiting_since)

    def _read(self, name: Name) -> Candidate | None:
        """Return None if it has gone. Raise ValueError, with the cause, if it cannot be mail."""
        claimed = name.file in self._claimed
        data = self._inbox.read(name, claimed=claimed)
        sent = sent_at(self._inbox, name, claimed=claimed)
        if data is None or sent is None:
            return None
        mail, digest = judge(data, name, self._agent), _receipts.message_digest(data)
        if self._require_sealed and mail.verdict == "unsealed":
            mail = Mail("unsealed", "refused")
        progress = self._progress.get(name.file)
        is_resting = progress is not None and not progress.shown
        heading = self._heading(name, mail, sent, redelivered=claimed and not is_resting)
        if progress and progress.digest != digest:
            progress = None
        return Candidate(name, digest, heading, mail.text, progress)

    def _heading(self, name: Name, mail: Mail, sent: int, *, redelivered: bool) -> Message:
        age = age_seconds(sent, self._now)
        heading: Message = {
            "ref": name.reference(self._agent),
            "from": name.sender,
            "verdict": mail.verdict,
            "age_seconds": age,
            "old": age > _OLD_SECONDS,
            "redelivered": redelivered,
            "reply_required": mail.ask,
            "in_reply_to": mail.in_reply_to[:_LONGEST_REPLY_TO] or None,
            "body": None,
        }
        if mail.cause:
            heading["cause"] = mail.cause
        if mail.warning:
            heading["warning"] = mail.warning
        return heading

    def _quarantine(self, stray: Stray) -> None:
        problem = f"{escape(stray.file)}: {stray.cause}"
        try:
            place = self._inbox.quarantine(stray, self._now)
        except (TailsealError, OSError) as error:
            notice = f"passed over {problem}; it could not be quarantined: {describe_error(error)}"
        else:
            if place is None:
                return
            notice = f"quarantined {problem}; it is now {escape(place)}"
        self.quarantined += 1
        self._context.notices.add(notice)

    def claim(self, batch: Batch) -> str | None:
        """Claim what will be shown, and return its receipt."""
        if not batch.messages:
            return None
        self._inbox.claim([name for name in batch.names if name.file not in self._claimed])
        if batch.page and batch.progress:
            _receipts.save_progress(self._context, self._agent, batch.page.name, batch.progress)
        return _receipts.issue(self._context, self._agent, batch.digests_of_whole, batch.page)


def _settle_obligations(context: Context, agent: str, shown: list[Message]) -> int:
    """The mail is claimed by now, so trouble here must not keep it from its reader."""
    try:
        return _obligations.settle(context, agent, shown)
    except (TailsealError, OSError) as error:
        context.notices.add(f"obligations were not updated: {describe_error(error)}")
        return 0


def _give_advice(context: Context, agent: str, budget: int) -> None:
    if not 0 < budget <= _SAFE_BUDGET:
        context.notices.add(
            "with this budget, a tool may cut the middle of the output, and a receipt cannot show that"
        )
    with suppress(ValueError, TailsealError, OSError):
        state, _ = presence(context, agent)
        if state == "reachable":
            return
    context.notices.add(f"nobody can send to {agent} until it runs `tailseal mail register`")
