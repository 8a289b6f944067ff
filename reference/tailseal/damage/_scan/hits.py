"""What a scan has found so far, and which of it may be only quoted."""

from __future__ import annotations

import marshal
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from typing import IO, NamedTuple


class Hit(NamedTuple):
    offset: int
    line: int
    verdict: str
    declared: int | None = None
    cause: str | None = None
    in_json: bool = False
    quoted: bool = False
    # Only a body that is proved has these: where it was kept, and its SHA-256.
    body_at: int = 0
    digest: str = ""
    repaired: bool = False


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


class _Spans:
    def __init__(self) -> None:
        self._starts, self._stops = array("q"), array("q")

    def add(self, start: int, stop: int) -> None:
        while self._stops and start <= self._stops[-1]:
            start = min(start, self._starts.pop())
            self._stops.pop()
        self._starts.append(start)
        self._stops.append(stop)

    def __contains__(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self._stops[index]


class Doubts:
    """Spans that may be the body of a damaged message. They must be added in the order of their ends."""

    def __init__(self) -> None:
        self._for_all, self._for_repaired = _Spans(), _Spans()
        # Merged spans cannot be taken apart again, so those of the latest end wait here.
        self._latest: list[tuple[_Spans, int]] = []
        self._latest_stop = 0

    def add(self, start: int, stop: int, *, only_repaired: bool = False) -> None:
        if stop != self._latest_stop:
            self._merge_latest()
        self._latest.append((self._for_repaired if only_repaired else self._for_all, start))
        self._latest_stop = stop

    def take_back(self, stop: int) -> None:
        """Forget the spans that end at `stop`, if none has been added since."""
        if stop == self._latest_stop:
            self._latest.clear()

    def cover(self, hit: Hit) -> bool:
        self._merge_latest()
        return hit.offset in self._for_all or (hit.repaired and hit.offset in self._for_repaired)

    def _merge_latest(self) -> None:
        while self._latest:
            spans, start = self._latest.pop()
            spans.add(start, self._latest_stop)
