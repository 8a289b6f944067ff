"""`check`: claim and show the mail that fits a budget.

`_checking.py` offers the messages in order, and `_paging.py` decides how many of them fit.
"""

from __future__ import annotations

import heapq
import time
from functools import cached_property
from itertools import chain
from typing import Any

from tailseal._support.clock import age_seconds, is_future
from tailseal._support.errors import describe_error
from tailseal._support.text import escape
from tailseal.answers.store import SMALLEST_PIECE, folder_for, recent
from tailseal.envelope import TailsealError
from tailseal.mailbox import _obligations, _receipts
from tailseal.mailbox._context import Context, sent_at
from tailseal.mailbox._message import Mail, judge
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._outline import is_untouched, make_outline, read_by_outline
from tailseal.mailbox._output import OutputFormat
from tailseal.mailbox._paging import Batch, Candidate, Text, fill
from tailseal.mailbox._presence import presence
from tailseal.mailbox._progress import Progress
from tailseal.mailbox._sessions.record import session_status, stored_record
from tailseal.mailbox._stores.protocol import Inbox, Kind, Overtaken, Stray
from tailseal.mailbox._supervise.latch import set_latch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

    from tailseal.mailbox._outline import Outline
    from tailseal.mailbox._results import CheckResult, Message

_SAFE_BUDGET = 8000  # The agents' tools pass this much on whole.


def check(
    context: Context,
    agent: str,
    options: CheckOptions,
    wait: float,
    show: Callable[[CheckResult], object] | None,
) -> CheckResult:
    """Claim the mail that fits the budget, waiting for some if asked to, and show it."""
    deadline, quarantined = time.monotonic() + wait, 0
    stuck: set[str] = set()
    while True:
        inbox = context.store.inbox(agent)
        try:
            with inbox.reader_turn():
                reading = InboxReading(context, agent, inbox, options, stuck)
                batch = fill(reading.candidates(), options.layout, options.budget)
                receipt = reading.claim(batch)
        except Overtaken:
            continue
        quarantined += reading.quarantined
        if receipt or time.monotonic() >= deadline:
            break
        wait_for_mail(inbox, deadline - time.monotonic(), ignoring=stuck)
    overdue = _count_overdue(context, agent, batch.messages)
    if receipt:
        set_latch(context, agent)
    _give_advice(context, agent, options.budget)
    result: CheckResult = {
        "messages": batch.messages,
        "waiting": reading.in_inbox - len(batch.messages),
        "quarantined": quarantined,
        "overdue": overdue or 0,
        "receipt": receipt,
        "notices": context.notices.texts,
    }
    try:
        if show:
            show(result)
    except OSError:
        with inbox.reader_turn():
            inbox.unclaim(reading.newly_claimed(batch))
        raise
    if overdue is not None:  # Only now, since a reply that nobody saw settles nothing.
        _settle(context, agent, batch.messages)
    return result


def _count_overdue(context: Context, agent: str, shown: list[Message]) -> int | None:
    """Count the overdue replies, or return None if the ledger cannot be read.

    The mail is claimed by now, so trouble with the ledger must not keep it from its reader.
    """
    try:
        return _obligations.count_overdue(context, agent, shown)
    except (TailsealError, OSError) as error:
        context.notices.add(
            f"the replies that you are owed were neither settled nor counted: {describe_error(error)}"
        )
        return None


def _settle(context: Context, agent: str, shown: list[Message]) -> None:
    """Remove the obligations that these messages answer. Trouble becomes a notice."""
    try:
        _obligations.settle(context, agent, shown)
    except (TailsealError, OSError) as error:
        context.notices.add(f"a reply is still recorded as owed: {describe_error(error)}")


def _give_advice(context: Context, agent: str, budget: int) -> None:
    """Add a notice if the budget is unsafe, or the agent is not reachable."""
    if not 0 < budget <= _SAFE_BUDGET:
        context.notices.add(
            "with this budget, a tool may cut the middle of the output, and a receipt cannot show that"
        )
    try:
        if presence(context, agent)[0] == "reachable":
            return
    except ConnectionError:
        return  # That says nothing about its row.
    except (ValueError, TailsealError, OSError):
        pass
    if isinstance(successor := stored_record(context, agent).get("moved_to"), str):
        context.notices.add(
            f"{agent} has left this pool, and its mail now goes to {escape(successor)}"
        )
    elif not session_status(context, agent):
        context.notices.add(f"nobody can send to {agent} until it runs `tailseal mail register`")


# One reader's look at its inbox: which message is offered next, and what becomes of the batch.
#
# Mail is offered in this order:
#
#     1. what was shown before and not acknowledged, which is *redelivered*
#     2. unread mail, oldest first
#
# A long message whose last page was acknowledged is *resting*. It takes its place among the unread
# mail by the time of that acknowledgement, so what was waiting by then comes before its next page.
# Each resting message costs every `check` a little, so when many rest, they are finished before
# another long one is begun.

_OLD_SECONDS = 24 * 3600
_LONGEST_REPLY_TO = 300  # Unsealed mail can have anything there, and a heading has to stay small.
_BEFORE_ANY_STAMP = -(1 << 62)
_MOST_RESTING = 16


class CheckOptions:
    def __init__(self, layout: OutputFormat, budget: int, require_sealed: bool) -> None:
        self.layout = layout
        self.budget = budget
        self.require_sealed = require_sealed

    def __str__(self) -> str:
        return f"{self.layout.name} {self.budget} {self.require_sealed}"


class InboxReading:
    """One reader's pass over its inbox, within its turn. `stuck` holds the files that could not be quarantined."""

    def __init__(
        self, context: Context, agent: str, inbox: Inbox, options: CheckOptions, stuck: set[str]
    ) -> None:
        self._context = context
        self._agent = agent
        self._inbox = inbox
        self._options = options
        self._stuck = stuck
        self._now = context.now()
        self._queue = inbox.queue(self._now)
        self._progress = dict(self._load_progress())
        self._unread_offered: set[str] = set()
        self._outliners: dict[str, Callable[[], Outline]] = {}
        self.in_inbox = (
            len(self._queue.unread) + len(self._queue.claimed) + self._queue.just_arriving
        )
        self.quarantined = 0
        for stray in self._queue.strays:
            self._quarantine(stray)

    def _load_progress(self) -> Iterator[tuple[str, Progress]]:
        """Yield the progress through each long message, and drop that of messages which are gone."""
        for name in map(parse_name, self._context.store.names(Kind.PROGRESS, self._agent)):
            if name and self._inbox.revision(name, claimed=True):
                yield name.file, _receipts.load_progress(self._context, self._agent, name)
            elif name:
                _receipts.forget_progress(self._context, self._agent, [name])

    def candidates(self) -> Iterator[Candidate]:
        """Yield the messages in the order in which to offer them, reading each only when it is asked for."""
        for name, claimed in self._in_order():
            try:
                candidate = self._read(name, claimed)
            except ValueError as cause:
                self._quarantine(Stray(name.file, str(cause), claimed=claimed))
                candidate = None
            if candidate is None:
                self.in_inbox -= 1
                continue
            if not claimed:
                self._unread_offered.add(name.file)
            yield candidate

    def _in_order(self) -> Iterator[tuple[Name, bool]]:
        """Yield each name, and whether it is claimed."""
        resting_since = {
            file: min(progress.turn, self._now)
            for file, progress in self._progress.items()
            if not progress.shown
        }
        yield from ((name, True) for name in self._queue.claimed if name.file not in resting_since)

        def waiting_since(entry: tuple[Name, bool]) -> int:
            name, claimed = entry
            if claimed:
                return resting_since[name.file]
            if name.time is None:
                return _BEFORE_ANY_STAMP
            return sent_at(self._inbox, name, self._now, claimed=False) or name.time

        resting = [(name, True) for name in map(parse_name, sorted(resting_since)) if name]
        resting.sort(key=waiting_since)
        is_crowded = len(resting) >= _MOST_RESTING
        if is_crowded:
            yield resting.pop(0)  # It takes this batch's one page, so that no other can begin.
        unread = ((name, False) for name in self._queue.unread)
        for name, claimed in heapq.merge(unread, resting, key=waiting_since):
            if is_crowded and not claimed and self._is_over_budget(name):
                return  # It could only be read in vain, and what is behind it keeps its place.
            yield name, claimed

    def _is_over_budget(self, name: Name) -> bool:
        revision = self._inbox.revision(name, claimed=False)
        return bool(revision and 0 < self._options.budget < revision.size)

    def _read(self, name: Name, claimed: bool) -> Candidate | None:
        """Read and judge one message.

        Return None if it has gone. Raise ValueError, with the cause, if it cannot be mail.
        """
        progress = self._progress.get(name.file) if claimed else None
        redelivered = claimed and (progress is None or progress.shown)
        sent = sent_at(self._inbox, name, self._now, claimed=claimed)
        if sent is None:
            return None
        if progress and (known := self._read_next_page(name, progress)):
            heading = self._heading(name, known[0], sent, redelivered)
            return Candidate(name, progress.digest, heading, known[1], progress)
        # The revision comes first, so that a change during the read shows the next time.
        revision = self._inbox.revision(name, claimed=True) if progress else None
        data = self._inbox.read(name, claimed=claimed)
        if data is None:
            return None
        mail, digest = judge(data, name, self._agent), _receipts.message_digest(data)
        if self._options.require_sealed and mail.verdict == "unsealed":
            mail = Mail("unsealed", "refused")
        mail.in_reply_to = mail.in_reply_to[:_LONGEST_REPLY_TO]
        mail.warning = mail.warning or self._note_on_answers(mail.text or b"")
        text = None if mail.text is None else Text.whole(mail.text)
        if not (progress and text and progress.fits(digest, text.piece, text.is_binary)):
            progress = None
        if revision and text:
            options = str(self._options)
            self._outliners[name.file] = lambda: make_outline(
                data, mail, text, revision.tag, options
            )
        return Candidate(name, digest, self._heading(name, mail, sent, redelivered), text, progress)

    @cached_property
    def _answers(self) -> list[dict[str, Any]]:
        return recent(folder_for())

    def _note_on_answers(self, text: bytes) -> str | None:
        """Return a warning if a text holds only a piece of another agent's recent answer."""
        if len(text) < SMALLEST_PIECE or not self._answers:
            return None
        from tailseal.answers.matching import notes_on

        def is_own(record: dict[str, Any]) -> bool:
            return bool(record["agent"] == self._agent)

        return next(
            iter(notes_on(text.decode("utf-8", "replace"), self._answers, is_own, "it")), None
        )

    def _read_next_page(self, name: Name, progress: Progress) -> tuple[Mail, Text] | None:
        """Read only the next page of a long message, if its outline allows that.

        With other options, the pages have to be counted again, which takes the whole text.
        """
        outline, budget = progress.outline, self._options.budget
        is_counted = outline and outline["options"] == str(self._options) and progress.sizing
        if (
            outline
            and is_counted
            and budget
            and progress.offset
            and is_untouched(self._inbox, name, outline)
        ):
            return read_by_outline(self._inbox, name, outline, progress.offset, budget)
        return None

    def _heading(self, name: Name, mail: Mail, sent: int, redelivered: bool) -> Message:
        """Return all that is shown of a message but its text."""
        age = age_seconds(sent, self._now)
        heading: Message = {
            "ref": name.reference(self._agent),
            "from": name.sender,
            "verdict": mail.verdict,
            "age_seconds": age,
            "old": age > _OLD_SECONDS,
            "redelivered": redelivered,
            "reply_required": mail.ask,
            "in_reply_to": mail.in_reply_to or None,
            "body": None,
        }
        if mail.cause:
            heading["cause"] = mail.cause
        if mail.warning:
            heading["warning"] = mail.warning
        if is_future(sent, self._now):
            self._context.notices.add(
                f"{heading['ref']} is dated in the future, so its age is not known"
            )
        return heading

    def _quarantine(self, stray: Stray) -> None:
        """Move aside a file that is no mail, and add a notice."""
        if stray.file in self._stuck:
            return
        problem = f"{escape(stray.file)}: {stray.cause}"
        try:
            place = self._inbox.quarantine(stray, self._now)
        except (TailsealError, OSError) as error:
            self._stuck.add(stray.file)
            notice = f"passed over {problem}; it could not be quarantined: {describe_error(error)}"
            self._context.notices.add(notice)
            return
        if place:
            self.quarantined += 1
            self._context.notices.add(f"quarantined {problem}; it is now {escape(place)}")

    def claim(self, batch: Batch) -> str | None:
        """Claim what will be shown, and return its receipt.

        Whatever can fail comes before the claim, so that mail is not claimed and then left unseen.
        """
        if not batch.messages:
            return None
        try:
            receipt = _receipts.issue(
                self._context, self._agent, batch.digests_of_whole, batch.page
            )
            self._inbox.claim(self.newly_claimed(batch))
        except OSError as error:
            raise TailsealError(
                f"mail waits, but could not be claimed, so none is shown: {describe_error(error)}"
            ) from None
        if batch.page and batch.progress:
            self._save_progress(batch.page.name, batch.progress)
        return receipt

    def newly_claimed(self, batch: Batch) -> list[Name]:
        """Return the batch's messages that were unread until now."""
        return [name for name in batch.names if name.file in self._unread_offered]

    def _save_progress(self, name: Name, progress: Progress) -> None:
        """Record that a page was shown. Trouble becomes a notice."""
        if outliner := self._outliners.get(name.file):
            progress.outline = outliner()
        try:
            _receipts.save_progress(self._context, self._agent, name, progress)
        except (TailsealError, OSError) as error:
            self._context.notices.add(
                f"that a page was shown is not recorded: {describe_error(error)}"
            )


# Waiting until an inbox holds mail. Nothing is claimed, so the wait can end at any moment.

_SECONDS_BETWEEN_LOOKS = 0.1


def wait_for_mail(
    inbox: Inbox,
    seconds: float,
    ignoring: Collection[str] = (),
    each_second: Callable[[], object] | None = None,
) -> bool:
    """Return whether the inbox holds something other than these names, before the time is up."""
    deadline = time.monotonic() + seconds
    with inbox.watch(_SECONDS_BETWEEN_LOOKS) as has_changed:
        while (left := deadline - time.monotonic()) > 0:
            if has_changed(min(left, 1)) and _holds_mail(inbox, ignoring):
                return True
            if each_second:
                each_second()
    return False


def _holds_mail(inbox: Inbox, ignoring: Collection[str]) -> bool:
    """Whether the inbox has any file other than these."""
    listing = inbox.listing()
    files = [name.file for name in chain(listing.unread, listing.claimed)]
    files += [stray.file for stray in listing.strays]
    return any(file not in ignoring for file in files)
