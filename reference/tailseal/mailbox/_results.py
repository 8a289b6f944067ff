"""What `Mailbox` returns. Apart from `notices`, the fields are those that `--json` prints.

A type with a field named `from` has to be written as a call, since that word is Python's own.
"""

from __future__ import annotations

from typing import TypedDict


class RegisterResult(TypedDict):
    id: str
    last_seen: str
    swept: list[str]  # Other agents, whose rows were stale.


class SendResult(TypedDict):
    ref: str
    to: str
    warning: str | None


class SendOutcome(TypedDict):
    """What became of the message to one of several recipients."""

    to: str
    ref: str | None  # None unless it was sent.
    warning: str | None
    error: str | None
    exit_code: int  # What a send to this recipient alone exits with.


_Sender = TypedDict("_Sender", {"from": str})


class _AlwaysShown(_Sender):
    ref: str
    verdict: str
    age_seconds: int
    old: bool
    redelivered: bool
    reply_required: bool
    in_reply_to: str | None
    body: str | None  # None if the text is withheld, or is not UTF-8.


class Message(_AlwaysShown, total=False):
    """A message, or one page of it, as `check` shows it."""

    body_base64: str
    cause: str
    warning: str
    page: int
    pages: int


class CheckResult(TypedDict):
    messages: list[Message]
    waiting: int
    quarantined: int
    overdue: int
    receipt: str | None
    notices: list[str]


class AckResult(TypedDict):
    """Each list holds references."""

    committed: list[str]
    already_committed: list[str]
    unfinished: list[str]  # These have more pages, or have changed since they were shown.


class Obligation(TypedDict):
    ref: str
    to: str
    due: str
    expired: bool


class SessionStatus(TypedDict):
    """The session that has an id, or had it last."""

    base: str
    vendor: str | None
    folder: str | None
    branch: str | None
    state: str  # working, idle or ended
    not_woken_because: str | None


class _WithSession(TypedDict, total=False):
    session: SessionStatus  # Only for an id that a hook or an MCP server has acted under.


class AgentStatus(_WithSession):
    id: str
    state: str  # reachable, stale, gone or unreadable
    last_seen: str | None
    last_seen_seconds: int | None  # None too if `last_seen` is in the future.
    served: bool
    unread: int | None  # None if the inbox could not be read.
    claimed: int | None
    oldest_age_seconds: int | None
    owed: list[Obligation]
    errors: list[str]


class StatusResult(TypedDict):
    pool: str
    stale_after_seconds: int
    quarantined: int
    agents: list[AgentStatus]


class _AlsoSwept(TypedDict, total=False):
    """Each is there only if it was asked for."""

    cleared: list[str]
    pruned: int


class SweepResult(_AlsoSwept):
    swept: list[str]


class PruneResult(TypedDict):
    pruned: int  # How many archived messages were deleted.


class FenceResult(TypedDict):
    fenced: list[str]
    still_beating: list[str]


class ServeResult(TypedDict):
    exit_code: int  # The agent's own.
    notices: list[str]


class Finding(TypedDict):
    kind: str
    agent: str | None  # None if it is about the whole pool.
    text: str


class DoctorResult(TypedDict):
    findings: list[Finding]


def finding(kind: str, agent: str | None, text: str) -> Finding:
    return {"kind": kind, "agent": agent, "text": text}
