"""An inbox on the server. `entries.py` says how it is laid out.

The reader's turn is a field of the inbox's state, and another reader takes it over after a few
seconds, so that one who is killed blocks nobody. Nothing rests on that: each change is written
only if the state is still the one that it was worked out from.
"""

from __future__ import annotations

import errno
import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from tailseal._support import clock
from tailseal._support.clock import MINUTE, SECOND
from tailseal.mailbox._errors import UnconfirmedError, damaged, not_known
from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.chunks import CHUNK, Chunks, Pointer, read_pointer
from tailseal.mailbox._stores.nats.entries import Entries, Entry, State, read_state
from tailseal.mailbox._stores.nats.logs import Log, read_log
from tailseal.mailbox._stores.nats.server import Server
from tailseal.mailbox._stores.nats.streams import Stored, StreamClient, UnknownOutcome
from tailseal.mailbox._stores.protocol import (
    LARGEST_MESSAGE,
    Inbox,
    Listing,
    Overtaken,
    Revision,
    Stray,
)

_TURN = 3 * SECOND
_SECONDS_FOR_A_TURN = 60
_SECONDS_BETWEEN_TRIES = 0.02
_SECONDS_BETWEEN_LOOKS = 30  # A wake-up is sent once, and a broken route can lose it.
_SLOWEST_SEND_SECONDS = 600  # Chunks with no entry are swept after an hour.
_FIRST_READ_AHEAD, _MOST_READ_AHEAD = 32, 1024  # In messages.
_MOST_BYTES_AHEAD = 2 << 20


class NatsInbox(Inbox):
    """Make one for each operation. It remembers the state that it last read or wrote."""

    def __init__(self, server: Server, agent: str) -> None:
        self._server, self._agent = server, agent
        self._index, self._chunks = StreamClient(server, server.layout.index), Chunks(server)
        self._state_place = layout.state_place(agent)
        self._state, self._state_number = State(), 0  # Number 0 means that there is no inbox.
        self._reader = os.urandom(8).hex()
        self._seen_state, self._newest = self._state, 0  # As they were when we began to look.
        self._views: dict[bool, Entries] = {}  # By whether they are claimed.
        self._read_ahead: dict[str, list[Stored | None]] = {}
        self._how_far_ahead = _FIRST_READ_AHEAD

    def create(self, now: int) -> None:
        stored = self._index.last(self._state_place)
        if stored is None or stored.is_removal:
            state = self._state_from_logs().to_stored()
            self._index.write(self._state_place, state, expecting=stored.sequence if stored else 0)

    def _state_from_logs(self) -> State:
        """A state that was damaged has been removed. What was acknowledged must not come again."""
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
        stored = self._index.last(self._state_place)
        return stored is not None and not stored.is_removal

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
        self._load_state()
        newest = self._index.last(layout.inbox_places(self._agent))
        self._look_afresh(newest.sequence if newest else 0)
        unread, claimed = (sorted(self._view(which), key=Name.order) for which in (False, True))
        return Listing(unread, claimed, self._strays())

    def queue(self, now: int) -> Listing:
        return Listing(self._view(False), self._view(True), self._strays())

    def _look_afresh(self, newest: int) -> None:
        self._newest, self._views, self._read_ahead = newest, {}, {}
        self._seen_state = self._state

    def _require_inbox(self) -> None:
        if not self._state_number:
            problem = "there is no inbox; run `tailseal mail register`"
            raise FileNotFoundError(
                errno.ENOENT, problem, self._server.describe(f"{self._agent}.inbox")
            )

    def _view(self, claimed: bool) -> Entries:
        self._require_inbox()
        if claimed not in self._views:
            state = self._seen_state
            listed, after = (state.claimed, None) if claimed else (state.unread, state.through)
            self._views[claimed] = Entries(self._index, self._agent, listed, after, self._newest)
        return self._views[claimed]

    def _strays(self) -> list[Stray]:
        return [
            Stray(entry.file, "its subject is not a message's", claimed=claimed)
            for claimed, view in self._views.items()
            for entry in view.misnamed
        ]

    def _entry(self, file: str, claimed: bool) -> Entry | None:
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
        if at is None:
            return None
        pointer = _pointer_of(view.in_order[at])
        if pointer.place not in self._read_ahead:
            self._fetch(view.in_order[at : at + self._how_far_ahead])
        return _join(pointer.numbers, self._read_ahead.pop(pointer.place))

    def _fetch(self, entries: Sequence[Entry]) -> None:
        """Fetch the first, and with it those that are likely to be read next."""
        pointers: list[Pointer] = []
        size = 0
        for entry in entries:
            with suppress(ValueError):
                pointer = _pointer_of(entry)
                size += pointer.size
                if pointers and size > _MOST_BYTES_AHEAD:
                    break
                pointers.append(pointer)
        largest = min(max(pointer.size for pointer in pointers), CHUNK)
        wanted = [chunk for pointer in pointers for chunk in pointer.chunks()]
        chunks = iter(self._chunks.read(wanted, largest))
        self._read_ahead = {p.place: [next(chunks) for _ in p.numbers] for p in pointers}
        self._how_far_ahead = min(2 * self._how_far_ahead, _MOST_READ_AHEAD)

    def read_range(self, name: Name, start: int, stop: int) -> bytes:
        if entry := self._entry(name.file, claimed=True):
            with suppress(ValueError):
                first = start // CHUNK
                wanted = _pointer_of(entry).chunks()[first : -(-stop // CHUNK)]
                data = _join([number for _, number in wanted], self._chunks.read(wanted))
                return data[start - first * CHUNK : stop - first * CHUNK]
        return b""

    # Changing the state.

    @contextmanager
    def reader_turn(self) -> Iterator[None]:
        self._take_turn()
        self._look_afresh(self._state_number)
        try:
            yield
        finally:
            with suppress(OSError):  # It then ends by itself.
                if self._state.reader == self._reader:
                    self._write_state(replace(self._caught_up(self._state), reader=None))

    def _take_turn(self) -> None:
        deadline = time.monotonic() + _SECONDS_FOR_A_TURN
        while written_at := self._load_state():
            is_free = not self._state.reader or abs(self._server.now() - written_at) > _TURN
            if is_free and self._write_state(replace(self._state, reader=self._reader)):
                return
            if time.monotonic() > deadline:
                raise TimeoutError(f"other readers keep the inbox of {self._agent} busy")
            time.sleep(random.uniform(0, 2 * _SECONDS_BETWEEN_TRIES))

    def _load_state(self) -> int | None:
        """Return when it was written, or None if there is no inbox."""
        stored = self._index.last(self._state_place)
        if stored is None or stored.is_removal:
            self._state, self._state_number = State(), 0
            return None
        try:
            self._state, self._state_number = read_state(stored), stored.sequence
        except ValueError as cause:
            raise damaged(self._server.describe(self._state_place), cause) from None
        return stored.written_at

    def _write_state(self, state: State) -> bool:
        number = self._index.write(
            self._state_place, state.to_stored(), expecting=self._state_number
        )
        if number:
            self._state, self._state_number = state, number
        return bool(number)

    def _change_state(self, change: Callable[[State], State]) -> None:
        """If another reader has taken the turn meanwhile, take it back, and work from what it left."""
        while not self._write_state(change(self._state)):
            self._take_turn()
            self._require_inbox()

    def _caught_up(self, state: State) -> State:
        """Spare later readers the search through what holds no mail for them."""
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
            self._change_state(claimed)

    def unclaim(self, names: Sequence[Name]) -> None:
        numbers = frozenset(self._numbers(names, claimed=True))

        def unread_again(state: State) -> State:
            again = numbers & state.claimed
            return replace(state, unread=state.unread | again, claimed=state.claimed - again)

        self._change_state(unread_again)

    def archive(self, names: Sequence[Name], now: int) -> list[Name]:
        by_number = self._numbers(names, claimed=True)
        archived: list[Name] = []

        def without_them(state: State) -> State:
            archived[:] = [name for number, name in by_number.items() if number in state.claimed]
            return replace(state, claimed=state.claimed.difference(by_number))

        if by_number:
            self._log(layout.ARCHIVED, os.urandom(8).hex(), Log(now, sorted(by_number)))
            self._change_state(without_them)
        return archived

    def quarantine(self, stray: Stray, now: int) -> str | None:
        """It stays where it is. Its record keeps it from being pruned."""
        misnamed = (each for each in self._view(stray.claimed).misnamed if each.file == stray.file)
        entry = next(misnamed, None) or self._entry(stray.file, stray.claimed)
        if entry is None:
            return None
        number = entry.stored.sequence
        self._log(layout.QUARANTINED, str(number), Log(now, [number]), cause=stray.cause)
        self._change_state(
            lambda state: replace(
                self._without_unread(state, {number}), claimed=state.claimed - {number}
            )
        )
        return f"set aside, as message {number} of the stream {self._server.layout.index.name}"

    def _log(self, kind: str, name: str, log: Log, **more: str) -> None:
        self._index.write(layout.record_place(self._agent, kind, name), log.to_stored(**more))


def _pointer_of(entry: Entry) -> Pointer:
    pointer = read_pointer(entry.stored)
    if pointer.size > LARGEST_MESSAGE:
        raise ValueError(f"it has more than {LARGEST_MESSAGE:,} bytes")
    return pointer


def _join(numbers: Sequence[int], chunks: Sequence[Stored | None]) -> bytes:
    pieces = []
    for number, chunk in zip(numbers, chunks, strict=True):
        if chunk is None or chunk.sequence != number or len(chunk.data) > CHUNK:
            raise ValueError("its bytes have been deleted or replaced on the server")
        pieces.append(chunk.data)
    return b"".join(pieces)
