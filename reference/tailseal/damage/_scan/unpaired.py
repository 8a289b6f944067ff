"""The begin lines whose end lines have not come, and the end lines that had none."""

from __future__ import annotations

from tailseal.damage._scan.hits import Hit

_MOST_UNPAIRED = 50_000


class Unpaired:
    """Two lines are taken for a pair if they declare the same length."""

    def __init__(self) -> None:
        self._begins: dict[int, list[int]] = {}  # The offsets of those of each length.
        self._stray_ends: dict[int, int] = {}
        self._count = 0
        self.last_opened = 0

    @property
    def has_begin(self) -> bool:
        return self._count > 0

    def open(self, begin: Hit) -> None:
        if self._count > _MOST_UNPAIRED:
            self._begins, self._count = {}, 0  # At worst, an end line is reported as stray.
        self._begins.setdefault(begin.declared or 0, []).append(begin.offset)
        self._count += 1
        self.last_opened = begin.offset

    def is_open(self, begin: Hit) -> bool:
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
        if len(self._stray_ends) > _MOST_UNPAIRED:
            self._stray_ends.clear()
        self._stray_ends[end.declared or 0] = end.offset

    def take_stray_end(self, begin: Hit) -> int | None:
        """Return the offset of an end line that came before this begin line, and would fit it."""
        return self._stray_ends.pop(begin.declared or 0, None)
