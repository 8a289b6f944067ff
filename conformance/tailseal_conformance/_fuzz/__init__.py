"""Try an implementation on generated input, and shrink a disagreement.

The search is here. What is generated, and what is right for it, is a `Subject`'s business.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Protocol

import hypothesis
from hypothesis.strategies import SearchStrategy

from tailseal_conformance._cases import Mismatch
from tailseal_conformance._process import Command

_BATCH = 500


class Subject(Protocol):
    @property
    def authority(self) -> str:
        """What the implementation is compared with, in words."""

    def inputs(self) -> SearchStrategy[Any]: ...

    def check(self, command: Command, given: Any) -> Mismatch | None: ...

    def show(self, given: Any) -> str: ...

    def recipe(self, given: Any) -> str:
        """Return a line to add to a recipe."""


class Disagreement(Exception):
    def __init__(self, given: Any, mismatch: Mismatch) -> None:
        self.given = given
        self.mismatch = mismatch


@dataclass
class Fuzzer:
    command: Command
    subject: Subject
    seconds: float
    most_inputs: int | None

    def __post_init__(self) -> None:
        self.agreed: set[bytes] = set()
        self._deadline = time.monotonic() + self.seconds
        self._last: Disagreement | None = None

    def run(self, seed: int) -> Disagreement | None:
        batch = 0
        # Flaky means that the reader does not always give the same answer.
        with suppress(Disagreement, _Spent, hypothesis.errors.Flaky):
            while not self._spent():
                batch += 1
                self._batch(f"{seed}/{batch}")()
        return self._last

    def _spent(self) -> bool:
        return time.monotonic() > self._deadline or len(self.agreed) == self.most_inputs

    def _batch(self, seed: str) -> Callable[[], None]:
        @hypothesis.seed(seed)
        @hypothesis.settings(
            max_examples=_BATCH,
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(self.subject.inputs())
        def agrees(given: Any) -> None:
            self._try(given)

        return agrees

    def _try(self, given: Any) -> None:
        key = sha256(repr(given).encode()).digest()[:12]
        if key in self.agreed:
            return
        if self._spent() and not self._last:
            raise _Spent
        if mismatch := self.subject.check(self.command, given):
            self._last = Disagreement(given, mismatch)
            if (mismatch.fault or "").startswith("a time-out"):
                raise _Spent  # Shrinking would wait out a time-out at every step.
            raise self._last
        self.agreed.add(key)


class _Spent(BaseException):
    """Ends a batch. Hypothesis would shrink an ordinary exception."""
