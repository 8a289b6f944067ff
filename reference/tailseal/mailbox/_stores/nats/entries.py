"""An inbox's *entries*: for each message, the pointer to its bytes. `state.py` says which ones wait.

One filter matches both the entries and the state. A reader writes the state as it takes its turn,
and then scans until it meets that write. So it has seen all that was sent before it began, even
from a replica that lags or a leader that has just been replaced. That is why "no mail" is true.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import suppress
from itertools import count

from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.chunks import CHUNK, Chunks, Pointer, read_pointer
from tailseal.mailbox._stores.nats.streams import FIRST_WINDOW, LARGEST_WINDOW, Stored, StreamClient
from tailseal.mailbox._stores.protocol import LARGEST_MESSAGE


class Entry:
    """One message's entry in the index stream."""

    __slots__ = ("file", "name", "stored")

    def __init__(self, stored: Stored, agent: str) -> None:
        self.stored = stored
        name = parse_name(stored.place.rpartition(".")[2] + ".md")
        # Permissions vouch for the sender in the subject, so the name has to have the same one.
        is_named = name is not None and layout.entry_place(agent, name) == stored.place
        self.name = name if is_named else None
        self.file = self.name.file if self.name else stored.place


class Entries(Collection[Name]):
    """The unread or the claimed ones, fetched a window at a time, and each window sorted.

    They are those whose numbers are `listed`, and all above `after` if that is given. `until` is
    the number of the newest message in the inbox, its state included.
    """

    def __init__(
        self, index: StreamClient, agent: str, listed: Set[int], after: int | None, until: int
    ) -> None:
        self._index, self._agent, self._until = index, agent, until
        self.in_order: list[Entry] = []
        self.misnamed: list[Entry] = []
        self.gone: set[int] = set()  # Listed, but deleted from the stream.
        self.scanned_through = after or 0
        self._positions: dict[str, int] = {}
        self._not_fetched = len(listed)
        self._windows = self._fetch(sorted(listed), after)
        # The first window after `after` says how many follow it.
        while self.fetch_more() and after is not None and self.scanned_through == after:
            pass

    def fetch_more(self) -> bool:
        """Fetch the next window of entries. Return False if there is none."""
        window = next(self._windows, None)
        entries = [Entry(stored, self._agent) for stored in window or ()]
        self.misnamed += [entry for entry in entries if not entry.name]
        named = [(entry.name.order(), entry) for entry in entries if entry.name]
        for _, entry in sorted(named, key=lambda pair: pair[0]):
            self._positions[entry.file] = len(self.in_order)
            self.in_order.append(entry)
        return window is not None

    def _fetch(self, listed: list[int], after: int | None) -> Iterator[list[Stored]]:
        """Yield windows of the listed entries, and then of all after the number `after`."""
        places, state_place = layout.inbox_places(self._agent), layout.state_place(self._agent)
        at, size = 0, FIRST_WINDOW
        # Each scan begins at a listed entry, so what is between is skipped. The state is later than
        # all that it lists, so each scan finds something.
        while at < len(listed):
            scan = self._index.scan(places, listed[at], self._until, min(size, len(listed) - at))
            messages = {stored.sequence: stored for stored in next(scan).messages}
            end, size = bisect_left(listed, max(messages) + 1), min(2 * size, LARGEST_WINDOW)
            self.gone.update(number for number in listed[at:end] if number not in messages)
            self._not_fetched -= end - at
            yield [messages[number] for number in listed[at:end] if number in messages]
            at = end
        if after is None:
            return
        has_met_state = False
        for messages_in_order, more in self._index.scan(places, after + 1, self._until):
            entries = [stored for stored in messages_in_order if stored.place != state_place]
            has_met_state |= len(entries) < len(messages_in_order)
            self._not_fetched = more if has_met_state else max(more - 1, 0)
            self.scanned_through = messages_in_order[-1].sequence
            yield entries
        self._not_fetched = 0

    def position(self, file: str) -> int | None:
        """Return where it is in `in_order`. Fetch until it is found, or none are left."""
        while file not in self._positions:
            if not self.fetch_more():
                return None
        return self._positions[file]

    def __iter__(self) -> Iterator[Name]:
        for at in count():
            while at == len(self.in_order):
                if not self.fetch_more():
                    return
            if name := self.in_order[at].name:
                yield name

    def __len__(self) -> int:
        return len(self.in_order) + self._not_fetched

    def __contains__(self, name: object) -> bool:
        return isinstance(name, Name) and self.position(name.file) is not None


# Fetching messages' bytes. One request for each would make a long inbox slow, so we read ahead.

_FIRST_READ_AHEAD, _MOST_READ_AHEAD = 32, 1024  # In messages.
_MOST_BYTES_AHEAD = 2 << 20


class Bodies:
    """Reads the bytes of messages from their chunks.

    Its methods raise ValueError, with the cause, for an entry that cannot be mail.
    """

    def __init__(self, chunks: Chunks) -> None:
        self._chunks = chunks
        self._read_ahead: dict[str, list[Stored | None]] = {}
        self._how_far_ahead = _FIRST_READ_AHEAD

    def read(self, entries: Sequence[Entry], at: int) -> bytes:
        """Return the bytes of one of these entries, which are likely to be read in their order."""
        pointer = _pointer_of(entries[at])
        if pointer.place not in self._read_ahead:
            self._fetch(entries[at : at + self._how_far_ahead])
        return _join(pointer.numbers, self._read_ahead.pop(pointer.place))

    def read_range(self, entry: Entry, start: int, stop: int) -> bytes:
        """Read part of a message, fetching only the chunks that hold it."""
        first = start // CHUNK
        wanted = _pointer_of(entry).chunks()[first : -(-stop // CHUNK)]
        data = _join([number for _, number in wanted], self._chunks.read(wanted))
        return data[start - first * CHUNK : stop - first * CHUNK]

    def _fetch(self, entries: Sequence[Entry]) -> None:
        """Fetch the first, and as many more as are worth it."""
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


def _pointer_of(entry: Entry) -> Pointer:
    """Return an entry's pointer, or raise ValueError if the message is too large."""
    pointer = read_pointer(entry.stored)
    if pointer.size > LARGEST_MESSAGE:
        raise ValueError(f"it has more than {LARGEST_MESSAGE:,} bytes")
    return pointer


def _join(numbers: Sequence[int], chunks: Sequence[Stored | None]) -> bytes:
    """Join chunks, or raise ValueError if one is missing or has been replaced."""
    pieces = []
    for number, chunk in zip(numbers, chunks, strict=True):
        if chunk is None or chunk.sequence != number or len(chunk.data) > CHUNK:
            raise ValueError("its bytes have been deleted or replaced on the server")
        pieces.append(chunk.data)
    return b"".join(pieces)
