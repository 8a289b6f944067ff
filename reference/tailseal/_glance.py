"""A quick look at a hook's event, which nearly always shows that there is nothing to do.

The hook runs at every prompt and after every tool call. Importing the command's parser, the vendors and
the mailbox would take several times as long as Python takes to start. So this reads only small local files,
and whenever it is in doubt, leaves the event to `tailseal.arrival`.
"""

from __future__ import annotations

import os
import time

from tailseal._support.payloads import TOO_LARGE, may_hold_an_envelope
from tailseal.agents import VENDORS_THAT_PRINT_FIRST, started_in
from tailseal.answers.pipes import mark_turn, others_in_pipeline
from tailseal.answers.store import may_matter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from tailseal.sessions.register import Session

_PROMPTS = ("UserPromptSubmit", "BeforeAgent")
_RESULTS = ("PostToolUse", "PostToolUseFailure", "AfterTool")
_SECONDS_FRESH = 5  # A row that was refreshed so lately needs no refreshing.


def settles(options: Mapping[str, str], payload: Mapping[str, Any], raw: bytes) -> bool:
    """Deal with an event that needs no answer, and return whether it was one. `options` are the hook's."""
    vendor, parts = options["--vendor"], options.get("--parts", "verify").split(",")
    if "verify" in parts and _needs_verifying(vendor, payload, raw):
        return False
    try:
        if parts != ["verify"] and not ("mail" in parts and _settles_mail(options, payload)):
            return False
    except OSError:
        return False
    if "verify" in parts and "prompt" in payload and vendor in VENDORS_THAT_PRINT_FIRST:
        mark_turn(vendor, payload)
    return True


def _needs_verifying(vendor: str, payload: Mapping[str, Any], raw: bytes) -> bool:
    has_answer = not payload.keys().isdisjoint(
        ("last_assistant_message", "prompt_response", TOO_LARGE)
    )
    has_work = has_answer or may_hold_an_envelope(raw) or others_in_pipeline(vendor, payload)
    return bool(has_work) or may_matter(vendor, payload, raw)


def _settles_mail(options: Mapping[str, str], payload: Mapping[str, Any]) -> bool:
    """Whether the session is known, and has no mail or handoff to hear of. If so, record its prompt."""
    from tailseal.sessions.register import TOKEN_VARIABLE, Register, left_behind

    event = payload.get("hook_event_name")
    register = Register(
        options.get("--project") or started_in(options["--vendor"], payload.get("cwd"))
    )
    if event in _RESULTS and payload.get("agent_id"):
        return True  # Mail is for a subagent's parent.
    sessions, own = register.read(), (options["--vendor"], payload.get("session_id"))
    session = next((one for one in sessions if (one.vendor, one.name) == own), None)
    if not (session and _is_as_recorded(session, options, payload)):
        return False
    waiting = session.waiting_now()
    theirs = [name for one in left_behind(sessions, session) for name in one.waiting_now()]
    if not set(session.told).issuperset([*waiting, *theirs]):
        return False
    if event in _RESULTS:
        return session.is_working and bool(session.inbox_folders or session.servers)
    is_served = os.environ.get(TOKEN_VARIABLE)
    if event not in _PROMPTS or waiting or is_served or not _is_kept_reachable(session):
        return False
    if "handoff" in options["--parts"] and _has_handoff(options, session):
        return False
    with register.changing(session) as present:
        present.begin_turn(str(payload.get("prompt")), payload.get("permission_mode"))
    return True


def _is_as_recorded(
    session: Session, options: Mapping[str, str], payload: Mapping[str, Any]
) -> bool:
    """Whether an event shows nothing new of its session."""
    seat = options.get("--as", session.base), options.get("--pool", session.pool)
    has_seat = not session.needs_new_id and (session.lease or seat == (session.base, session.pool))
    is_in_place = (
        os.path.realpath(str(payload.get("cwd") or ".").replace("\0", "")) == session.folder
    )
    has_transcript = payload.get("transcript_path") in (None, "", session.transcript)
    is_own = "hookEventName" not in payload
    return bool(has_seat and is_in_place and has_transcript and is_own and session.is_live)


def _is_kept_reachable(session: Session) -> bool:
    if not session.row_file:
        return session.is_watched
    is_fresh = abs(time.time() - os.stat(session.row_file).st_mtime) < _SECONDS_FRESH
    return os.path.isdir(session.inbox_folders[0]) and (is_fresh or session.is_watched)


def _has_handoff(options: Mapping[str, str], session: Session) -> bool:
    """Whether a handoff is pending for the session, or one was delivered that it could have rewound."""
    from tailseal._support.repository import handoff_state, upwards

    agent = options.get("--handoff-as")
    agent = session.id if agent == options.get("--as") else agent
    projects = [options["--project"]] if "--project" in options else upwards(os.getcwd())
    state = next(filter(os.path.isdir, map(handoff_state, projects)), None)
    endings = [f"_{agent}.{kind}" if agent else f".{kind}" for kind in ("pending", "mark")]
    return state is None or any(name.endswith(tuple(endings)) for name in os.listdir(state))
