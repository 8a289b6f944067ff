"""Bytes that only their owner can read: a message, a receipt, the progress through a message.

They are cut into *chunks*, which fit any server's limit on a message, and let a page be read alone.
What stands in the index in their place is a *pointer*, with their size and each chunk's number:

    index    bob.inbox.from.alice.NAME      {"size": 300000, "chunks": [17, 18]}
    chunks   bob.inbox.from.alice.NAME.0    number 17: the first 262,144 bytes
    chunks   bob.inbox.from.alice.NAME.1    number 18: the rest

The pointer is written last, so it is what makes them appear, whole or not at all. Its numbers also
tell a replica that lags from a chunk that has gone.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tailseal.mailbox._stores.nats import layout
from tailseal.mailbox._stores.nats.server import NotNow, Refusal, Server
from tailseal.mailbox._stores.nats.streams import Stored, StreamClient

CHUNK = 1 << 18
_MOST_BYTES_AT_ONCE = 2 * CHUNK


class Pointer(NamedTuple):
    """Says where the chunks of one value are, and how large the value is."""

    place: str
    size: int
    numbers: list[int]

    def to_stored(self) -> bytes:
        return json.dumps({"size": self.size, "chunks": self.numbers}).encode()

    def chunks(self) -> list[tuple[str, int]]:
        """Return each chunk's place and number."""
        return [(f"{self.place}.{at}", number) for at, number in enumerate(self.numbers)]


def read_pointer(stored: Stored) -> Pointer:
    """Raise ValueError, with the cause, if it is none."""
    with suppress(ValueError, RecursionError, KeyError, TypeError):
        fields = json.loads(stored.data)
        size, numbers = fields["size"], fields["chunks"]
        are_numbers = type(numbers) is list and all(type(n) is int for n in (size, *numbers))
        if are_numbers and size >= 0 and len(numbers) == -(-size // CHUNK):
            return Pointer(stored.place, size, numbers)
    raise ValueError("it does not say where its bytes are")


class Chunks:
    """Stores and reads values in chunks that fit a server's limit on one message."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self.stream = StreamClient(server, server.layout.chunks)

    def write(self, place: str, data: bytes, *, replace: bool) -> Pointer | None:
        """Store data, and return its pointer. Without `replace`, return None if the place is taken."""
        numbers: list[int] = []
        for at, start in enumerate(range(0, len(data), CHUNK)):
            try:
                number = self.stream.write(
                    f"{place}.{at}", data[start : start + CHUNK], expecting=None if replace else 0
                )
            except Refusal:
                # The server is likely full, and these would keep it so until they are swept.
                with suppress(OSError):
                    self.remove(Pointer(place, start, numbers))
                raise
            if number is None:
                return None
            numbers.append(number)
        return Pointer(place, len(data), numbers)

    def remove(self, pointer: Pointer) -> None:
        for place, number in pointer.chunks():
            self.stream.write(place, None, expecting=number)

    def read(self, wanted: Sequence[tuple[str, int]], largest: int = CHUNK) -> list[Stored | None]:
        """Return what is at each place, or None if nothing is. `wanted` has their numbers too.

        A few are asked for at a time, so that a slow link which breaks loses little.
        """
        step = _MOST_BYTES_AT_ONCE // max(largest, 1)
        batches = (wanted[at : at + step] for at in range(0, len(wanted), step))
        return [chunk for batch in batches for chunk in self._read_batch(batch, largest)]

    def _read_batch(self, wanted: Sequence[tuple[str, int]], largest: int) -> list[Stored | None]:
        """Fetch several chunks at once, asking again where a replica lags."""
        found: dict[str, Stored | None] = {}

        def attempt() -> None:
            missing = [(place, number) for place, number in wanted if place not in found]
            answers = self.stream.from_any_replica([place for place, _ in missing], largest)
            lags = False
            for (place, number), stored in zip(missing, answers, strict=True):
                # A record's chunks are written again, so an older one is a sign of lag. Mail's are not.
                if stored and (stored.sequence >= number or not layout.is_record(place)):
                    found[place] = None if stored.is_removal else stored
                elif not lags and self._is_absent(place, number):
                    found[place] = None
                else:
                    lags = True
            if lags:
                raise NotNow("a replica lags")

        self._server.persist(attempt)
        return [found[place] for place, _ in wanted]

    def _is_absent(self, place: str, number: int) -> bool:
        """Confirm that a chunk is really gone.

        A leader that has been replaced can still answer, but not with the newest numbers.
        """
        in_use, newest = self.stream.places_in_use(place)
        if not in_use and newest < number:
            # Or the pointer is wrong. Only the true leader can take a write, so one settles that.
            marker = layout.record_place(layout.owner_of(place), layout.MARKER)
            number = self.stream.write(marker, None) or number
            in_use, newest = self.stream.places_in_use(place)
        return not in_use and newest >= number
