"""Parts: one whole, sent as several ordinary envelopes that each fit a cap (spec/parts.md)."""

from __future__ import annotations

import io
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from itertools import pairwise
from typing import IO, NamedTuple

from tailseal._support.fragments import watched
from tailseal._support.head import Peeked, start_of_body
from tailseal._support.numbering import FRAME_HEADER, ORDINAL_PATTERN, Range, describe_ranges, gaps
from tailseal._support.sealing import bytes_received, bytes_to_send, text_of
from tailseal.envelope import (
    CHUNK_BYTES,
    DIGEST_PATTERN,
    LENGTH_PATTERN,
    Bytes,
    NotIntactError,
    Sink,
    Source,
    TailsealError,
    Verdict,
    copy_span,
    read_chunks,
    seal,
    spool,
    unseal_stream,
)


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


__all__ = ["DamagedPart", "JoinError", "join", "join_text", "split", "split_text"]

HEADER_NAME = b"TAILSEAL-PART/"
_HEADER = HEADER_NAME + b"1 number=%d count=%d bytes=%d sha256=%b\n\n"
_HEADER_PATTERN = re.compile(
    _HEADER.replace(b"%d", b"%b")
    % (ORDINAL_PATTERN, ORDINAL_PATTERN, LENGTH_PATTERN, DIGEST_PATTERN)
)
LONGEST_HEADER = 256
_SMALLEST_SLICE = 64


class Whole(NamedTuple):
    """What every part says of the whole: the count of parts, its length and its digest."""

    parts: int
    length: int
    digest: str


class Header(NamedTuple):
    """A part's first line, parsed."""

    number: int
    whole: Whole
    size: int


def read_header(body: bytes) -> Header | None:
    """Parse the header at the start of a body. Return None if the body is not a part's."""
    found = _HEADER_PATTERN.match(body)
    if not found or int(found[1]) > int(found[2]):
        return None
    whole = Whole(int(found[2]), int(found[3]), found[4].decode().lower())
    return Header(int(found[1]), whole, found.end())


def split(whole: Bytes, max_bytes: int) -> list[bytes]:
    """Return the parts of `whole`, each an envelope of at most `max_bytes` bytes in all."""
    return [part for _, _, part in split_stream(io.BytesIO(whole), max_bytes)]


def split_text(whole: str, max_bytes: int) -> list[str]:
    """As `split`, for strings. The cap still counts bytes, so no part has more characters."""
    return [part.decode() for part in split(bytes_to_send(whole), max_bytes)]


def split_stream(source: Source, max_bytes: int) -> Iterator[tuple[int, Whole, bytes]]:
    """Cut the source into sealed parts. Yield each with its number and the whole's facts."""
    digest = sha256()
    with spool() as copy:
        for chunk in watched(read_chunks(source)):
            digest.update(chunk)
            copy.write(chunk)
        length = copy.tell()
        cuts = [0, *_cuts(copy, length, _room(length, max_bytes))]
        whole = Whole(len(cuts) - 1, length, digest.hexdigest())
        copy.seek(0)
        for number, (start, stop) in enumerate(pairwise(cuts), 1):
            yield number, whole, seal_part(number, whole, copy.read(stop - start))


def seal_part(number: int, whole: Whole, piece: bytes) -> bytes:
    return seal(_HEADER % (number, whole.parts, whole.length, whole.digest.encode()) + piece)


def _room(length: int, max_bytes: int) -> int:
    """Return how much of the whole fits in one part, whatever the part's number."""
    header = _HEADER % (length, length, length, b"0" * 64)
    smallest = len(seal(header + bytes(_SMALLEST_SLICE)))
    if max_bytes < smallest:
        raise TailsealError(
            f"a cap of {max_bytes} bytes leaves no useful room beside a part's seal; "
            f"the smallest that works for this input is {smallest}"
        )
    # Both lines of the envelope state a length, which grows with the cap.
    longer_lengths = 2 * (len(str(max_bytes)) - len(str(smallest)))
    return max_bytes - smallest - longer_lengths + _SMALLEST_SLICE


def _cuts(file: IO[bytes], length: int, room: int) -> Iterator[int]:
    """Yield the offset at which each part ends, so that none holds more than `room` bytes."""
    near = min(room // 4, CHUNK_BYTES)
    at = 0
    while length - at > room:
        start = at + room - near
        file.seek(start)
        at = start + cut_point(file.read(near + 1), near)
        yield at
    yield length


def cut_point(text: bytes, limit: int, earliest: int = 0) -> int:
    """Choose a cut of at most `limit`: at a line end from `earliest` on, or between characters."""
    if (line_end := text.rfind(b"\n", earliest, limit)) >= 0:
        return line_end + 1
    starts = (at for at in range(limit, max(limit - 4, 0), -1) if not 0x80 <= text[at] < 0xC0)
    return next(starts, limit)


def first_piece(text: bytes, start: int, most: int) -> bytes:
    """Take up to `most` bytes from `start`, ending at a line end if their last quarter has one."""
    piece = text[start : start + most + 1]  # One more shows whether a character would be cut.
    if len(piece) <= most:
        return piece
    return piece[: cut_point(piece, most, earliest=most * 3 // 4)]


def join(parts: Iterable[Bytes]) -> bytes:
    """Return the whole that `parts` prove, in any order and with repeats, or raise JoinError."""
    whole = io.BytesIO()
    with spool() as store:
        joiner = Joiner(store)
        for position, part in enumerate(parts, 1):
            joiner.add(f"input {position}", io.BytesIO(part))
        joiner.release(whole)
    return whole.getvalue()


def join_text(parts: Iterable[str]) -> str:
    """As `join`, for strings."""
    if isinstance(parts, str):
        raise TypeError("join_text takes a list of parts, not one string")
    return text_of(join(map(bytes_received, parts)))


class _Slice(NamedTuple):
    """Where one part's data lies in the store."""

    position: int
    name: str
    header: Header
    start: int
    length: int


def part_files(path: str) -> list[str]:
    """Return the files in a folder, but for hidden ones; or `path` itself, if it is no folder.

    A command line cannot name the hundred thousand parts that a small cap can make.
    """
    if not os.path.isdir(path):
        return [path]
    with os.scandir(path) as entries:
        # Only regular files, since reading a named pipe that happens to lie there would never end.
        return sorted(one.path for one in entries if one.is_file() and not one.name.startswith("."))


class Joiner:
    """Collects parts in `store`, and releases their whole once it is proved."""

    def __init__(self, store: IO[bytes]) -> None:
        self._store = store
        self._slices: list[_Slice] = []
        self._damaged: list[DamagedPart] = []
        self.unusable: list[str] = []

    def add(self, name: str, source: Source) -> bool:
        """Return whether the input is an intact envelope."""
        start, kept = self._store.seek(0, 2), Peeked(source)
        try:
            length = unseal_stream(kept, self._store).received_bytes
        except NotIntactError as error:
            self.add_damaged(name, error.report.verdict, str(error), start_of_body(kept.head))
            return False
        self.add_body(name, start, length)
        return True

    def add_damaged(self, name: str, verdict: Verdict, why: str = "", opening: bytes = b"") -> None:
        """Record an input that is not intact, with the number that its opening claims."""
        claim = read_header(opening)
        self._damaged.append(
            DamagedPart(self._next_position(), verdict, claim.number if claim else None)
        )
        self.unusable.append(f"{name} is damaged ({why or verdict})")

    def take_back_damaged(self) -> None:
        """Forget the last damaged input, which turned out to be a text with parts in it."""
        del self._damaged[-1], self.unusable[-1]

    def add_body(self, name: str, start: int, length: int) -> None:
        """Add a proved body that is in the store already."""
        position = self._next_position()
        self._store.seek(start)
        opening = self._store.read(min(length, LONGEST_HEADER))
        if header := read_header(opening):
            piece = _Slice(position, name, header, start + header.size, length - header.size)
            self._slices.append(piece)
            return
        self._damaged.append(DamagedPart(position, Verdict.INTACT, None))
        advice = (
            "; it is a frame, for `tailseal join --stream`" if FRAME_HEADER.match(opening) else ""
        )
        self.unusable.append(f"{name} is intact, but is not a part{advice}")

    def wholes(self) -> set[Whole]:
        return {piece.header.whole for piece in self._slices}

    def _next_position(self) -> int:
        return len(self._slices) + len(self._damaged) + 1

    def received_bytes(self) -> int:
        """Return the size of the slices, counting each number once."""
        return sum({piece.header.number: piece.length for piece in self._slices}.values())

    def release(self, sink: Sink) -> None:
        for piece in self.prove():
            copy_span(self._store, piece.start, piece.length, sink)

    def prove(self) -> list[_Slice]:
        """Return the slices that make the whole, in order, or raise JoinError."""
        if not self._slices:
            raise self._refusal(["no part arrived intact"], None, ((1, None),))
        wholes = Counter(header.whole for header in dict.fromkeys(s.header for s in self._slices))
        whole = wholes.most_common(1)[0][0]
        chosen, conflicts, conflicting = self._choose(whole)
        problems = conflicts
        if missing := gaps(chosen, 1, whole.parts):
            named = describe_ranges("part", missing, most=None)
            problems = [f"missing: {named} of {whole.parts}; ask the sender to resend", *conflicts]
        if problems:
            raise self._refusal(problems, whole.parts, missing, conflicting)
        slices = [chosen[number] for number in sorted(chosen)]
        if (sum(piece.length for piece in slices), self._digest(slices)) != whole[1:]:
            problem = "every part is intact, but together they are not the whole that they name"
            raise self._refusal([problem], whole.parts, (), [piece.position for piece in slices])
        return slices

    def _choose(self, whole: Whole) -> tuple[dict[int, _Slice], list[str], list[int]]:
        """Return a slice for each number, and the conflicts: in words, and by their positions."""
        chosen: dict[int, _Slice] = {}
        conflicts, positions = [], []
        for piece in self._slices:
            number, other = piece.header.number, piece.header.whole
            if other != whole:
                what = (
                    "another split of this message" if other[1:] == whole[1:] else "another message"
                )
                conflicts.append(f"{piece.name} is part {number} of {other.parts} from {what}")
                positions.append(piece.position)
                continue
            first = chosen.setdefault(number, piece)
            if first is not piece and self._digest([first]) != self._digest([piece]):
                conflicts.append(
                    f"{first.name} and {piece.name} are both part {number}, but differ"
                )
                positions += [first.position, piece.position]
        return chosen, conflicts, positions

    def _digest(self, slices: list[_Slice]) -> str:
        """Return the SHA-256 of the slices, joined."""
        digest = sha256()
        for piece in slices:
            self._store.seek(piece.start)
            for left in range(piece.length, 0, -CHUNK_BYTES):
                digest.update(self._store.read(min(left, CHUNK_BYTES)))
        return digest.hexdigest()

    def _refusal(
        self,
        problems: list[str],
        total: int | None,
        missing: tuple[Range, ...],
        conflicting: Collection[int] = (),
    ) -> JoinError:
        """Make the error that lists why the whole cannot be released."""
        only_cuts = all(one.verdict is Verdict.TRUNCATED for one in self._damaged)
        verdict = Verdict.TRUNCATED if only_cuts and not conflicting else Verdict.ALTERED
        lines = "".join(f"\n  {problem}" for problem in problems + self.unusable)
        return JoinError(
            verdict,
            f"{verdict}: the parts do not make a whole{lines}",
            total=total,
            missing=missing,
            damaged=tuple(self._damaged),
            conflicting=tuple(sorted(set(conflicting))),
        )
