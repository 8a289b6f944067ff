"""An inbox on the server. `state.py` and `entries.py` say how it is laid out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from tailseal._support import clock
from tailseal._support.clock import MINUTE
from tailseal.mailbox._errors import UnconfirmedError, not_known
from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.chunks import Chunks, read_pointer
from tailseal.mailbox._stores.nats.entries import Bodies, Entries, Entry
from tailseal.mailbox._stores.nats.server import Server
from tailseal.mailbox._stores.nats.state import Log, State, StateRecord
from tailseal.mailbox._stores.nats.streams import StreamClient, UnknownOutcome
from tailseal.mailbox._stores.protocol import (
    Inbox,
    Listing,
    Overtaken,
    Revision,
    Stray,
)

_SECONDS_BETWEEN_LOOKS = 30  # A wake-up is sent once, and a broken route can lose it.
_SLOWEST_SEND_SECONDS = 600  # Chunks with no entry are swept after an hour.


class NatsInbox(Inbox):
    """One agent's inbox on NATS. Make one for each operation."""

    def __init__(self, server: Server, agent: str) -> None:
        self._server, self._agent = server, agent
        self._index, self._chunks = StreamClient(server, server.layout.index), Chunks(server)
        self._state = StateRecord(server, agent)
        self._look_afresh(0)

    def create(self, now: int) -> None:
        self._state.create()

    def exists(self) -> bool:
        return self._state.exists()

    def deliver(self, name: Name, message: bytes, now: int, require: Callable[[], None]) -> bool:
        place, began = layout.entry_place(self._agent, name), clock.running_seconds()
        pointer = self._chunks.write(place, message, replace=False)
        if pointer is None:
            return False
        require()
        if clock.running_seconds() - began > _SLOWEST_SEND_SECONDS:
            return False  # We were paused, and start again.
        try:
            return bool(self._index.write(place, pointer.to_stored(), expecting=0, insist=True))
        except UnknownOutcome as cause:
            outcome = not_known(name.reference(self._agent), self._agent)
            raise UnconfirmedError(f"no acknowledgement came ({cause}), so {outcome}") from None

    # Looking.

    def listing(self) -> Listing:
        self._state.load()
        newest = self._index.last(layout.inbox_places(self._agent))
        self._look_afresh(max(newest.sequence if newest else 0, self._state.number))
        unread, claimed = (sorted(self._view(which), key=Name.order) for which in (False, True))
        return Listing(unread, claimed, self._strays())

    def queue(self, now: int) -> Listing:
        return Listing(self._view(False), self._view(True), self._strays())

    def _look_afresh(self, newest: int) -> None:
        """`newest` is the number of the inbox's last message, its state included."""
        self._newest, self._seen_state = newest, self._state.value
        self._views: dict[bool, Entries] = {}  # By whether they are claimed.
        self._bodies = Bodies(self._chunks)

    def _view(self, claimed: bool) -> Entries:
        self._state.require()
        if claimed not in self._views:
            state = self._seen_state
            listed, after = (state.claimed, None) if claimed else (state.unread, state.through)
            self._views[claimed] = Entries(self._index, self._agent, listed, after, self._newest)
        return self._views[claimed]

    def _strays(self) -> list[Stray]:
        """List the entries seen so far whose subjects are not a message's."""
        return [
            Stray(entry.file, "its subject is not a message's", claimed=claimed)
            for claimed, view in self._views.items()
            for entry in view.misnamed
        ]

    def _entry(self, file: str, claimed: bool) -> Entry | None:
        """Find a message's entry by its name."""
        view = self._view(claimed)
        at = view.position(file)
        return None if at is None else view.in_order[at]

    def revision(self, name: Name, *, claimed: bool) -> Revision | None:
        entry, size = self._entry(name.file, claimed), 0
        if entry is None:
            return None
        with suppress(ValueError):  # `read` says what is wrong with it.
            size = read_pointer(entry.stored).size
        return Revision(entry.stored.sequence, entry.stored.written_at, size)

    def is_by_clock(self, revision: Revision, now: int) -> bool:
        return abs(now - self._server.now()) < MINUTE

    @contextmanager
    def watch(self, seconds_between_looks: float) -> Iterator[Callable[[float], bool]]:
        subjects = [self._server.layout.wake_ups(self._agent), self._server.layout.elections]
        next_look = clock.running_seconds() + _SECONDS_BETWEEN_LOOKS

        def has_changed(seconds: float) -> bool:
            nonlocal next_look
            woken.wait(max(min(seconds, next_look - clock.running_seconds()), 0))
            if not woken.is_set() and clock.running_seconds() < next_look:
                return False
            woken.clear()
            next_look = clock.running_seconds() + _SECONDS_BETWEEN_LOOKS
            return True

        with self._server.waking(subjects) as woken:
            woken.set()  # Mail may have come before we began to listen.
            yield has_changed

    # Reading.

    def read(self, name: Name, *, claimed: bool) -> bytes | None:
        view = self._view(claimed)
        at = view.position(name.file)
        return None if at is None else self._bodies.read(view.in_order, at)

    def read_range(self, name: Name, start: int, stop: int) -> bytes:
        if entry := self._entry(name.file, claimed=True):
            with suppress(ValueError):
                return self._bodies.read_range(entry, start, stop)
        return b""

    # Changing the state.

    @contextmanager
    def reader_turn(self) -> Iterator[None]:
        self._state.take_turn()
        self._look_afresh(self._state.number)
        try:
            yield
        except BaseException:
            # What we have fetched may be only half listed, so nothing is concluded from it.
            self._state.end_turn(leaving=self._state.value)
            raise
        self._state.end_turn(leaving=self._caught_up(self._state.value))

    def _caught_up(self, state: State) -> State:
        """Return the state, advanced past entries that are gone.

        Spare later readers the search through what holds no mail for them.
        """
        gone = {number for view in self._views.values() for number in view.gone}
        state = replace(state, unread=state.unread - gone, claimed=state.claimed - gone)
        if False not in self._views:
            return state
        waiting = (number for number in self._numbers_seen() if number > state.through)
        through = min(waiting, default=self._views[False].scanned_through + 1) - 1
        return replace(state, through=max(state.through, through))

    def _numbers_seen(self) -> Iterator[int]:
        unread = self._view(False)
        return (entry.stored.sequence for entry in (*unread.in_order, *unread.misnamed))

    def _without_unread(self, state: State, numbers: set[int]) -> State:
        """Return the state in which these entries are no longer unread."""
        through = max([state.through, *numbers])
        passed_over = {n for n in self._numbers_seen() if state.through < n <= through}
        return replace(state, through=through, unread=(state.unread | passed_over) - numbers)

    def _numbers(self, names: Sequence[Name], claimed: bool) -> dict[int, Name]:
        entries = ((self._entry(name.file, claimed), name) for name in names)
        return {entry.stored.sequence: name for entry, name in entries if entry}

    def claim(self, names: Sequence[Name]) -> None:
        numbers = set(self._numbers(names, claimed=False))

        def claimed(state: State) -> State:
            if not all(map(state.is_unread, numbers)):
                raise Overtaken
            return replace(self._without_unread(state, numbers), claimed=state.claimed | numbers)

        if numbers:
            self._state.change(claimed)

    def unclaim(self, names: Sequence[Name]) -> None:
        numbers = frozenset(self._numbers(names, claimed=True))

        def unread_again(state: State) -> State:
            again = numbers & state.claimed
            return replace(state, unread=state.unread | again, claimed=state.claimed - again)

        self._state.change(unread_again)

    def archive(self, names: Sequence[Name], now: int) -> list[Name]:
        by_number = self._numbers(names, claimed=True)
        archived: list[Name] = []

        def without_them(state: State) -> State:
            archived[:] = [name for number, name in by_number.items() if number in state.claimed]
            return replace(state, claimed=state.claimed.difference(by_number))

        if by_number:
            self._log(layout.ARCHIVED, os.urandom(8).hex(), Log(now, sorted(by_number)))
            self._state.change(without_them)
        return archived

    def quarantine(self, stray: Stray, now: int) -> str | None:
        """Record a stray as quarantined.

        It stays where it is. Its record keeps it from being pruned.
        """
        misnamed = (each for each in self._view(stray.claimed).misnamed if each.file == stray.file)
        entry = next(misnamed, None) or self._entry(stray.file, stray.claimed)
        if entry is None:
            return None
        number = entry.stored.sequence
        self._log(layout.QUARANTINED, str(number), Log(now, [number]), cause=stray.cause)
        self._state.change(
            lambda state: replace(
                self._without_unread(state, {number}), claimed=state.claimed - {number}
            )
        )
        return f"set aside, as message {number} of the stream {self._server.layout.index.name}"

    def _log(self, kind: str, name: str, log: Log, **more: str) -> None:
        self._index.write(layout.record_place(self._agent, kind, name), log.to_stored(**more))
