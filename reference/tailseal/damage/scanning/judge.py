"""The verdict of an envelope that starts at a known place in a longer text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from tailseal._support.head import HEADER_START
from tailseal.damage.repairing import PASSES, SMALL_WORK, Budget, Repair, Search
from tailseal.damage.scanning.hits import Hit
from tailseal.damage.scanning.lines import ANY_NAME, LONGEST_DISGUISE
from tailseal.damage.scanning.tape import Tape
from tailseal.envelope import (
    BEGIN_FORMAT,
    CHUNK_BYTES,
    DIGEST_DIGITS,
    END_FORMAT,
    VERSION_WORD,
    Reader,
    TailsealError,
    Verdict,
    verify,
)

_MOST_REHASHING = 16


class Bodies:
    """The file that keeps proved bodies: all of them, or only those that may be parts or frames."""

    def __init__(self, file: IO[bytes], *, only_pieces: bool = False) -> None:
        self._file = file
        self._only_pieces = only_pieces

    def keep(self, body: Iterator[bytes]) -> int:
        """Return where the body was put, or -1 if it is not wanted."""
        first = next(body, b"")
        if self._only_pieces and not first.startswith(HEADER_START):
            return -1
        at = self._file.seek(0, 2)
        for chunk in chain([first], body):  # `writelines` would hold all of them in memory.
            self._file.write(chunk)
        return at


class Judge:
    """Verifies the envelopes on one tape."""

    def __init__(self, tape: Tape, bodies: Bodies) -> None:
        self._tape = tape
        self._bodies = bodies
        self._hashed_in_vain = 0

    def judge(self, hit: Hit, text: bytes) -> tuple[Hit, int]:
        """Give the envelope at a hit its verdict.

        Also return where it ends, or where its body should. `text` is its first bytes.
        """
        begin = BEGIN_FORMAT % (b"%d" % (hit.declared or 0))
        body_at = hit.offset + len(begin)
        body_stop = body_at + (hit.declared or 0)
        if text.startswith(begin):
            return self._judge_with_sound_begin(hit, body_at, body_stop)
        return hit._replace(verdict="truncated") if is_cut_begin(text) else hit, body_stop

    def _judge_with_sound_begin(self, hit: Hit, body_at: int, body_stop: int) -> tuple[Hit, int]:
        """Verify an envelope whose begin line is exact, and keep its body if it is intact."""
        # Looking for the end line before hashing keeps false begin lines cheap.
        words = END_FORMAT % (b"%d" % (body_stop - body_at), b"")
        end = self._tape.read(body_stop, len(words) + DIGEST_DIGITS)
        if len(end) <= len(words) or not end.startswith(words):
            return hit._replace(verdict="truncated") if words.startswith(end) else hit, body_stop
        reader, stop = Reader(), body_stop + len(end)
        for chunk in self._span(hit.offset, stop):
            reader.feed(chunk)
        if not (report := reader.finish()):
            self._limit_rehashing(stop - hit.offset, stop)
            return hit._replace(verdict=report.verdict.value), body_stop
        digest = end[-DIGEST_DIGITS:].decode().lower()
        kept_at = self._bodies.keep(self._span(body_at, body_stop))
        hit = hit._replace(verdict="intact", digest=digest, body_at=kept_at)
        return hit._replace(last_offset=body_stop + 1), stop

    def _span(self, start: int, stop: int) -> Iterator[bytes]:
        """Yield a range of the tape, in chunks."""
        for at in range(start, stop, CHUNK_BYTES):
            yield self._tape.read(at, min(CHUNK_BYTES, stop - at))

    def _limit_rehashing(self, hashed: int, reached: int) -> None:
        """Raise once overlapping damaged envelopes have made us hash far more than the input holds."""
        self._hashed_in_vain += hashed
        if self._hashed_in_vain > _MOST_REHASHING * (reached + CHUNK_BYTES):
            raise TailsealError(
                f"more than {_MOST_REHASHING} damaged envelopes with sound end lines overlap "
                f"before byte {reached:,}; scan stops there"
            )


def is_cut_begin(text: bytes) -> bool:
    """Whether the input ends inside this begin line. `text` runs to the end if it is that short."""
    return text.startswith(VERSION_WORD) and verify(text).verdict is Verdict.TRUNCATED


# Run the search of `repair` on one message of a log, within a share of work that keeps a scan linear.

LONGEST_MESSAGE = 4 << 20
# A prefix, or the opening of a JSON record, stands before a begin line.
LOOK_BACK = 1 << 16
_END_LINE_BYTES = 130
_LONGEST_END_LINE = 4096  # In its disguise.
_A_FEW_LINES = re.compile(rb"(?:[^\n]*\n){6}")
_WORK_FOR_EACH_MESSAGE = 1 << 23
_MOST_OVERLAP = 4


def mend(text: bytes) -> Repair | None:
    """Search with work that depends on this message alone, and not on the log around it."""
    work = min(_WORK_FOR_EACH_MESSAGE + PASSES * len(text), SMALL_WORK)
    return Search(text, Budget(work, is_strict=True)).run()


def mend_whole_input(text: bytes) -> Repair | None:
    """Repair an input that is one message and nothing else, with the work that `verify` has."""
    mended = Search(text, Budget(SMALL_WORK, is_strict=True)).run()
    return None if mended is None or mended.dropped_before or mended.dropped_after else mended


class Clipper:
    """Cuts a message out of a tape, with its whole first and last lines but no other's trace."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._clipped = 0

    def clip(self, first: int, last: int, *, reach: int = 0) -> bytes | None:
        """Return a message's text, or None if it is too long.

        `first` and `last` are the offsets of its two lines. Its body may lie `reach` beyond them.
        """
        # Messages can lie inside each other, and each must not cost all of its length again.
        is_too_much = self._clipped > _MOST_OVERLAP * (last + LONGEST_MESSAGE)
        if is_too_much or last - first + reach > LONGEST_MESSAGE:
            return None
        text = self._before(first, reach) + self._tape.read(first, last + 1 - first)
        text += self._after(last + 1, reach)
        self._clipped += len(text)
        return text

    def _before(self, offset: int, reach: int) -> bytes:
        """Read the text before a message, back to the start of a line."""
        for size in (
            min(reach + LONGEST_DISGUISE, LOOK_BACK),
            LOOK_BACK,
        ):  # Mostly a little will do.
            text = self._tape.read(max(offset - size, 0), min(offset, size))
            line_start = text.rfind(b"\n", 0, max(len(text) - reach, 0)) + 1
            # The line before that one can say how the text is escaped, as YAML's does.
            start = text.rfind(b"\n", 0, max(line_start - 1, 0)) + 1
            for other in ANY_NAME.finditer(text, start):
                line_end = text.find(b"\n", other.end(), other.start() + _END_LINE_BYTES)
                start = line_end + 1 if line_end >= 0 else other.start() + _END_LINE_BYTES
            if start or line_start:
                break
        return text[start:]

    def _after(self, offset: int, reach: int) -> bytes:
        """Read the text at a message's end, up to a few lines on or the next message."""
        text = self._tape.read(offset, reach + _LONGEST_END_LINE)
        other = ANY_NAME.search(text)
        # A narrow screen wraps the end line into several.
        lines = _A_FEW_LINES.match(text, reach)
        return text[
            : min(other.start() if other else len(text), lines.end() if lines else len(text))
        ]
