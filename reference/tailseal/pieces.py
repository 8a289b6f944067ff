"""Parts and frames: telling one from a whole message, and judging the message that they make.

A *piece* is an intact envelope whose body starts with the header of a part or of a frame. A *group*
is the pieces of one set or one stream, wherever they came from. Only a group has a verdict.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from array import array
from typing import IO, NamedTuple

from tailseal._support.head import start_of_body
from tailseal._support.numbering import FRAME_HEADER, Range, describe_ranges
from tailseal._support.sealing import bytes_received
from tailseal._support.text import count
from tailseal.envelope import Bytes, NotIntactError, Report, Sink, Verdict, copy_span, verify
from tailseal.parts import Joiner, JoinError, Whole, read_header
from tailseal.stream import FrameError
from tailseal.stream.sequence import Sequence

__all__ = ["Piece", "WholeReport", "piece_of"]

_OTHER_VERSION = re.compile(rb"TAILSEAL-(PART|STREAM)/(?!1 )[1-9][0-9]* ")


class Piece(NamedTuple):
    """Which part or frame an envelope is.

    `kind` is `part` or `frame`, and `id` the whole's SHA-256 or the stream's id. `total` is how many
    there are in all, which of a stream's frames only the last can tell.
    """

    kind: str
    number: int
    total: int | None
    id: str

    def __str__(self) -> str:
        of_total = f" of {self.total}" if self.total else ""
        of_stream = f" of stream {self.id}" if self.kind == "frame" else ""
        return f"{self.kind} {self.number}{of_total}{of_stream}"

    def to_dict(self) -> dict[str, object]:
        """Return the piece as plain values, for `json.dumps`."""
        return self._asdict()


def piece_of(message: Bytes | str) -> Piece | None:
    """Return which part or frame `message` is, or None if it is neither or is not intact."""
    data = bytes_received(message) if isinstance(message, str) else message
    return claimed_piece(data) if verify(data) else None


def claimed_piece(head: Bytes) -> Piece | None:
    """Return what the first envelope of an input says that it is, without verifying it."""
    return piece_in_body(start_of_body(head))


def piece_in_body(body: bytes) -> Piece | None:
    """Return the piece that the header at the start of `body` describes, if there is one."""
    if part := read_header(body):
        return Piece("part", part.number, part.whole.parts, part.whole.digest)
    if frame := FRAME_HEADER.match(body):
        number = int(frame[2])
        return Piece("frame", number, number if frame[3] else None, frame[1].decode())
    return None


class WholeReport(Report):
    """The verdict of a message that was sent as parts or as a stream. True only when intact.

    `missing` has the numbers to ask for, as ranges (first, last); for a stream with no last frame,
    the final one ends in None. `total` and `declared_bytes` are None where no header tells them.
    `problem` says what is wrong beyond that. There is no `body_offset`.
    """

    __slots__ = ("id", "kind", "missing", "problem", "total")

    def __init__(
        self,
        verdict: Verdict,
        declared_bytes: int | None,
        received_bytes: int,
        kind: str,
        id: str,
        total: int | None,
        missing: tuple[Range, ...],
        problem: str | None = None,
    ) -> None:
        super().__init__(verdict, declared_bytes, received_bytes, None)
        self.kind, self.id, self.total = kind, id, total
        self.missing, self.problem = missing, problem

    def with_fault(self, verdict: Verdict, problem: str) -> WholeReport:
        """Return a copy with another verdict, for an input that also holds damage."""
        return WholeReport(verdict, *self._facts(), problem)

    def _facts(self) -> tuple[int | None, int, str, str, int | None, tuple[Range, ...]]:
        return (
            self.declared_bytes,
            self.received_bytes,
            self.kind,
            self.id,
            self.total,
            self.missing,
        )

    def __reduce__(self) -> tuple[object, ...]:
        return WholeReport, (self.verdict, *self._facts(), self.problem)

    def __repr__(self) -> str:
        return f"WholeReport{(self.verdict.value, *self._facts(), self.problem)!r}"

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"missing": [list(one) for one in self.missing]}

    def __str__(self) -> str:
        if self:
            size = count(self.received_bytes, "byte")
            return f"{self.verdict} ({size} in {count(self.total or 0, self.kind)})"
        return f"{self.verdict}: {'; '.join(filter(None, [self.problem, self.lack]))}"

    @property
    def lack(self) -> str | None:
        """Return the missing numbers in words, such as "missing: part 2 of 3"."""
        if not self.missing:
            return None
        whole = self.total if self.kind == "part" else f"stream {self.id}"
        return f"missing: {describe_ranges(self.kind, self.missing)} of {whole}"


class Group(ABC):
    """The pieces of one message. Their bodies are in a file that several groups can share."""

    def __init__(self, store: IO[bytes]) -> None:
        self._store = store
        self._report: WholeReport | None = None

    def add(self, name: str, opening: bytes, start: int, length: int) -> None:
        """Take a proved body, given its first bytes and its place in the store."""
        self._report = None
        self._take(name, opening, start, length)

    def report(self) -> WholeReport:
        """Judge the message by the pieces so far."""
        if self._report is None:
            self._report = self._judge()
        return self._report

    @abstractmethod
    def release(self, sink: Sink) -> None:
        """Write the message's data. Call it only if the report is intact."""

    @abstractmethod
    def _take(self, name: str, opening: bytes, start: int, length: int) -> None: ...

    @abstractmethod
    def _judge(self) -> WholeReport: ...


class _PartSet(Group):
    def __init__(self, store: IO[bytes], whole: Whole) -> None:
        super().__init__(store)
        self._whole = whole
        self._joiner = Joiner(store)

    def _take(self, name: str, opening: bytes, start: int, length: int) -> None:
        self._joiner.add_body(name, start, length)

    def _judge(self) -> WholeReport:
        verdict, missing, problem = Verdict.INTACT, tuple[Range, ...](), None
        try:
            self._joiner.prove()
        except JoinError as error:
            verdict, missing = error.verdict, error.missing
            if error.conflicting:
                problem = "each part is intact, but they contradict each other or their header"
        total, length, digest = self._whole
        received = self._joiner.received_bytes()
        return WholeReport(verdict, length, received, "part", digest, total, missing, problem)

    def release(self, sink: Sink) -> None:
        self._joiner.release(sink)


class _Frames(Group):
    """A `Sequence` orders each frame's place in the store, in place of its data, so no limit applies."""

    def __init__(self, store: IO[bytes], stream_id: str, *, keeps_data: bool) -> None:
        super().__init__(store)
        self._id = stream_id
        self._sequence = Sequence(None, 1)
        self._places = array("q") if keeps_data else None  # Each frame's start, and its length.
        self._released_bytes = 0

    def _take(self, name: str, opening: bytes, start: int, length: int) -> None:
        header = opening[: opening.index(b"\n\n") + 2]
        place = array("q", [start + len(header), length - len(header)])
        try:
            released = array("q", bytes(self._sequence.take(header + place.tobytes(), size=0)))
        except FrameError:
            return  # It is a conflict, which the sequence remembers.
        self._released_bytes += sum(released[1::2])
        if self._places is not None:
            self._places += released

    def _judge(self) -> WholeReport:
        found, size = self._sequence.report(), self._released_bytes
        declared, total = (size, found.released_frames) if found else (None, None)
        return WholeReport(
            found.verdict, declared, size, "frame", self._id, total, found.missing, found.problem
        )

    def release(self, sink: Sink) -> None:
        assert self._places is not None, "the frames' data was not kept"
        for start, length in zip(self._places[::2], self._places[1::2], strict=True):
            copy_span(self._store, start, length, sink)


class _OtherVersion(Group):
    """Pieces whose header has a version that we cannot read, so that their whole is unknown."""

    def __init__(self, store: IO[bytes], kind: str) -> None:
        super().__init__(store)
        self._kind = kind

    def _take(self, name: str, opening: bytes, start: int, length: int) -> None:
        pass

    def _judge(self) -> WholeReport:
        problem = f"it is a {self._kind} of another version than 1"
        return WholeReport(Verdict.UNSUPPORTED, None, 0, self._kind, "", None, (), problem)

    def release(self, sink: Sink) -> None:
        raise NotIntactError(self.report())


class Groups:
    """Sorts pieces into groups, by their set or their stream's id.

    A part's body has to be in `store`, since the whole is hashed. A frame's has to be there only
    with `keeps_data`, which `release` needs.
    """

    def __init__(self, store: IO[bytes], *, keeps_data: bool) -> None:
        self._store = store
        self._keeps_data = keeps_data
        self._groups: dict[Whole | bytes, Group] = {}

    def group_of(self, opening: bytes) -> Group | None:
        """Return the group for a body that starts with these bytes, or None if it is no piece."""
        if frame := FRAME_HEADER.match(opening):
            if frame[1] not in self._groups:
                frames = _Frames(self._store, frame[1].decode(), keeps_data=self._keeps_data)
                self._groups[frame[1]] = frames
            return self._groups[frame[1]]
        if part := read_header(opening):
            if part.whole not in self._groups:
                self._groups[part.whole] = _PartSet(self._store, part.whole)
            return self._groups[part.whole]
        if other := _OTHER_VERSION.match(opening):
            kind = "part" if other[1] == b"PART" else "frame"
            return self._groups.setdefault(other[0], _OtherVersion(self._store, kind))
        return None
