"""Trying a change at some of many places, when nothing shows at which."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple, TypeVar

MOST_PLACES = 20_000
_MOST_EDITS = 20_000

Place = TypeVar("Place")


class Edit(NamedTuple):
    start: int
    stop: int
    new: bytes

    @property
    def growth(self) -> int:
        return len(self.new) - (self.stop - self.start)


def edited(body: bytes, edits: Iterable[Edit]) -> bytes:
    view, done = memoryview(body), 0
    pieces: list[bytes | memoryview] = []
    for start, stop, new in sorted(edits):
        pieces += view[done:start], new
        done = stop
    return b"".join([*pieces, view[done:]])


def some_of(places: Sequence[Place], count: int) -> Iterator[tuple[Place, ...]]:
    """Yield choices of `count` places. All that use only earlier places come first.

    The more places a choice has, the longer it takes to try, so the fewer choices there are.
    """
    if count <= 0:
        return iter(())
    choices = (
        (*others, places[last])
        for last in range(count - 1, len(places))
        # For one place there is nothing to copy, and copying would take quadratic time.
        for others in combinations(places[:last] if count > 1 else (), count - 1)
    )
    return islice(choices, 1 + _MOST_EDITS // count)


def in_turn(searches: Iterable[Iterator[Place]]) -> Iterator[Place]:
    """Take from each search in turn, so that a long one cannot keep the others waiting."""
    waiting = deque(searches)
    while waiting:
        search = waiting.popleft()
        for item in islice(search, 1):
            yield item
            waiting.append(search)
