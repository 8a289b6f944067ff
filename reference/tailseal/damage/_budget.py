"""The work that a search may do. It is counted, not timed, so every machine gives the same result.

The unit is one byte passed over once, which takes about a nanosecond.
"""

from __future__ import annotations

from tailseal.damage._undos.kinds import Cost

PASSES = 330
_SMALLEST_BYTES = 1 << 19
_LARGEST_BYTES = 16 << 20
_STEP_OVERHEAD = 4096

# A diagnosis comes unasked with every failed verdict, so it gets no more than a small repair does.
SMALL_WORK = PASSES * _SMALLEST_BYTES


def work_for_repair(size: int) -> int:
    return PASSES * min(max(size, _SMALLEST_BYTES), _LARGEST_BYTES)


def work_of(cost: Cost, text: bytes) -> int:
    slow = sum(each * text.count(sign) for sign, each in cost.slow.items())
    return cost.passes * len(text) + slow


class Budget:
    """A strict budget starts nothing that it cannot pay for. Another may overdraw once."""

    def __init__(self, work: int, *, is_strict: bool) -> None:
        self.left = work
        self.spent = 0
        self.is_strict = is_strict
        self.ran_out = False
        self._reserve = work // 3

    def release_reserve(self) -> None:
        """Make sure that something is left for the last stage, whatever the others have spent."""
        self.left, self.ran_out = max(self.left, self._reserve), False

    def allows(self, work: int) -> bool:
        is_allowed = self.left > 0 and not (self.is_strict and work > self.left)
        self.ran_out |= not is_allowed
        return is_allowed

    def spend(self, work: int, overhead: int = _STEP_OVERHEAD) -> bool:
        """Return whether anything is left."""
        self.left -= work + overhead
        self.spent += work + overhead
        return self.allows(0)
