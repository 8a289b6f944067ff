"""Compare a reader with the reference on generated input, and shrink a disagreement."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import hypothesis
from hypothesis import strategies as st

import tailseal
from tailseal_conformance._process import Adapter
from tailseal_conformance._recipes.book import digest_of, sealed
from tailseal_conformance._suites import Mismatch, compare
from tailseal_conformance._table import BOM, TRACE, WIDE_TRACE

_BATCH = 500
_PIECES = st.sampled_from(
    [
        *(bytes([byte]) for byte in b"\n\r \t\0\v\f0129aAfFgT/=\x1a\x85\xa0\xef\xff"),
        *(b"\r\n", b"\n\n", b"TAIL", b"TAILSEAL", b"TAILSEAL/1", b"TAILSEAL/2", b"T\0A\0"),
        *(b"TAILSEAL/1 BEGIN bytes=", b"\nTAILSEAL/1 END bytes=", b" sha256=", b"9" * 14),
        *(TRACE, WIDE_TRACE, BOM, BOM[:2], "\u00e9".encode(), sealed(b"")),
    ]
)
_TEXT = st.lists(_PIECES | st.binary(max_size=6), max_size=8).map(b"".join)
_PAD = st.lists(st.sampled_from([b" ", b"\t", b"\r", b"\n"]), max_size=3).map(b"".join)
_BUFFER_EDGES = [0] * 20 + [1 << power for power in range(12, 18)]


@st.composite
def _damaged_envelopes(draw: st.DrawFn) -> bytes:
    body = draw(_TEXT)
    digest = digest_of(body).upper() if draw(st.booleans()) else None
    data = draw(_PAD) + sealed(body, digest=digest)[:-1] + draw(_PAD)
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, len(data)))
        kind = draw(st.sampled_from(["insert", "replace", "delete", "cut-tail", "cut-head"]))
        head = b"" if kind == "cut-head" else data[:at]
        tail = b"" if kind == "cut-tail" else data[at + (kind in ("replace", "delete")) :]
        data = head + (draw(_PIECES) if kind in ("insert", "replace") else b"") + tail
    return data


@st.composite
def inputs(draw: st.DrawFn) -> bytes:
    data = draw(_TEXT if draw(st.integers(0, 4)) == 0 else _damaged_envelopes())
    bom = BOM if draw(st.integers(0, 3)) == 3 else b""
    if edge := draw(st.sampled_from(_BUFFER_EDGES)):
        # Padding moves a chosen byte onto the edge of a read buffer.
        data = b" " * (edge - len(bom) - draw(st.integers(0, len(data)))) + data
    return bom + data


class Disagreement(Exception):
    def __init__(self, data: bytes, mismatch: Mismatch) -> None:
        self.data = data
        self.mismatch = mismatch

    def recipe(self) -> str:
        """Return a line to add to a recipe."""
        report = tailseal.verify(self.data)
        start = f'book.{report.verdict}("fuzz-{digest_of(self.data)[:8].decode()}", "Found by fuzzing.", "ORDER"'
        if not report:
            return f"{start}, {_literal(self.data)})"
        body = tailseal.unseal(self.data)
        before, rest = self.data.partition(TRACE)[0], self.data.rpartition(b" sha256=")[2]
        return f"{start}, {body!r}, before={_literal(before)}, after={rest[64:]!r}, digest={rest[:64]!r})"


def _literal(data: bytes) -> str:
    bom = BOM if data.startswith(BOM) else b""
    rest = data[len(bom) :].lstrip(b" ")
    spaces = len(data) - len(bom) - len(rest)
    return f'{bom!r} + b" " * {spaces} + {rest!r}' if spaces > 20 else repr(data)


@dataclass
class Fuzzer:
    adapter: Adapter
    role: str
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
        @hypothesis.given(inputs())
        def agrees(data: bytes) -> None:
            self._try(data)

        return agrees

    def _try(self, data: bytes) -> None:
        key = digest_of(data)[:24]
        if key in self.agreed:
            return
        if self._spent() and not self._last:
            raise _Spent
        report = tailseal.verify(data)
        body = None if self.role == "verify" else tailseal.unseal(data) if report else b""
        if mismatch := compare(self.adapter.run(data), report.verdict.exit_code, body):
            self._last = Disagreement(data, mismatch)
            if (mismatch.fault or "").startswith("a time-out"):
                raise _Spent  # Shrinking would wait out a time-out at every step.
            raise self._last
        self.agreed.add(key)


class _Spent(BaseException):
    """Ends a batch. Hypothesis would shrink an ordinary exception."""
