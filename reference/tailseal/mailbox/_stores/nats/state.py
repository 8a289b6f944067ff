"""An inbox's *state*: the one record that says which of its entries are unread, and which claimed.

An entry never moves or changes. Moving 10,000 messages would take 10,000 synced writes. Claiming
or archiving them is one write of this:

    {"through": 90, "unread": [71], "claimed": [85, 90]}

Every entry with a number above `through` is unread. So is entry 71, which a reader passed over. 85
and 90 are claimed. All others are done with, and a reader never looks at them again.

The state also says whose *turn* it is. Another reader takes that over after a few seconds, so one
who is killed blocks nobody. Nothing rests on the turn: each change is written only if the state is
still the one that it was worked out from.
"""

from __future__ import annotations

import errno
import json
import os
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from tailseal._support.clock import SECOND, format_time, parse_time
from tailseal.mailbox._errors import damaged
from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.server import Server
from tailseal.mailbox._stores.nats.streams import Stored, StreamClient

_TURN = 3 * SECOND
_SECONDS_FOR_A_TURN = 60
_SECONDS_BETWEEN_TRIES = 0.02


@dataclass(frozen=True)
class State:
    """Which of an inbox's entries are unread or claimed, and whose turn it is to read."""

    through: int = 0
    unread: frozenset[int] = frozenset()
    claimed: frozenset[int] = frozenset()
    reader: str | None = None  # Whose turn it is.

    def is_unread(self, number: int) -> bool:
        return number > self.through or number in self.unread

    def to_stored(self) -> bytes:
        """Encode the state as JSON."""
        lists = {"unread": sorted(self.unread), "claimed": sorted(self.claimed)}
        fields = {"v": 1, "through": self.through, **lists, "reader": self.reader}
        return json.dumps(fields, separators=(",", ":")).encode()


def read_state(stored: Stored) -> State:
    """Raise ValueError, with the cause, if it is none."""
    with suppress(ValueError, RecursionError, KeyError, TypeError):
        fields = json.loads(stored.data)
        through, unread, claimed = fields["through"], fields["unread"], fields["claimed"]
        listed = [*unread, *claimed]
        # A `through` that is too high would hide mail. The state is written after all that it covers.
        is_sound = type(through) is int and 0 <= through < stored.sequence
        if (
            is_sound
            and fields["v"] == 1
            and all(type(n) is int and 0 < n <= through for n in listed)
        ):
            state = State(through, frozenset(unread), frozenset(claimed), fields.get("reader"))
            if state.unread.isdisjoint(state.claimed):
                return state
    raise ValueError("it is not the state of an inbox")


class StateRecord:
    """One reader's hold on the state. `value` and `number` are those that it last read or wrote."""

    def __init__(self, server: Server, agent: str) -> None:
        self._server, self._agent = server, agent
        self._index = StreamClient(server, server.layout.index)
        self._place = layout.state_place(agent)
        self._reader = os.urandom(8).hex()
        self.value, self.number = State(), 0  # Number 0 means that there is no inbox.

    def create(self) -> None:
        """Write the inbox's state, if it has none."""
        stored = self._index.last(self._place)
        if stored is None or stored.is_removal:
            state = self._from_logs().to_stored()
            self._index.write(self._place, state, expecting=stored.sequence if stored else 0)

    def _from_logs(self) -> State:
        """Rebuild the state from the logs of archived and quarantined mail.

        A state that was damaged has been removed. What was acknowledged must not come again.
        """
        done: set[int] = set()
        for kind in (layout.ARCHIVED, layout.QUARANTINED):
            for stored in self._index.all_at(
                layout.record_place(self._agent, kind, layout.ANY)
            ).values():
                with suppress(ValueError):  # Its mail comes again, which is the lesser harm.
                    done.update(read_log(stored).entries)
        entries = self._index.all_at(layout.entry_places(self._agent)).values() if done else ()
        numbers = {entry.sequence for entry in entries}
        through = max(numbers & done, default=0)
        return State(through, frozenset(number for number in numbers - done if number < through))

    def exists(self) -> bool:
        stored = self._index.last(self._place)
        return stored is not None and not stored.is_removal

    def require(self) -> None:
        """Raise FileNotFoundError if the inbox does not exist."""
        if not self.number:
            problem = "there is no inbox; run `tailseal mail register`"
            raise FileNotFoundError(
                errno.ENOENT, problem, self._server.describe(f"{self._agent}.inbox")
            )

    def take_turn(self) -> None:
        """Wait until no other reader has the turn, and take it."""
        deadline = time.monotonic() + _SECONDS_FOR_A_TURN
        while written_at := self.load():
            is_free = not self.value.reader or abs(self._server.now() - written_at) > _TURN
            if is_free and self._write(replace(self.value, reader=self._reader)):
                return
            if time.monotonic() > deadline:
                raise TimeoutError(f"other readers keep the inbox of {self._agent} busy")
            time.sleep(random.uniform(0, 2 * _SECONDS_BETWEEN_TRIES))

    def load(self) -> int | None:
        """Return when it was written, or None if there is no inbox."""
        stored = self._index.last(self._place)
        if stored is None or stored.is_removal:
            self.value, self.number = State(), 0
            return None
        try:
            self.value, self.number = read_state(stored), stored.sequence
        except ValueError as cause:
            raise damaged(self._server.describe(self._place), cause) from None
        return stored.written_at

    def _write(self, state: State) -> bool:
        """Write the state, unless another reader has changed it. Return whether it was written."""
        number = self._index.write(self._place, state.to_stored(), expecting=self.number)
        if number:
            self.value, self.number = state, number
        return bool(number)

    def change(self, change: Callable[[State], State]) -> None:
        """Apply a change to the state.

        If another reader has taken the turn meanwhile, take it back, and work from what it left.
        """
        while not self._write(change(self.value)):
            self.take_turn()
            self.require()

    def end_turn(self, leaving: State) -> None:
        """Write the final state and give up the turn, if it is still ours."""
        with suppress(OSError):  # It then ends by itself.
            if self.value.reader == self._reader:
                self._write(replace(leaving, reader=None))


# The records that say when entries were archived or quarantined. An inbox's state does not.


class Log(NamedTuple):
    """A record of the entries that were archived or quarantined at one time."""

    at: int
    entries: list[int]  # Their numbers.

    def to_stored(self, **more: str) -> bytes:
        fields = {"v": 1, "at": format_time(self.at, "microseconds"), "entries": self.entries}
        return json.dumps(fields | more, separators=(",", ":")).encode()


def read_log(stored: Stored) -> Log:
    """Raise ValueError, with the cause, if it is none."""
    try:
        fields = json.loads(stored.data)
        return Log(parse_time(fields["at"]), [int(number) for number in fields["entries"]])
    except (ValueError, RecursionError, KeyError, TypeError, OverflowError):
        raise ValueError("it lists no entries") from None
