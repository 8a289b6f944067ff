"""The hook: at each prompt, it gives the target one part of what is pending.

Only one, because a vendor caps what a hook can add. It goes round the parts, and passes over those
that the session already has: in its transcript, in this very prompt, or from its start a moment ago.

Once a session has begun on a delivery, no new session is given it, unless the user prepares it again.
That session may have dropped it, and the next may be about something else.
"""

from __future__ import annotations

from typing import NamedTuple

from tailseal._support.errors import Notices
from tailseal.agents import vendor_named
from tailseal.agents.hooks import Event
from tailseal.agents.vendor import SessionId
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._evidence import (
    Sighting,
    look_in_transcripts,
    most_shown,
    take_back_abandoned,
)
from tailseal.handoff._links import Link, Links
from tailseal.handoff._pair import Pair, pending_pairs
from tailseal.handoff._prepare import mask_if_need_be, prepare, tell_of_problems
from tailseal.handoff._project import Project
from tailseal.handoff._states import State

# The other parts of the hook share its time limit, so it does not wait as long as a command does.
LOCK_WAIT_SECONDS = 8
_NO_ROOM = (
    "Context from another agent is pending. It did not fit here, and comes with a later prompt."
)


class Occasion(NamedTuple):
    """What the vendor tells the hook."""

    event: Event
    session_name: str | None
    prompt: str
    room: int | None  # The bytes that the hook's other parts have left, if they have taken any.


def next_part(
    project: Project, vendor: str, agent: str | None, occasion: Occasion, notices: Notices, now: int
) -> str | None:
    """Return the part to give in this session, if any. Hold the project's lock."""
    name = occasion.session_name
    session = vendor_named(vendor).identify(name) if name else None
    target = _whose_session(Links(project), vendor, agent, session)
    for ids in project.pairs_with("mark"):
        if target and ids[1] == target.agent:
            pair = Pair(project, *ids, Notices(None))
            if take_back_abandoned(pair, notices):
                tell_of_problems(pair, prepare(pair, notices, now), notices)
    waiting = []
    for pair in pending_pairs(project, notices):
        pair.links.stored(pair.target)  # If this is damaged, the agent has to hear of it.
        if target and pair.target == target.agent:
            sightings = look_in_transcripts(pair)
            if pair.delivery.is_pending and not _is_anothers(pair, session, sightings):
                first = pair.delivery.record.id
                mask_if_need_be(pair, notices, now)
                own = [seen for seen in sightings if session in (None, seen.session)]
                if pair.delivery.is_pending:
                    is_same = pair.delivery.record.id == first
                    waiting.append((pair.delivery, most_shown(own).held if is_same else set()))
    # Where several sources have something for this target, the one that has had fewest goes first.
    for delivery, held in sorted(waiting, key=lambda candidate: candidate[0].record.hook_runs):
        if part := _give_part(delivery, held, session, occasion):
            return part
    return None


def _is_anothers(pair: Pair, session: SessionId | None, sightings: list[Sighting]) -> bool:
    """Whether other sessions have begun on the delivery, and this one has not."""
    record, target = pair.delivery.record, pair.links.of(pair.target)
    if record.is_offered or session in (None, target.session):
        return False
    given = set(map(target.vendor.identify, record.hook_files))
    begun = {
        seen.session
        for seen in sightings
        if seen.held or (seen.session in given and seen.has_reply)
    }
    return bool(begun) and session not in begun


def _give_part(
    delivery: Delivery, held: set[int], session: SessionId | None, occasion: Occasion
) -> str | None:
    """Return the next part that the session lacks, and record that it was given."""
    record, is_start = delivery.record, occasion.event is Event.SESSION_START
    if is_start and delivery.state is State.LAUNCHED:
        return None  # The prompt that follows may be the launch's.
    parts, run = list(delivery.parts()), record.hook_runs
    held = held | {index for index, part in enumerate(parts) if part.strip() in occasion.prompt}
    is_same_session = record.hook_files[-1:] == [session] or session is None
    if not is_same_session:
        run += -run % len(parts)  # It starts at the first part.
    elif record.given_at_start and not is_start:
        held.add(record.given_at_start - 1)
    if held.issuperset(range(len(parts))):
        if record.given_at_start:
            delivery.hook(session, run)
        return None
    while run % len(parts) in held:
        run += 1
    index = run % len(parts)
    if occasion.room is not None and len(parts[index].encode()) > occasion.room:
        return _NO_ROOM
    delivery.hook(session, run + 1, given_at_start=index + 1 if is_start else 0)
    return parts[index]


def _whose_session(
    links: Links, vendor: str, agent: str | None, session: SessionId | None
) -> Link | None:
    """Return the link of the agent that a hook runs for, or None unless exactly one fits.

    A hook runs in every session of its vendor in the project, which can include the source's.
    """
    fitting = [link for link in links.all_readable() if link.vendor_name == vendor]
    for link in fitting:
        if link.agent == agent and session in links.named_by_hooks(link):
            return link
    linked_to_it = [
        link for link in fitting if link.session and link.vendor.identify(link.session) == session
    ]
    if linked_to_it:
        fitting = linked_to_it
    if agent is not None:
        fitting = [link for link in fitting if link.agent == agent]
    elif len(fitting) > 1:
        fitting = [link for link in fitting if link.session is None]  # It is waiting for one.
    return fitting[0] if len(fitting) == 1 else None
