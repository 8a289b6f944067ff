"""`read`: the target fetches a delivery itself, a part at a time, and so all of it in one turn.

Fetching proves nothing, so it is no move of `_states.py`. The target's tokens are the evidence.
"""

from __future__ import annotations

from dataclasses import replace

from tailseal._support.errors import Notices, UsageError
from tailseal._support.ids import valid_id
from tailseal._support.text import count
from tailseal.envelope import TailsealError
from tailseal.handoff._links import Links
from tailseal.handoff._pair import Pair, pending_pairs
from tailseal.handoff._prepare import mask_if_need_be, prepare, tell_of_problems
from tailseal.handoff._project import Project
from tailseal.handoff._relink import follow, link_session_before
from tailseal.handoff._results import ReadResult


def read_part(
    project: Project,
    source: str | None,
    target: str,
    number: int,
    cap: int | None,
    notices: Notices,
    now: int,
    *,
    skipped: bool,
) -> ReadResult:
    """Return one part of what a target has not seen, and prepare it if need be. Hold the project's lock."""
    if number < 1:
        raise UsageError("parts are counted from 1")
    if source == target:
        source = link_session_before(project, target, notices)
    waiting = [pair.source for pair in pending_pairs(project, notices) if pair.target == target]
    if source is None and number > 1 and len(waiting) > 1:
        raise UsageError(f"say whose part you want: {', '.join(waiting)}")
    source = source or next(iter(waiting), None)
    result: ReadResult = {
        "from": source,
        "part": 0,
        "parts": 0,
        "text": None,
        "others_pending": [other for other in waiting if other != source],
        "notices": notices.texts,
    }
    if source is None:
        return result
    _require_linked(project, source)
    options = Pair(
        project, source, target, Notices(None)
    ).options  # A new session drops the delivery.
    if number == 1:
        _follow_sessions(project, source, target, result["others_pending"], notices, now)
        options = replace(options, skipped=options.skipped or skipped)
    pair = Pair(project, source, target, notices, options)
    cap = _cap_for(pair, cap)
    mask_if_need_be(pair, notices, now)
    # Once the reader has begun, a delivery is kept if it can be, though its source may have said more.
    if number == 1 or not pair.delivery.is_pending or pair.delivery.record.cap > cap:
        _prepare_for_reading(pair, cap, notices, now)
        number = 1
    _tell_of_sessions(pair, notices)
    if pair.delivery.is_pending:
        total = len(pair.delivery.part_files())
        if number > total:
            raise UsageError(
                f"there is no part {number}: the handoff from {source} has {count(total, 'part')}"
            )
        text = pair.delivery.part(number)
        pair.delivery.note_session(pair.links.of(target).session)
        result["part"], result["parts"], result["text"] = number, total, text
    return result


def start_again(project: Project, source: str, target: str, notices: Notices) -> None:
    """Forget what the target was told, for a session that turns out not to have it."""
    if source == target:
        source = link_session_before(project, target, notices)
    _require_linked(project, source)
    Pair(project, source, target, notices).links.note_use(source)
    project.file("mark", source, target).unlink(missing_ok=True)


def _require_linked(project: Project, source: str) -> None:
    if valid_id(source) not in (linked := Links(project).agents()):
        raise TailsealError(f"{source} is not linked here; these ids are: {', '.join(linked[:20])}")


def _follow_sessions(
    project: Project, source: str, target: str, waiting: list[str], notices: Notices, now: int
) -> None:
    """Move both agents' links to their newest sessions, if `setup` made those links."""
    follow(project, source, notices, is_source=True)
    if follow(project, target, notices):
        # That has dropped what was prepared for its old session.
        for other in waiting:
            pair = Pair(project, other, target, notices)
            tell_of_problems(pair, prepare(pair, notices, now), notices)


def _cap_for(pair: Pair, readers_cap: int | None) -> int:
    """Return the size for parts.

    Parts are never made larger than those that wait, or than the target's hook could give.
    """
    delivery = pair.delivery
    most = delivery.record.cap if delivery.is_pending else pair.links.of(pair.target).vendor.cap
    return min(readers_cap or most, most)


def _prepare_for_reading(pair: Pair, cap: int, notices: Notices, now: int) -> None:
    """Prepare the delivery in parts of at most `cap` bytes, and say if it replaced an earlier one."""
    delivery = pair.delivery
    before = delivery.record.id if delivery.is_pending else None
    tell_of_problems(pair, prepare(pair, notices, now, cap), notices)
    if delivery.is_pending and delivery.record.cap > cap:
        raise UsageError(
            f"the parts are larger than {cap:,} bytes, and cannot be made again while the transcript of "
            f"{pair.source} cannot be read; they are in {delivery.folder_of(delivery.record.id)}"
        )
    if before and delivery.is_pending and delivery.record.id != before:
        notices.add(
            "the handoff was made anew, so parts and tokens from before this one do not count"
        )


def _tell_of_sessions(pair: Pair, notices: Notices) -> None:
    """Warn if a link may name the wrong session, since "nothing is new" would then mislead."""
    warnings = pair.warnings_about_source()
    if pair.links.of(pair.source).session is None:
        warnings.append(f"no session of {pair.source} was found in this project")
    if not pair.delivery.is_pending or pair.delivery.mark_file.exists():
        warnings += pair.links.newer_session_warnings(pair.links.of(pair.target))
    for warning in warnings:
        notices.add(warning)
