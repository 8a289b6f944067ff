"""The *turn record*, by which an agent's hooks tell its supervisor whether the agent is at work.

    hook                                the session is
    session start                       as it was
    prompt; before a tool call          busy
    end of a turn                       idle, unless the hook keeps it going

The agent can run another agent as a tool, whose hooks write here too. So the record lists every
session that is busy, and a turn has ended only when none is.

It holds the lease's token, so one that an earlier supervisor left behind means nothing. Its times
are of the machine's monotonic clock, which the hooks and the supervisor share.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from tailseal._support.text import is_file_name
from tailseal.agents import VENDORS, hooks_of
from tailseal.agents.hooks import Event, Payload
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._stores.protocol import Edit, Key, Kind


@dataclass
class Turn:
    """These names are the record's format."""

    vendor: str
    token: str
    v: int = 1
    busy: list[str] = field(default_factory=list)  # The ids that the vendor gives its sessions.
    session: str | None = None  # Where a cue can be sent without keys, if anywhere.
    began_at: float = 0  # When the latest turn did,
    ended_at: float = 0  # and when it ended. Zero until it has.
    reported_at: float = 0
    has_ever_ended: bool = False  # Hooks from an earlier release may lack that event.

    @property
    def has_ended(self) -> bool:
        return bool(self.ended_at) and not self.busy


def read_turn(context: Context, agent: str) -> Turn | None:
    """A record that cannot be read proves nothing, and so is as good as none."""
    with suppress(TailsealError, OSError, TypeError):
        turn = Turn(**context.read_json(Key(Kind.TURN, agent)) or {})
        times = turn.began_at, turn.ended_at, turn.reported_at
        is_sound = (
            turn.vendor in VENDORS
            and isinstance(turn.busy, list)
            and (turn.session is None or is_file_name(turn.session))
            and all(isinstance(moment, (int, float)) for moment in times)
        )
        if is_sound and turn.token == context.token:
            return turn
    return None


def note_event(context: Context, agent: str, vendor: str, event: Event, payload: Payload) -> None:
    """Give TURN_END only for a turn that is allowed to end."""
    token = context.token
    if not token:
        return

    def decide() -> Edit | None:
        turn = read_turn(context, agent) or Turn(vendor, token)
        if event is Event.TOOL_CALL and turn.busy:
            return None  # That is the usual case, and needs no write.
        _apply(turn, vendor, event, payload)
        return Edit(as_json(asdict(turn)))

    context.store.update(Key(Kind.TURN, agent), decide)


def _apply(turn: Turn, vendor: str, event: Event, payload: Payload) -> None:
    hooks, moment = hooks_of(vendor), time.monotonic()
    name = str(payload.get("session_id"))[:100]
    if event is Event.SESSION_START and hooks.was_cleared(payload):
        turn.busy = []  # A turn that the user interrupts has no hook at its end.
    others = [other for other in turn.busy if other != name]
    turn.reported_at = moment
    if not others:
        turn.vendor = vendor
        turn.session = None if hooks.holds_messages(payload) else hooks.session_named(payload)
        if event is Event.PROMPT or not turn.busy:
            turn.began_at = moment
        turn.ended_at = moment if event is Event.TURN_END else 0
    if event is Event.TURN_END:
        turn.busy, turn.has_ever_ended = others, True
    elif event is not Event.SESSION_START:
        turn.busy = [*others, name]
