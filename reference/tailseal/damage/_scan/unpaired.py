"""The begin lines whose end lines have not come, the end lines that had none, and what they put in doubt."""

from __future__ import annotations

from typing import NamedTuple

from tailseal.damage._scan.hits import Doubts, Hit

_MOST_UNPAIRED = 50_000
STRETCH = (
    32  # Escapes, prefixes and padding can make a message this many times as long as it declares.
)


class Open(NamedTuple):
    """The open begin lines of one length: how many, and the offsets of the first and the last."""

    lines: int
    first: int
    last: int
    is_disguised: bool


class Unpaired:
    """Two lines are taken for a pair if they declare the same length."""

    def __init__(self) -> None:
        self._open: dict[int, Open] = {}
        self._stray_ends: dict[int, int] = {}
        self.last_opened = 0

    def open(self, begin: Hit, *, is_disguised: bool) -> None:
        if len(self._open) > _MOST_UNPAIRED:
            self._open.clear()  # At worst, an end line is reported as stray.
        length = begin.declared or 0
        lines, first, _, _ = self._open.get(length, (0, begin.offset, 0, False))
        self._open[length] = Open(lines + 1, first, begin.offset, is_disguised)
        self.last_opened = begin.offset

    def is_open(self, begin: Hit) -> bool:
        opened = self._open.get(begin.declared or 0)
        return bool(opened and opened.last == begin.offset)

    def close(self, end: Hit) -> Open | None:
        length = end.declared or 0
        opened = self._open.pop(length, None)
        if opened and opened.lines > 1:
            self._open[length] = opened._replace(lines=opened.lines - 1, last=opened.first)
        return opened

    def add_stray_end(self, end: Hit) -> None:
        if len(self._stray_ends) > _MOST_UNPAIRED:
            self._stray_ends.clear()
        self._stray_ends[end.declared or 0] = end.offset

    def take_stray_end(self, begin: Hit) -> int | None:
        """Return the offset of an end line that came before this begin line, and would fit it."""
        return self._stray_ends.pop(begin.declared or 0, None)

    def doubts_after_open_lines(self) -> Doubts:
        """A quotation has its message's disguise, so after a plain line only repaired hits are in doubt."""
        doubts = Doubts()
        reaches = ((one.first + STRETCH * length, one) for length, one in self._open.items())
        for stop, one in sorted(reaches):
            doubts.add(one.first + 1, stop, only_repaired=not one.is_disguised)
        return doubts
