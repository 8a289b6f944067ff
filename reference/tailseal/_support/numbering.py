"""The numbers of parts and frames: the headers that carry them, and ranges of missing ones.

Ranges are used because a header can name far more numbers than could be listed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

# ordinal = %x31-39 0*14DIGIT
ORDINAL_PATTERN = rb"([1-9][0-9]{0,14})"
STREAM_ID_PATTERN = rb"([0-9a-f]{16})"

# header = %s"TAILSEAL-STREAM/1 id=" 16lowhex %s" number=" ordinal [%s" last"], then LF LF
FRAME_FORMAT = b"TAILSEAL-STREAM/1 id=%b number=%b%b\n\n"
LAST = b" last"
FRAME_HEADER = re.compile(FRAME_FORMAT % (STREAM_ID_PATTERN, ORDINAL_PATTERN, b"(%b)?" % LAST))
LONGEST_FRAME_HEADER = len(FRAME_FORMAT % (b"f" * 16, b"9" * 15, LAST))


Range = tuple[int, int | None]  # The first and the last number. With None, it has no end.

_MOST_NAMED = 50


def gaps(present: Iterable[int], first: int, last: int | None) -> tuple[Range, ...]:
    """Return the numbers from `first` to `last` that are not present."""
    return _between(((number, number) for number in sorted(present)), first, last)


def _between(runs: Iterable[tuple[int, int]], first: int, last: int | None) -> tuple[Range, ...]:
    """Return the ranges from `first` to `last` that no run covers."""
    found: list[Range] = []
    for start, stop in runs:
        if start > first:
            found.append((first, start - 1))
        first = stop + 1
    if last is None or first <= last:
        found.append((first, last))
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


class Runs:
    """Numbers that come in any order, kept as runs, so that naming the gaps costs only as much as there are."""

    def __init__(self) -> None:
        self._last_by_first: dict[int, int] = {}
        self._first_by_last: dict[int, int] = {}

    def add(self, number: int) -> None:
        """Add a number that is not present."""
        first = self._first_by_last.pop(number - 1, number)
        last = self._last_by_first.pop(number + 1, number)
        self._last_by_first[first], self._first_by_last[last] = last, first

    def take_out(self, first: int) -> range:
        """Remove and return the run that starts at `first`, if there is one."""
        last = self._last_by_first.pop(first, first - 1)
        self._first_by_last.pop(last, None)
        return range(first, last + 1)

    def gaps(self, first: int, last: int | None) -> tuple[Range, ...]:
        return _between(sorted(self._last_by_first.items()), first, last)
