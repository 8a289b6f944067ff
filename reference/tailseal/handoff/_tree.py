"""Which messages a rewind left behind, where rows name their parents."""

from __future__ import annotations

from array import array

from tailseal.handoff._transcript import Message


class Tree:
    def __init__(self) -> None:
        # Most rows are tool output that follows the row before, and cost only a hash each.
        self._rows = array("q")
        self._jumps: dict[int, int | None] = {}
        self._folds: list[tuple[int, int]] = []
        self._parents: dict[int, int | None] = {}
        self._stops: dict[int, Message | None] = {}
        self._riders: dict[int, Message] = {}

    def link(self, row: str, parent: str | None) -> None:
        above = None if parent is None else hash(parent)
        if not self._rows or above != self._rows[-1]:
            self._jumps[len(self._rows)] = above
        self._rows.append(hash(row))

    def mark(self, row: str, message: Message | None) -> None:
        """Note a row that the live thread can end at."""
        self._stops.setdefault(hash(row), message)

    def ride(self, row: str, message: Message) -> None:
        """Note a row that can be left behind, but withdraws nothing."""
        self._riders[hash(row)] = message

    def fold(self, row: str, into: str) -> None:
        """Make whatever follows `row` follow `into`, a later row of the same reply, instead."""
        self._folds.append((hash(row), hash(into)))

    def _connect(self) -> None:
        """Find the parents of the rows that matter. A row that is replayed keeps its first place."""
        matter = {
            *self._stops,
            *self._riders,
            *self._jumps.values(),
            *(row for row, _ in self._folds),
        }
        previous = None
        for position, row in enumerate(self._rows):
            if position in self._jumps or row in matter:
                self._parents.setdefault(row, self._jumps.get(position, previous))
                previous = row
        for pair in self._folds:
            self._apply_fold(*pair)

    def _apply_fold(self, folded: int, target: int) -> None:
        twin = hash((folded, "before"))
        if folded in self._stops or self._parents.get(target) is None:
            return
        at = target
        for _ in range(100):
            if (parent := self._parents.get(at)) is None:
                return
            if parent == folded:
                self._parents[at], self._parents[twin], self._parents[folded] = (
                    twin,
                    self._parents[folded],
                    target,
                )
                return
            at = parent

    def withdraw_abandoned(self) -> None:
        """In each tree, what is live is the path to the last stop that nothing follows."""
        self._connect()
        nearest: dict[int, int] = {}
        above = {row: self._stop_above(row, nearest) for row in self._stops}
        followed = set(above.values())
        live: set[int] = set()
        settled: set[int] = set()
        tips = set()
        for tip in (row for row in reversed(self._stops) if row not in followed):
            path, row = [], tip
            while row in above and row not in settled:
                path.append(row)
                settled.add(row)
                row = above[row]
            if row not in settled:
                settled.add(row)
                live.update(path)
                tips.add(tip)
        for row, message in self._stops.items():
            if message:
                message.withdrawn = row in settled and row not in live
        self._withdraw_riders(tips, settled, nearest)

    def _withdraw_riders(self, tips: set[int], settled: set[int], nearest: dict[int, int]) -> None:
        if not self._riders:
            return
        on_path: set[int] = set()
        for tip in tips:
            row: int | None = tip
            while row is not None and row not in on_path:
                on_path.add(row)
                row = self._parents.get(row)
        for rider, message in self._riders.items():
            stop = self._stop_above(rider, nearest)
            message.withdrawn = not (rider in on_path or stop in tips or stop not in settled)

    def _stop_above(self, row: int, nearest: dict[int, int]) -> int:
        """Return the nearest stop above `row`, or else a number that stands for its tree's root."""
        passed: dict[int, None] = {}
        while True:
            parent = self._parents.get(row)
            if parent is None or parent in passed:
                found = hash((row, "root"))
            elif parent in self._stops:
                found = parent
            elif parent in nearest:
                found = nearest[parent]
            else:
                passed[parent], row = None, parent
                continue
            if passed:  # Remembering every sixteenth row keeps later walks short, and this small.
                nearest.update(dict.fromkeys(list(passed)[::16], found))
            return found
