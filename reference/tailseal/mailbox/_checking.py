"""`check`: claim and show the mail that fits a budget.

`_visit.py` offers the messages in order, and `_paging.py` decides how many of them fit.
"""

from __future__ import annotations

import time

from tailseal._support.errors import describe_error
from tailseal.envelope import TailsealError
from tailseal.mailbox import _obligations
from tailseal.mailbox._context import Context
from tailseal.mailbox._paging import fill
from tailseal.mailbox._presence import presence
from tailseal.mailbox._stores.protocol import Overtaken
from tailseal.mailbox._supervise.latch import set_latch
from tailseal.mailbox._visit import CheckOptions, InboxReading
from tailseal.mailbox._waiting import wait_for_mail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tailseal.mailbox._results import CheckResult, Message

_SAFE_BUDGET = 8000  # The agents' tools pass this much on whole.


def check(
    context: Context,
    agent: str,
    options: CheckOptions,
    wait: float,
    show: Callable[[CheckResult], object] | None,
) -> CheckResult:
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
    """The mail is claimed by now, so trouble with the ledger must not keep it from its reader."""
    try:
        return _obligations.count_overdue(context, agent, shown)
    except (TailsealError, OSError) as error:
        context.notices.add(
            f"the replies that you are owed were neither settled nor counted: {describe_error(error)}"
        )
        return None


def _settle(context: Context, agent: str, shown: list[Message]) -> None:
    try:
        _obligations.settle(context, agent, shown)
    except (TailsealError, OSError) as error:
        context.notices.add(f"a reply is still recorded as owed: {describe_error(error)}")


def _give_advice(context: Context, agent: str, budget: int) -> None:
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
    context.notices.add(f"nobody can send to {agent} until it runs `tailseal mail register`")
