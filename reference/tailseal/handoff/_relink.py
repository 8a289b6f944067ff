"""`link`, and what follows when an agent that had a link is given another.

An agent has two sides, and a new session means something else to each:

    as a target     the new session has been told nothing, so its marks and deliveries are dropped
    as a source     what it said in the old session may not have been handed over yet, so that
                    session is kept in the link, and is still read

The old session is not kept if its link was never used, since that may have been the wrong session,
and someone else's conversation. Nor can it be kept if the vendor changes, or the link was damaged.
Whatever is left behind is named in a warning.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import chain

from tailseal._support.errors import Notices, UsageError
from tailseal._support.ids import LONGEST_ID
from tailseal._support.text import escape
from tailseal.agents.vendor import SessionId
from tailseal.envelope import TailsealError
from tailseal.handoff._links import Link, Links, LinkWarning
from tailseal.handoff._pair import Pair
from tailseal.handoff._project import Project


def relink(project: Project, wanted: Link, notices: Notices, *, look_now: bool = True) -> Link:
    """Store the link. One that names no session gets the vendor's newest here, now or at first use."""
    links, agent = Links(project), wanted.agent
    is_chosen_by_us = wanted.session is None or wanted.follows
    if wanted.session is None and look_now:
        wanted = wanted._replace(session=links.newest_unclaimed(wanted))
    before = _link_before(project, agent)
    link = _next_link(before, wanted) if before else _first_link(project, wanted)
    if is_chosen_by_us and link.session and not (before and before.session == link.session):
        link = links.with_cleared(link)
        link = link._replace(
            warnings=tuple(one for one in link.warnings if one.session not in link.earlier)
        )
    has_same_vendor = before and before.vendor_name == link.vendor_name
    if not (before and has_same_vendor and before.session in (None, link.session)):
        _drop_deliveries(project, agent, notices)
        forget_marks(project, agent)
    for warning in link.warnings:
        notices.add(warning.text)
    link = link._replace(has_existed=link.has_existed or link.exists)
    links.save(link)
    return link


def follow(project: Project, agent: str, notices: Notices, *, is_source: bool = False) -> bool:
    """Move a link that `setup` made to its agent's newest session. Return whether it has moved.

    A source's does not move to a one-off.
    """
    links = Links(project)
    link = links.of(agent)
    newest = links.newer_session(link, or_one_off=not is_source) if link.follows else None
    if newest is None:
        return False
    relink(project, link._replace(session=newest), notices)
    return True


def link_session_before(project: Project, agent: str, notices: Notices) -> str:
    """Link the session that had an agent's id before its present one, as `ID-before`, and return that id."""
    follow(project, agent, notices)
    links = Links(project)
    link, name = links.of(agent), f"{agent[: LONGEST_ID - len('-before')]}-before"
    others = links.unclaimed(
        link._replace(agent=name, follows=False), links.possible_sessions(link)
    )
    known = reversed([*link.earlier, *links.named_by_hooks(link)])
    found = (one for one in chain(known, others if link.follows else ()) if one != link.session)
    session = next((one for one in found if _may_hold_words(link, one)), None)
    if session is None:
        raise UsageError(
            f"an agent needs no handoff from itself, and no session was {agent} before this one"
        )
    if (before := _link_before(project, name)) is None or before.session != session:
        project.file("mark", name, agent).unlink(missing_ok=True)
        links.save(links.with_cleared(Link(name, link.vendor_name, session, has_existed=True)))
    return name


def _link_before(project: Project, agent: str) -> Link | None:
    """Return the agent's present link, or None if it is missing or damaged."""
    try:
        before = Links(project).stored(agent)
    except TailsealError:
        return None  # There is none, or it is damaged, which linking again is the cure for.
    # A stored link can lack `was_used`, but its marks and deliveries show use too.
    is_in_a_mark = any(agent in pair for pair in project.pairs_with("mark"))
    is_source = any(source == agent for source, _ in project.pairs_with("pending"))
    return before._replace(was_used=before.was_used or is_in_a_mark or is_source)


def _first_link(project: Project, wanted: Link) -> Link:
    """Return the new link for an agent that has none, with a warning if an earlier one was lost."""
    is_known = any(wanted.agent in pair for pair in project.pairs_with("mark", "pending", "parts"))
    if not (
        is_known or project.kept_parts(wanted.agent) or project.file("link", wanted.agent).exists()
    ):
        return wanted
    warning = (
        f"the link of {wanted.agent} was lost or damaged, so any earlier sessions that it named "
        "are not handed over"
    )
    return wanted._replace(warnings=(LinkWarning(warning),))


def _next_link(before: Link, wanted: Link) -> Link:
    """Return the link that replaces `before`, with its old session kept if that is safe."""
    if before.vendor_name != wanted.vendor_name:
        return _leaving_behind(before, wanted, "it is another vendor's")
    if before.session == wanted.session:
        return before
    if not (before.was_used or before.follows):
        return _leaving_behind(before, wanted, "its link was never used, and may have been wrong")
    if before.session and not (before.has_existed or before.exists):
        warning = f"{before.agent} was linked to {escape(before.session)}, which was never found"
        before = before._replace(session=None, warnings=(*before.warnings, LinkWarning(warning)))
    return before.moved_to(wanted.session)


def _leaving_behind(before: Link, wanted: Link, reason: str) -> Link:
    """Return the new link, with a warning for each old session that is no longer handed over."""
    warnings = [
        LinkWarning(
            f"what {before.agent} said in {escape(session)} is not handed over from now on: {reason}",
            session,
        )
        for session in before.all_sessions
        if session != wanted.session and _may_hold_words(before, session)
    ]
    still_true = before.warnings_once_linked_to(wanted.session)
    return wanted._replace(warnings=tuple(dict.fromkeys([*still_true, *warnings])))


def _may_hold_words(link: Link, session: SessionId) -> bool:
    """Whether a session has, or may have had, any message."""
    transcript = link.vendor.read(session)
    if transcript is None:
        return link.has_existed or session in link.earlier
    return bool(transcript.messages or transcript.gaps or transcript.problems)


def _drop_deliveries(project: Project, agent: str, notices: Notices) -> None:
    """Discard the deliveries that wait for an agent, but keep parts that are the only copy."""
    for source, target in project.pairs_with("pending", "parts"):
        if target != agent:
            continue
        pair = Pair(project, source, target, notices)
        pair.links.note_use(source)
        if warning := pair.keep_parts_if_only_copy():
            notices.add(warning)
        elif _has_lost_words(pair):
            notices.add(
                f"a damaged delivery from {source} to {target} was dropped, and some of what it "
                f"held is no longer in the transcript of {source}"
            )
        pair.delivery.discard()


def _has_lost_words(pair: Pair) -> bool:
    """Whether a damaged delivery held messages that the source no longer has."""
    with suppress(TailsealError):
        return not pair.delivery.parts_are_intact() and pair.delivery_is_only_copy()
    return True


def forget_marks(project: Project, agent: str) -> None:
    """Delete an agent's marks, since its new session has seen none of its deliveries."""
    for source, target in project.pairs_with("mark"):
        if target == agent:
            Links(project).note_use(source)  # The mark may have been the only sign of that.
            project.file("mark", source, target).unlink()
