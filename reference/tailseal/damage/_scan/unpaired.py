"""The begin lines whose end lines have not come, and the end lines that had none."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tailseal.damage._scan.hits import Hit

_MOST_UNPAIRED = 50_000


class Open(NamedTuple):
    """The open begin lines of one length: how many, and the offsets of the first and the last."""

    lines: int
    first: int
    last: int
    safe_depth: int
    in_no_json: Hit | None  # The last, if it stands in a string that is no JSON.


class Unpaired:
    """Two lines are taken for a pair if they declare the same length."""

    def __init__(self) -> None:
        self._open: dict[int, Open] = {}
        self._stray_ends: dict[int, int] = {}
        self.last_opened = 0

    def open(self, begin: Hit, safe_depth: int, *, is_in_no_json: bool = False) -> None:
        if len(self._open) > _MOST_UNPAIRED:
            self._open.clear()  # At worst, an end line is reported as stray.
        length = begin.declared or 0
        lines, first, *_ = self._open.get(length, (0, begin.offset))
        in_no_json = begin if is_in_no_json else None
        self._open[length] = Open(lines + 1, first, begin.offset, safe_depth, in_no_json)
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

    @property
    def open_begins(self) -> Mapping[int, Open]:
        return self._open
