"""What `Handoff` returns. `--json` prints the same fields, except `notices` and some of a launch's.

A type with a field named `from` has to be written as a call, since that word is Python's own.
"""

from __future__ import annotations

from typing import TypedDict


class LinkStatus(TypedDict):
    id: str
    vendor: str
    path: str | None  # The session's id, which for most vendors is its transcript's path.
    exists: bool


class LinkResult(LinkStatus):
    notices: list[str]


class PrepareResult(TypedDict):
    state: str  # That of the source's delta.
    messages: int
    skipped: int  # Of those messages, to fit the budget.
    masked: int  # Secrets.
    parts: list[str]  # Their paths.
    warnings: list[str]  # About the source's transcript.
    notices: list[str]


class PreviewResult(TypedDict):
    state: str
    messages: int
    skipped: int
    masked: int
    text: str  # What the parts would hold.
    warnings: list[str]
    notices: list[str]


class SessionInfo(TypedDict):
    path: str
    modified: str
    prompts: int
    first_prompt: str  # Its start, with secrets masked.
    is_handed_over: bool


Direction = TypedDict("Direction", {"from": str, "to": str})


class LaunchResult(Direction):
    delivered: bool  # True only on evidence.
    pending: bool
    exit_code: int | None
    command: list[str]  # Empty if there was nothing to send, or if an open session was given it.
    skipped: str | None  # If there was nothing to send, the state of the source's delta.
    notices: list[str]


_Source = TypedDict("_Source", {"from": str | None})


class ReadResult(_Source):
    """With nothing to hand over, `text` is None and the two numbers are 0."""

    part: int  # It is 1, whichever was asked for, if the delivery had to be made anew.
    parts: int
    text: str | None  # The sealed part.
    others_pending: list[str]  # Other sources, whose deliveries wait for this target too.
    notices: list[str]


class AckResult(TypedDict):
    delivered: list[Direction]
    notices: list[str]


class CancelResult(Direction):
    notices: list[str]


class PendingStatus(TypedDict):
    messages: int
    parts: list[str]
    age_seconds: int
    reason: str


class PairStatus(Direction):
    state: str
    unseen: int
    skipped: int  # Messages that are sent only on request.
    problems: list[dict[str, str]]  # Each has a `kind` and a `text`.
    pending: PendingStatus | None


class StatusResult(TypedDict):
    links: list[LinkStatus]
    handoffs: list[PairStatus]
    warnings: list[str]
    notices: list[str]
