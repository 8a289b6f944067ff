"""`prepare`: make the pending delivery hold all that the target has not seen.

It first looks for evidence of the delivery before, so as not to repeat what has arrived. Then:

    the source's delta                      a pending delivery is
    is empty, and its read was whole        abandoned: it has nothing left to tell
    is empty, but its read fell short       kept: it may be the only copy of what it holds
    has just what that delivery holds       kept: its parts may be on their way
    has other messages, or an untold gap    superseded by a new one

The mark does not move here.
"""

from __future__ import annotations

import os

from tailseal.agents.transcript import fingerprint
from tailseal.envelope import TailsealError
from tailseal.handoff._compare import Comparison
from tailseal.handoff._delivery import Delivery, Record
from tailseal.handoff._evidence import look_in_transcripts
from tailseal.handoff._links import Link
from tailseal.handoff._pair import Pair
from tailseal.handoff._parts import sealed_parts, token_digest
from tailseal.handoff._render import render

_ID_BYTES = 6


def prepare(
    pair: Pair, now: int, cap: int | None = None, *, new_tokens: bool = False
) -> Comparison:
    """Return what is unseen. With `new_tokens`, a pending delivery that would be kept
    is made again or, if it cannot be, an error is raised.
    """
    look_in_transcripts(pair)
    delivery = pair.delivery
    unseen, target = pair.unseen(), pair.links.of(pair.target)
    if unseen.changes or unseen.carries.gaps:
        text = target.vendor.escape(render(unseen.changes, unseen.problems))
        if not cap:
            cap = delivery.record.cap if delivery.is_pending else target.vendor.cap
        if new_tokens or not _already_holds(delivery, unseen, text, cap):
            _start_delivery(pair, target, unseen, text, cap, now)
    elif delivery.is_pending and unseen.state == "quiet":
        delivery.abandon()
    elif delivery.is_pending and new_tokens:
        raise TailsealError(
            f"the transcript of {pair.source} is {unseen.state}, so the delivery cannot be made again"
        )
    return unseen


def _already_holds(delivery: Delivery, unseen: Comparison, text: str, cap: int) -> bool:
    return (
        delivery.is_pending
        and delivery.record.text_digest == fingerprint(text)
        and delivery.record.cap == cap
        and delivery.record.carries == unseen.carries.to_stored()
        and delivery.parts_are_intact()
    )


def _start_delivery(
    pair: Pair, target: Link, unseen: Comparison, text: str, cap: int, now: int
) -> None:
    delivery, delivery_id = pair.delivery, os.urandom(_ID_BYTES).hex()
    title = f"id={delivery_id} from={pair.source} to={pair.target}"
    folder = delivery.folder_of(delivery_id).relative_to(pair.project.root)
    parts, tokens = sealed_parts(text, title, str(folder), cap)
    record = Record(
        id=delivery_id,
        waiting_since=delivery.record.waiting_since if delivery.is_pending else now,
        messages=len(unseen.changes),
        text_digest=fingerprint(text),
        cap=cap,
        carries=unseen.carries.to_stored(),
        token_digests=[token_digest(token) for token in tokens],
        old_keys=_keys_and_turns_of(target),
        old_files=pair.links.unclaimed(target),
    )
    delivery.prepare(record, parts)


def _keys_and_turns_of(target: Link) -> list[str]:
    transcript = target.read_present()
    if transcript is None:
        return []
    turns = {message.turn for message in transcript.messages.values() if message.turn}
    keys = {message.key for message in transcript.messages.values() if message.key}
    return sorted(keys | turns)
