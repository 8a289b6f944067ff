"""What a scan has found so far."""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from typing import IO, NamedTuple

UNKNOWN = 10**15  # More than any length.


class Hit(NamedTuple):
    offset: int
    line: int
    verdict: str
    declared: int | None = None
    cause: str | None = None
    in_json: bool = False
    quoted: bool = False
    # Only a body that is proved has these: where it was kept, and its SHA-256.
    body_at: int = -1
    digest: str = ""
    repaired: bool = False
    last_offset: int = 0  # That of the later of its two lines, if it has both.
    # Only a message that is not proved has these: how much it can hold, and its reach (doubts.py).
    room: int = 0
    reaches_back: bool = False
    reaches_on: bool = False


class HitList:
    """Hits in the order of their offsets. They wait in a file, since a log can hold millions.

    Each record has its size at both ends, so that the list can be read in either direction.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0

    def append(self, hit: Hit) -> None:
        record = marshal.dumps(tuple(hit))
        size = bytes([len(record)])
        self._size += self._file.write(size + record + size)

    def pop_since(self, offset: int) -> list[Hit]:
        """Remove the hits from `offset` on, and return them."""
        popped = []
        while self._size:
            self._file.seek(self._size - 1)
            start = self._size - self._file.read(1)[0] - 2
            self._file.seek(start)
            if (hit := self._read()).offset < offset:
                break
            popped.append(hit)
            self._size = start
        self._file.seek(self._size)
        return popped[::-1]

    def __iter__(self) -> Iterator[Hit]:
        self._file.seek(0)
        while self._file.tell() < self._size:
            yield self._read()

    def _read(self) -> Hit:
        return Hit(*marshal.loads(self._file.read(self._file.read(1)[0] + 1)[:-1]))
