"""`link`, and what follows when an agent that had a link is given another.

An agent has two sides, and a new session means something else to each:

    as a target     the new session has been told nothing, so its marks and deliveries are dropped
    as a source     what it said in the old session may not have been handed over yet, so that
                    session is kept in the link, and is still read
"""

from __future__ import annotations

from tailseal._support.notices import Notices
from tailseal.envelope import TailsealError
from tailseal.handoff._delivery import Delivery
from tailseal.handoff._links import Link, Links
from tailseal.handoff._project import Project


def relink(project: Project, link: Link) -> Link:
    """Store the link. One that names no session gets the vendor's newest in this project."""
    links = Links(project)
    if link.session is None:
        link = link._replace(session=links.newest_unclaimed(link))
    before = _earlier_link_to_same_vendor(links, link)
    if before is None or before.session not in (None, link.session):
        _forget_what_it_was_told(project, link.agent)
    # A link that was never used as a source may simply have been wrong, so it is not kept.
    if before and any(source == link.agent for source, _ in project.pairs_with("mark", "pending")):
        link = before.moved_to(link.session)
    links.save(link)
    return link


def _earlier_link_to_same_vendor(links: Links, link: Link) -> Link | None:
    try:
        before = links.stored(link.agent)
    except TailsealError:
        return None  # There is none, or it is damaged, which linking again is the cure for.
    return before if before.vendor_name == link.vendor_name else None


def _forget_what_it_was_told(project: Project, agent: str) -> None:
    for source, target in project.pairs_with("pending"):
        if target == agent:
            delivery = Delivery(project, source, target, Notices())
            if delivery.is_pending:
                delivery.abandon()
            else:
                project.file("pending", source, target).unlink()  # It is damaged.
    project.forget_marks_of(agent)
