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
from tailseal.mailbox._names import Name, parties_of
from tailseal.mailbox._stores.protocol import Key, Kind
from tailseal.sessions.register import Register, Session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tailseal.mailbox._results import SessionStatus

    Record = dict[str, Any]

MOST_WAKES = 5
_MOST_SENT = 30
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
        "sent": session.sent,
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


def _holder_here(context: Context, agent: str, record: Record) -> tuple[Session, Register] | None:
    """Return the session that has an id, or had it last, if its register is on this machine."""
    folder = record.get("register")
    if record.get("host") != os.uname().nodename or not isinstance(folder, str):
        return None
    register = Register(os.path.dirname(os.path.dirname(folder)))
    holders = [
        one for one in register.read() if (one.id, one.pool) == (agent, context.store.address)
    ]
    return (max(holders, key=lambda one: (one.is_live, one.seen_at)), register) if holders else None


def _present_record(context: Context, agent: str) -> Record:
    """Return an id's record, made anew from the register if that is on this machine."""
    holder = _holder_here(context, agent, record := stored_record(context, agent))
    return record_of(*holder) if holder else record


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


def note_sent(context: Context, sender: str, reference: str) -> None:
    """Record which session has sent a message, so that replies find it under any later id."""
    if holder := _holder_here(context, sender, stored_record(context, sender)):
        with holder[1].changing(holder[0]) as session:
            session.sent = [*session.sent, reference][-_MOST_SENT:]


def addressee_of_reply(context: Context, sender: str, to: str, reference: str) -> str:
    """Return the id of the session that sent a message, if `to` is its base or the id that it had then."""
    asker = parties_of(reference)[1]
    if (
        asker == sender
        or not stored_record(context, asker)
        or to not in (asker, base_of(context, asker))
    ):
        return to
    with suppress(TailsealError, OSError, ValueError):
        for one in context.store.agents_with(Kind.ROW):
            is_other = one != asker and share_a_base(context, one, asker)
            if is_other and reference in str(_present_record(context, one).get("sent")):
                return one
    return asker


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
