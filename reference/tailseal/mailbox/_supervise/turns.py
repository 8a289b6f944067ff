"""The *turn record*, by which an agent's hooks tell its supervisor whether the agent is at work.

    hook                                the session is
    session start                       not known to be idle
    prompt; before a tool call          busy
    end of a turn                       idle, unless the hook keeps it going

Several sessions can write here, so the record lists the latest few. When one starts while another
is busy, that can mean two things, and `Turns.on_screen` tells them apart:

    the agent runs another agent as a tool          the busy one is still on the screen
    the user interrupted, which runs no hook,       the new one is
    and then changed session with a slash command

The record holds the lease's token, so one that an earlier supervisor left behind means nothing. Its
times are of the machine's monotonic clock, which the hooks and the supervisor share.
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

_MOST_SESSIONS = 20


@dataclass
class Turn:
    """The latest turn of one session. These names are the record's format."""

    vendor: str
    id: str  # The vendor's, for the session.
    transcript: str | None = None  # None if no cue can be sent to it without keys.
    is_busy: bool = False
    began_at: float = 0
    ended_at: float = 0  # Zero until it has.
    reported_at: float = 0

    def __post_init__(self) -> None:
        times = self.began_at, self.ended_at, self.reported_at
        is_sound = self.transcript is None or is_file_name(self.transcript)
        if not (
            is_sound and self.vendor in VENDORS and all(isinstance(t, (int, float)) for t in times)
        ):
            raise ValueError("it is no turn")


@dataclass
class Turns:
    """The latest turn of each of an agent's sessions."""

    token: str
    sessions: list[Turn] = field(default_factory=list)  # The one that reported last is last.
    has_any_ended: bool = False  # Hooks from an earlier release may lack that event.
    v: int = 1

    def on_screen(self, last_slash_command: float) -> Turn:
        """Return the turn of the session that the user's terminal shows."""
        latest = self.sessions[-1]
        for turn in self.sessions:
            was_left = turn.reported_at < last_slash_command < latest.began_at
            if turn.is_busy and not was_left:
                return turn
        return latest


def read_turns(context: Context, agent: str) -> Turns | None:
    """Read the turn record, or return None if it is absent, unreadable or another lease's."""
    with suppress(TailsealError, OSError, TypeError, ValueError):
        stored = context.read_json(Key(Kind.TURN, agent)) or {}
        sessions = [Turn(**turn) for turn in stored.pop("sessions", ())]
        turns = Turns(sessions=sessions, **stored)
        if sessions and turns.token == context.token:
            return turns
    return None


def note_event(context: Context, agent: str, vendor: str, event: Event, payload: Payload) -> None:
    """Update the turn record for a hook's event. Give TURN_END only for a turn that is allowed to end."""
    token, name = context.token, str(payload.get("session_id"))[:100]
    if not token:
        return

    def decide() -> Edit | None:
        turns = read_turns(context, agent) or Turns(token)
        turn = next((turn for turn in turns.sessions if turn.id == name), Turn(vendor, name))
        if event is Event.TOOL_CALL and turn.is_busy and turn is turns.sessions[-1]:
            return None  # That is the usual case, and needs no write.
        _advance(turn, event, payload)
        others = [other for other in turns.sessions if other is not turn]
        # One that is busy is never dropped to make room: it may have a dialog open.
        idle = [other for other in others if not other.is_busy][:-_MOST_SESSIONS]
        turns.sessions = [*(other for other in others if other not in idle), turn]
        turns.has_any_ended |= event is Event.TURN_END
        return Edit(as_json(asdict(turns)))

    context.store.update(Key(Kind.TURN, agent), decide)


def _advance(turn: Turn, event: Event, payload: Payload) -> None:
    """Apply one event to a session's turn."""
    hooks, moment = hooks_of(turn.vendor), time.monotonic()
    turn.reported_at = moment
    turn.transcript = None if hooks.holds_messages(payload) else hooks.session_named(payload)
    if event is Event.PROMPT or not turn.is_busy:
        turn.began_at = moment
    turn.ended_at = moment if event is Event.TURN_END else 0
    if (
        event is not Event.SESSION_START
    ):  # That also comes in the middle of a turn, after compaction.
        turn.is_busy = event is not Event.TURN_END
