"""What a scan has found so far: its hits, and the lines that wait for their partners."""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from itertools import pairwise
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


_HITS_IN_A_PAGE = 256


class HitList:
    """Hits in the order of their offsets. A log can hold millions, so all but the latest wait in a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._page_bounds = [0]
        self._latest: list[Hit] = []

    def append(self, hit: Hit) -> None:
        self._latest.append(hit)
        # One page is kept back, so that popping and appending at a page's edge stay cheap.
        if len(self._latest) == 2 * _HITS_IN_A_PAGE:
            page = marshal.dumps(list(map(tuple, self._latest[:_HITS_IN_A_PAGE])))
            del self._latest[:_HITS_IN_A_PAGE]
            start = self._file.seek(self._page_bounds[-1])
            self._page_bounds.append(start + self._file.write(page))

    def pop_since(self, offset: int) -> list[Hit]:
        """Remove the hits from `offset` on, and return them."""
        popped: list[Hit] = []
        while True:
            if not self._latest and len(self._page_bounds) > 1:
                stop = self._page_bounds.pop()
                self._latest = self._read(self._page_bounds[-1], stop)
            if not self._latest or self._latest[-1].offset < offset:
                return popped[::-1]
            popped.append(self._latest.pop())

    def __iter__(self) -> Iterator[Hit]:
        for start, stop in pairwise(self._page_bounds):
            yield from self._read(start, stop)
        yield from self._latest

    def _read(self, start: int, stop: int) -> list[Hit]:
        self._file.seek(start)
        return list(map(Hit._make, marshal.loads(self._file.read(stop - start))))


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
