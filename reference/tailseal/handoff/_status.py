"""`status`, for one pair: what is unseen, and what is pending, for how long and why."""

from __future__ import annotations

from tailseal._support.clock import age_seconds
from tailseal._support.errors import Notices
from tailseal._support.text import count
from tailseal.handoff._abandoned import take_back_abandoned
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._evidence import Sighting, look_in_transcripts, most_shown
from tailseal.handoff._pair import Pair
from tailseal.handoff._prepare import prepare
from tailseal.handoff._results import PairStatus, PendingStatus
from tailseal.handoff._states import State

_HOW_IT_WAS_SENT = {
    State.LAUNCHED: "by launch",
    State.HOOKED: "by hook",
    State.PREPARED: "by hand",  # We sent nothing, yet the target has some of it.
}


def pair_status(pair: Pair, notices: Notices, now: int) -> PairStatus:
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
