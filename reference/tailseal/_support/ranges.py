"""Missing numbers, as ranges: a header can name far more of them than could be listed."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

Range = tuple[int, int | None]  # The first and the last number. With None, it has no end.

_MOST_NAMED = 50


def gaps(present: Iterable[int], first: int, last: int | None) -> tuple[Range, ...]:
    """Return the numbers from `first` to `last` that are not present."""
    edges = [first - 1, *sorted(present)]
    found: list[Range] = [(a + 1, b - 1) for a, b in pairwise(edges) if b - a > 1]
    if last is None or edges[-1] < last:
        found.append((edges[-1] + 1, last))
    return tuple(found)


def describe_ranges(noun: str, ranges: tuple[Range, ...], most: int | None = _MOST_NAMED) -> str:
    """As in "frames 2 to 3, 5 onwards"."""
    words = [_describe(*one) for one in ranges[:most]]
    if unnamed := len(ranges) - len(words):
        words.append(f"and more in {unnamed:,} further places")
    is_one = len(ranges) == 1 and ranges[0][0] == ranges[0][1]
    return f"{noun if is_one else noun + 's'} {', '.join(words)}"


def _describe(first: int, last: int | None) -> str:
    if last is None:
        return f"{first} onwards"
    return str(first) if first == last else f"{first} to {last}"
