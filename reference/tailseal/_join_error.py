"""Why parts make no whole, in a form that a program can act on."""

from __future__ import annotations

from typing import NamedTuple

from tailseal._support.ranges import Range
from tailseal.envelope import TailsealError, Verdict


class DamagedPart(NamedTuple):
    """An input that is not an intact part. `position` counts the inputs from 1.

    `verdict` is `intact` for an envelope that is no part. `number` is what its header claims, if
    that can still be read: nothing proves it.
    """

    position: int
    verdict: Verdict
    number: int | None


class JoinError(TailsealError, ValueError):
    """The parts do not prove a whole. The message names each one that is at fault.

    `missing` has the numbers to ask for again, those of damaged parts among them, as ranges
    (first, last). If no part arrived intact, `total` is None and that is ((1, None),). `conflicting`
    has the positions of intact parts that are of another set, or that contradict each other.
    """

    def __init__(
        self,
        verdict: Verdict,
        message: str,
        *,
        total: int | None = None,
        missing: tuple[Range, ...] = (),
        damaged: tuple[DamagedPart, ...] = (),
        conflicting: tuple[int, ...] = (),
    ) -> None:
        super().__init__(message)
        self.verdict = verdict
        self.exit_code = verdict.exit_code
        self.total = total
        self.missing = missing
        self.damaged = damaged
        self.conflicting = conflicting

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.verdict, str(self)), vars(self)

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {
            "verdict": self.verdict.value,
            "total": self.total,
            "missing": [list(one) for one in self.missing],
            "damaged": [one._asdict() | {"verdict": one.verdict.value} for one in self.damaged],
            "conflicting": list(self.conflicting),
        }
