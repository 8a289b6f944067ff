"""`status`, for one pair: what is unseen, and what is pending, for how long and why."""

from __future__ import annotations

from tailseal._support.clock import age_seconds
from tailseal._support.text import count
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._evidence import look_in_transcripts
from tailseal.handoff._pair import Pair
from tailseal.handoff._results import PairStatus, PendingStatus
from tailseal.handoff._states import State

_HOW_IT_WAS_SENT = {
    State.LAUNCHED: "by launch",
    State.HOOKED: "by hook",
    State.PREPARED: "by hand",  # We sent nothing, yet the target has some of it.
}


def pair_status(pair: Pair, now: int) -> PairStatus:
    shown = look_in_transcripts(pair)
    unseen = pair.unseen()
    return {
        "from": pair.source,
        "to": pair.target,
        "state": unseen.state,
        "unseen": len(unseen.changes),
        "problems": [{"kind": problem.kind, "text": problem.text} for problem in unseen.problems],
        "pending": _pending_status(pair.delivery, len(shown), now),
    }


def _pending_status(delivery: Delivery, parts_shown: int, now: int) -> PendingStatus | None:
    if not delivery.is_pending:
        return None
    return {
        "messages": delivery.record.messages,
        "parts": [str(path) for path in delivery.part_files()],
        "age_seconds": age_seconds(delivery.waiting_since(now), now),
        "reason": _why_pending(delivery, parts_shown),
    }


def _why_pending(delivery: Delivery, parts_shown: int) -> str:
    if not delivery.parts_are_intact():
        return "its parts are damaged; run `tailseal handoff prepare` again"
    if delivery.state is State.PREPARED and not parts_shown:
        return "it has not been sent; run `tailseal handoff launch`, or install the hook"
    return (
        f"it was sent {_HOW_IT_WAS_SENT[delivery.state]}, but the target's transcript shows "
        f"{parts_shown} of {count(len(delivery.part_files()), 'part')}, and no ack has come"
    )
