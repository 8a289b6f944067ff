"""The *session record*, by which a pool's members see who is behind an id, and whether mail will be noticed.

It is a copy of the session's entry in its register, and says where that is. A reader on the same machine
goes by the register itself, which is newer and shows a session that was killed.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from tailseal._support.repository import branch_in
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._leases import may_be_served
from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.protocol import Key, Kind
from tailseal.sessions.register import Register, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tailseal.mailbox._results import SessionStatus

MOST_WAKES = 5
SECONDS_TO_WAKE = 15  # Codex can take ten.
_NO_ANSWER = "it did not react to a wake-up"
_TEXTS = ("vendor", "folder", "branch", "state", "not_woken_because")


def record_of(session: Session, register: Register) -> dict[str, Any]:
    """Return what the pool should say of a session."""
    state = "working" if session.is_working else "idle"
    return {
        "v": 1,
        "base": session.base,
        "host": os.uname().nodename,
        "register": register.folder,
        "key": session.key,
        "vendor": session.vendor or None,
        "folder": session.folder,
        "branch": branch_in(session.folder) if session.folder else None,
        "state": state if session.is_live else "ended",
        "not_woken_because": why_not_woken(session),
        "told": session.told[-5:],
    }


def why_not_woken(session: Session) -> str | None:
    """Return why mail would not wake this session if it were idle, or None if it would."""
    if not session.is_watched:
        return "it runs no MCP server of Tailseal's, which would wake it"
    if session.closed_because:
        return session.closed_because
    if session.wakes >= MOST_WAKES:
        return f"it has been woken {MOST_WAKES} times since its user last typed a prompt"
    if session.cued_at and time.time() - session.cued_at > SECONDS_TO_WAKE:
        return _NO_ANSWER
    return None


def stored_record(context: Context, agent: str) -> dict[str, Any]:
    """Return an id's record as the pool has it. One that cannot be read is empty."""
    with suppress(TailsealError, OSError):
        return context.read_json(Key(Kind.SESSION, agent)) or {}
    return {}


def _present_record(context: Context, agent: str) -> dict[str, Any]:
    """Return an id's record, made anew from the register if that is on this machine."""
    record = stored_record(context, agent)
    folder = record.get("register")
    if record.get("host") == os.uname().nodename and isinstance(folder, str):
        register = Register(os.path.dirname(os.path.dirname(folder)))
        holders = [
            one for one in register.read() if (one.id, one.pool) == (agent, context.store.address)
        ]
        if holders:
            return record_of(max(holders, key=lambda one: (one.is_live, one.seen_at)), register)
    return record


def session_status(context: Context, agent: str) -> SessionStatus | None:
    """Describe the session that has an id, or had it last."""
    record = _present_record(context, agent)
    vendor, folder, branch, state, reason = (
        text if isinstance(text := record.get(name), str) else None for name in _TEXTS
    )
    if not state:
        return None
    base = str(record.get("base"))
    return {
        "base": base,
        "vendor": vendor,
        "folder": folder,
        "branch": branch,
        "state": state,
        "not_woken_because": reason,
    }


def forget_if_ended(context: Context, agent: str) -> None:
    """Drop what is said of an ended session, since something else now answers to its id."""
    if (record := _present_record(context, agent)).get("state") == "ended":
        context.write_json(Key(Kind.SESSION, agent), {"v": 1, "base": record.get("base")})


def base_of(context: Context, agent: str) -> str:
    """Return the id that settings give to the agent of which this id is a session."""
    return str(stored_record(context, agent).get("base", agent))


def share_a_base(context: Context, one: str, other: str) -> bool:
    """Whether two ids are of one agent's sessions."""
    return base_of(context, one) == base_of(context, other)


def warning_for_sender(context: Context, agent: str, name: Name) -> str | None:
    """Return why a message that was just delivered may go unnoticed.

    If its recipient is about to be woken, wait until its hook shows that it has been.
    """
    deadline = time.monotonic() + SECONDS_TO_WAKE
    while state := (record := _present_record(context, agent)).get("state"):
        reason = record.get("not_woken_because")
        if may_be_served(context, agent) or name.file in str(record.get("told")):
            return None
        if state == "ended":
            return (
                f"the session of {agent} has ended, so this waits until it is resumed, or another "
                f"session of {record.get('base')} takes it"
            )
        if state == "working":
            if not reason:
                return None
            return (
                f"{agent} is working, and hears of this at its next tool call. If it makes none, it "
                f"may not see this before its next prompt: {reason}"
            )
        if all(one.file != name.file for one in context.store.inbox(agent).listing().unread):
            return None  # It was waiting for mail, and has taken it.
        if reason or time.monotonic() > deadline:
            return f"{agent} will not see this before its next prompt: {reason or _NO_ANSWER}"
        time.sleep(0.1)
    return None
