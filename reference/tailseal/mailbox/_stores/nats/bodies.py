"""Fetching messages' bytes. One request for each would make a long inbox slow, so we read ahead."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from tailseal.mailbox._stores.nats.chunks import CHUNK, Chunks, Pointer, read_pointer
from tailseal.mailbox._stores.nats.entries import Entry
from tailseal.mailbox._stores.nats.streams import Stored
from tailseal.mailbox._stores.protocol import LARGEST_MESSAGE

_FIRST_READ_AHEAD, _MOST_READ_AHEAD = 32, 1024  # In messages.
_MOST_BYTES_AHEAD = 2 << 20


class Bodies:
    """Its methods raise ValueError, with the cause, for an entry that cannot be mail."""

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
