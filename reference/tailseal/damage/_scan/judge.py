"""The verdict of an envelope that starts at a known place in a longer text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import IO

from tailseal._support.head import HEADER_START
from tailseal.damage._scan.hits import Hit
from tailseal.damage._scan.tape import Tape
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
    def __init__(self, tape: Tape, bodies: Bodies) -> None:
        self._tape = tape
        self._bodies = bodies
        self._hashed_in_vain = 0

    def judge(self, hit: Hit, text: bytes) -> tuple[Hit, int]:
        """`text` is its first bytes. Also return where it ends, or where its body should."""
        begin = BEGIN_FORMAT % (b"%d" % (hit.declared or 0))
        body_at = hit.offset + len(begin)
        body_stop = body_at + (hit.declared or 0)
        if text.startswith(begin):
            return self._judge_with_sound_begin(hit, body_at, body_stop)
        return hit._replace(verdict="truncated") if is_cut_begin(text) else hit, body_stop

    def _judge_with_sound_begin(self, hit: Hit, body_at: int, body_stop: int) -> tuple[Hit, int]:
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
        for at in range(start, stop, CHUNK_BYTES):
            yield self._tape.read(at, min(CHUNK_BYTES, stop - at))

    def _limit_rehashing(self, hashed: int, reached: int) -> None:
        self._hashed_in_vain += hashed
        if self._hashed_in_vain > _MOST_REHASHING * (reached + CHUNK_BYTES):
            raise TailsealError(
                f"more than {_MOST_REHASHING} damaged envelopes with sound end lines overlap "
                f"before byte {reached:,}; scan stops there"
            )


def is_cut_begin(text: bytes) -> bool:
    """Whether the input ends inside this begin line. `text` runs to the end if it is that short."""
    return text.startswith(VERSION_WORD) and verify(text).verdict is Verdict.TRUNCATED
