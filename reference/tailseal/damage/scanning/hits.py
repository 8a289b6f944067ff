"""What a scan has found so far: its hits, and the lines that wait for their partners."""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from typing import IO, NamedTuple

UNKNOWN = 10**15  # More than any length.


class Hit(NamedTuple):
    """One envelope, or one stray line of an envelope, that a scan has found."""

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


_MOST_UNPAIRED = 50_000


class Unpaired:
    """The begin lines and end lines that lack a partner. Two are taken for a pair if they declare the same length."""

    def __init__(self) -> None:
        self._begins: dict[int, list[int]] = {}  # The offsets of those of each length.
        self._stray_ends: dict[int, int] = {}
        self._count = 0
        self.last_opened = 0

    @property
    def has_begin(self) -> bool:
        return self._count > 0

    def open(self, begin: Hit) -> None:
        """Record a begin line whose end line is awaited."""
        if self._count > _MOST_UNPAIRED:
            self._begins, self._count = {}, 0  # At worst, an end line is reported as stray.
        self._begins.setdefault(begin.declared or 0, []).append(begin.offset)
        self._count += 1
        self.last_opened = begin.offset

    def is_open(self, begin: Hit) -> bool:
        """Whether this is the latest begin line of its length that is still unpaired."""
        return self._begins.get(begin.declared or 0, [])[-1:] == [begin.offset]

    def close(self, end: Hit) -> int | None:
        """Return the offset of the latest begin line that fits this end line."""
        if not (offsets := self._begins.get(end.declared or 0)):
            return None
        if len(offsets) == 1:
            del self._begins[end.declared or 0]
        self._count -= 1
        return offsets.pop()

    def add_stray_end(self, end: Hit) -> None:
        """Remember an end line that has no begin line."""
        if len(self._stray_ends) > _MOST_UNPAIRED:
            self._stray_ends.clear()
        self._stray_ends[end.declared or 0] = end.offset

    def take_stray_end(self, begin: Hit) -> int | None:
        """Return the offset of an end line that came before this begin line, and would fit it."""
        return self._stray_ends.pop(begin.declared or 0, None)
