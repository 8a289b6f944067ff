"""The hook: at each prompt, it gives the target one part of what is pending.

Only one, because a vendor caps what a hook can add. It goes round the parts, and those that the
target's transcript already shows are passed over.
"""

from __future__ import annotations

from tailseal._support.notices import Notices
from tailseal.agents import vendor_named
from tailseal.agents.hooks import Event
from tailseal.agents.vendor import SessionId
from tailseal.handoff._evidence import look_in_transcripts
from tailseal.handoff._links import Link, Links
from tailseal.handoff._pair import pending_pairs
from tailseal.handoff._project import Project

EVENTS = (Event.SESSION_START, Event.PROMPT)


def next_part(
    project: Project, vendor: str, agent: str | None, session_name: str | None, notices: Notices
) -> str | None:
    """Return the part to give in this session, if any. Hold the project's lock."""
    session = vendor_named(vendor).identify(session_name) if session_name else None
    pending = pending_pairs(project, notices)
    for pair in pending:
        pair.links.stored(pair.target)  # If this is damaged, the agent has to hear of it.
    target = _whose_session(Links(project), vendor, agent, session)
    waiting = []
    for pair in pending:
        if target and pair.target == target.agent:
            shown = look_in_transcripts(pair)
            if pair.delivery.is_pending:
                waiting.append((pair.delivery, shown))
    if not waiting:
        return None
    # Where several sources have something for this target, the one that has had fewest goes first.
    delivery, shown = min(waiting, key=lambda candidate: candidate[0].record.hook_runs)
    parts, run = list(delivery.parts()), delivery.record.hook_runs
    while run % len(parts) in shown:
        run += 1
    delivery.hook(session, runs=run + 1)
    return parts[run % len(parts)]


def _whose_session(
    links: Links, vendor: str, agent: str | None, session: SessionId | None
) -> Link | None:
    """A hook runs in every session of its vendor in the project, which can include the source's.

    Return None unless exactly one agent fits.
    """
    fitting = [link for link in links.all_readable() if link.vendor_name == vendor]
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
