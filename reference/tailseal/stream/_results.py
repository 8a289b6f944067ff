"""What reading a stream can come to: its report, and its errors."""

from __future__ import annotations

from typing import NamedTuple

from tailseal._support.errors import UsageError
from tailseal._support.numbering import Range, describe_ranges
from tailseal._support.text import count
from tailseal.envelope import TailsealError, Verdict

# STREAM-LIMIT: for one envelope, and as much again for all the frames that are held.
DEFAULT_LIMIT = 16 << 20


class StreamReport(NamedTuple):
    """A stream's verdict and the counts behind it. True only when intact.

    `missing` has ranges of frame numbers, each (first, last); the final one ends in None until a
    last frame has come. `cause` is None unless an envelope was at fault, and then one of `cut`,
    `damaged`, `no-frame`, `other-id` and `conflict`. `problem` says the same in words.
    """

    verdict: Verdict
    id: str | None
    released_frames: int
    released_bytes: int
    missing: tuple[Range, ...]
    cause: str | None = None
    problem: str | None = None

    def __bool__(self) -> bool:
        return self.verdict is Verdict.INTACT

    def __str__(self) -> str:
        proved = f"{count(self.released_bytes, 'byte')} in {count(self.released_frames, 'frame')}"
        if self:
            return f"{self.verdict}: {proved}"
        facts = [f"{self.verdict}: {proved} proved", *filter(None, [self.problem])]
        if self.verdict is Verdict.TRUNCATED:
            facts.append(f"missing: {describe_ranges('frame', self.missing)}")
        return "; ".join(facts)

    def to_dict(self) -> dict[str, object]:
        """Return the report as plain values, for `json.dumps`."""
        missing = [list(one) for one in self.missing]
        return self._asdict() | {"verdict": self.verdict.value, "missing": missing}


class StreamError(TailsealError, ValueError):
    """The stream is not intact. What was released is right, but may not be all."""

    def __init__(self, report: StreamReport) -> None:
        super().__init__(report)
        self.report = report
        self.exit_code = report.verdict.exit_code

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | self.report.to_dict()


class FrameError(TailsealError, ValueError):
    """An intact envelope does not fit the stream. `cause` is as in StreamReport."""

    exit_code = Verdict.ALTERED.exit_code

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.cause, str(self))

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"cause": self.cause}


class LimitError(TailsealError):
    """More would have to be kept in memory than the limit allows. This is no verdict."""


def checked_limit(limit: int) -> int:
    """Return a memory limit that a caller gave, or raise UsageError."""
    if not isinstance(limit, int) or limit < 1:
        raise UsageError(f"limit is a whole number of bytes above 0, not {limit!r}")
    return limit


def too_large(limit: int) -> LimitError:
    return LimitError(f"an envelope is larger than the limit of {limit:,} bytes")
