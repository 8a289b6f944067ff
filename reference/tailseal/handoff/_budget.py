"""Chooses which changes of a long conversation a delivery holds. Nothing here reads or writes a file.

The room goes to these, in turn:

    a quarter at most    what the target was told, and what has since been withdrawn
    half of the rest     the newest messages
    all that is left     the latest plan, the first prompt, and then the user's other words, newest first
    anything left then   more of the newest messages, and more of the newest that was cut
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable

from tailseal.handoff._compare import Difference

_SMALLEST_EXCERPT = 300  # In bytes.
_LINE_OF_A_HOLE = 45  # What is kept can need a line beside it that says what is left out.


class Choice:
    """`kept` gives, by the place of each change that is kept, the most bytes of its text that are.

    `size_of` is what a change takes in a delivery, if cut to so many bytes. With `is_whole_only`, none
    is cut, and the newest is kept whatever its size.
    """

    def __init__(
        self,
        changes: list[Difference],
        room: int,
        size_of: Callable[[Difference, int], int],
        *,
        is_whole_only: bool,
    ) -> None:
        self._changes, self._room, self._size_of = changes, room, size_of
        self._is_whole_only = is_whole_only
        self.kept: dict[int, int] = {}
        newest_first = range(len(changes) - 1, -1, -1)
        standing = [place for place in newest_first if changes[place].label != "withdrawn"]
        undone = [place for place in newest_first if changes[place].undoes]
        users, plans = (
            [place for place in standing if changes[place].message.role == role]
            for role in ("user", "plan")
        )
        self._take(undone, room // 4, _SMALLEST_EXCERPT)
        self._take(standing, self._room // 2, self._room // 3, is_a_run=True)
        self._take([*plans[:1], *users[-1:], *users], self._room, self._room // 4)
        self._take(standing, self._room, self._room // 2, is_a_run=True)
        cut = (
            place
            for place in standing
            if self.kept.get(place, sys.maxsize) < len(changes[place].text)
        )
        if (place := next(cut, None)) is not None and self._room > 0:
            most = self._room + size_of(changes[place], self.kept[place])
            self.kept[place], self._room = self._cut_to_fit(changes[place], most), 0
        self._take(newest_first, self._room, 0, is_a_run=True)

    def _take(
        self, places: Iterable[int], room: int, longest: int, *, is_a_run: bool = False
    ) -> None:
        """Keep what fits in `room`, with a text of over `longest` bytes cut if it must be. A run has no holes."""
        for place in (place for place in places if place not in self.kept):
            change = self._changes[place]
            most = size = len(change.text)
            if most <= room:
                size = self._size_of(change, most)
            limit = max(longest, _SMALLEST_EXCERPT)
            may_cut = (
                longest and not self._is_whole_only and (size > room * 3 // 4 or change.undoes)
            )
            if may_cut and size > limit + _LINE_OF_A_HOLE:
                size = self._size_of(change, most := self._cut_to_fit(change, limit))
            size += _LINE_OF_A_HOLE
            if size <= room or not self.kept:
                self.kept[place] = most
                room, self._room = room - size, self._room - size
            elif is_a_run:
                return

    def _cut_to_fit(self, change: Difference, most: int) -> int:
        """Return how much of a text takes about `most` bytes. Short lines and escapes make it grow."""
        sample = min(most, len(change.text))
        return min(sample, max(sample * most // self._size_of(change, sample), 1))
