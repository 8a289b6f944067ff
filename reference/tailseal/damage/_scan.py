"""Find the envelopes in a log, a chat export or a JSONL transcript."""

from __future__ import annotations

import io
import marshal
import os
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import IO, NamedTuple

from tailseal._support.files import StrPath
from tailseal._support.output import user_output
from tailseal._support.text import wide_encoding
from tailseal.damage._disguises import ANY_LINE, DEEPLY_ESCAPED_BEGIN, ESCAPED_BEGIN, WIDE_BEGIN
from tailseal.damage._tape import FileTape, JsonString, StreamTape, Tape
from tailseal.envelope import (
    BEGIN_FORMAT,
    CHUNK_BYTES,
    DIGEST_DIGITS,
    END_FORMAT,
    END_KIND,
    LONGEST_LENGTH,
    NAME,
    TRACE,
    UTF16_TRACE,
    VERSION_WORD,
    Reader,
    Source,
    TailsealError,
    Verdict,
    copy_span,
    read_chunks,
    spool,
    verify,
)

_WINDOW = 1 << 18  # Fits the processor's cache.
_LOOK_AHEAD = 96
_DEEPEST_JSON = 4
_MOST_OPEN_LENGTHS = 50_000
_MOST_REHASHING = 16


@dataclass(frozen=True)
class Finding:
    """One envelope, or one stray end line. `offset` counts bytes from 0, and `line` from 1."""

    offset: int
    line: int
    verdict: Verdict
    declared_bytes: int | None
    cause: str | None
    in_json: bool
    possibly_quoted: bool
    extracted: str | None

    def to_dict(self) -> dict[str, object]:
        """Return the finding as plain values, for `json.dumps`."""
        return vars(self) | {"verdict": self.verdict.value}


class _Hit(NamedTuple):
    offset: int
    line: int
    verdict: str
    declared: int | None = None
    cause: str | None = None
    in_json: bool = False
    quoted: bool = False
    body_at: int = 0
    digest: str = ""


def scan(
    source: Source, *, extract: StrPath | None = None, include_quoted: bool = False
) -> Iterator[Finding]:
    """Yield what a binary stream holds, in order. Intact bodies go to the folder `extract`."""
    with spool() as bodies, closing(StreamTape(read_chunks(source))) as stream:
        tape: Tape = stream
        if isinstance(source, (io.FileIO, io.BufferedReader)) and _is_plain_file(source):
            tape = FileTape(source)
        _refuse_wide_text(tape.read(0, _WINDOW))
        hits = _Scanner(tape, None if extract is None else bodies, 0).run()
        for number, hit in enumerate(hits, 1):
            path = None
            if extract is not None and hit.digest and (include_quoted or not hit.quoted):
                os.makedirs(extract, exist_ok=True)
                path = os.path.join(extract, f"{number:04}-{hit.digest[:12]}.body")
                with user_output(path) as file:
                    copy_span(bodies, hit.body_at, hit.declared or 0, file)
            place = hit.offset, hit.line
            yield Finding(
                *place, Verdict(hit.verdict), hit.declared, hit.cause, hit.in_json, hit.quoted, path
            )


def _is_plain_file(file: IO[bytes]) -> bool:
    return file.seekable() and os.fstat(file.fileno()).st_size > 0


def _refuse_wide_text(head: bytes) -> None:
    if TRACE not in head and (wide_encoding(head) or UTF16_TRACE in head):
        raise TailsealError(
            "the input is UTF-16 or UTF-32; convert it to UTF-8 first (iconv -f UTF-16 -t UTF-8)"
        )


class _Scanner:
    """One pass over a tape. A JSON string inside it gets a scanner of its own."""

    def __init__(self, tape: Tape, bodies: IO[bytes] | None, depth: int) -> None:
        self._tape = tape
        self._bodies = bodies
        self._depth = depth
        self._resume = 0
        self._damaged_until = 0
        # For each length that damaged begin lines declare: how many are open, and the first's offset.
        self._open_lengths: dict[bytes, tuple[int, int]] = {}
        self._doubt_starts, self._doubt_stops = array("q"), array("q")
        self._hashed_in_vain = 0
        self._unjudged = 0  # Envelopes that were too deep, and whose end lines are yet to come.

    def run(self) -> Iterator[_Hit]:
        # An end line can put what came before it in doubt, so hits wait until the input ends.
        with spool() as waiting:
            total = 0
            for hit in self._hits():
                record = marshal.dumps(tuple(hit))
                waiting.write(bytes([len(record)]) + record)
                total += 1
            waiting.seek(0)
            for _ in range(total):
                hit = _Hit(*marshal.loads(waiting.read(waiting.read(1)[0])))
                yield hit._replace(quoted=True) if self._is_in_doubt(hit) else hit

    def _is_in_doubt(self, hit: _Hit) -> bool:
        index = bisect_right(self._doubt_starts, hit.offset) - 1
        return index >= 0 and hit.offset < self._doubt_stops[index]

    def _hits(self) -> Iterator[_Hit]:
        start, line = 0, 1
        while window := self._tape.read(start, _WINDOW + _LOOK_AHEAD):
            counted = 0
            for at in _marks(window):
                if start + at >= self._resume:
                    line += window.count(b"\n", counted, at)
                    counted = at
                    yield from self._examine(window[at : at + _LOOK_AHEAD], start + at, line)
            if len(window) <= _WINDOW:
                return
            line += window.count(b"\n", counted, _WINDOW)
            start += _WINDOW
            self._tape.forget(start - 2)

    def _examine(self, text: bytes, offset: int, line: int) -> Iterator[_Hit]:
        quoted = offset < self._damaged_until
        if not text.startswith(NAME):
            yield _Hit(offset, line, "altered", cause="encoding", quoted=quoted)
            return
        found = ANY_LINE.match(text)
        digits = found[3] if found else None
        declared = int(digits) if digits and len(digits) <= LONGEST_LENGTH else None
        if ESCAPED_BEGIN.match(text) or DEEPLY_ESCAPED_BEGIN.match(text):
            if self._depth < _DEEPEST_JSON:
                yield from self._in_json(offset, line, quoted)
            else:
                # It may well be intact. All that can be said is that this scan cannot judge it.
                self._unjudged += 1
                yield _Hit(offset, line, "unsupported", declared, "nested-too-deep", quoted=quoted)
            return
        if found and found[2] == END_KIND:
            if self._unjudged and self._follows_escaped_newline(offset):
                self._unjudged -= 1
            elif found[1] == b"1" and digits and not self._closes(digits, offset):
                in_json = self._note_headless(offset, declared or 0)
                yield _Hit(offset, line, "altered", declared, "head-lost", in_json, quoted)
        elif found and found[1] != b"1":
            yield _Hit(offset, line, "unsupported", quoted=quoted)
        elif found and digits:
            hit = _Hit(offset, line, "altered", declared, quoted=quoted)
            yield self._judge(hit, text, found.end(), digits)
        elif _is_cut_begin(text):
            yield _Hit(offset, line, "truncated", quoted=quoted)

    def _in_json(self, offset: int, line: int, quoted: bool) -> Iterator[_Hit]:
        string = JsonString(self._tape, offset)
        with closing(StreamTape(string.chunks())) as decoded:
            for hit in _Scanner(decoded, self._bodies, self._depth + 1).run():
                raw = string.raw_offset(hit.offset)
                yield hit._replace(offset=raw, line=line, in_json=True, quoted=hit.quoted or quoted)
        self._resume = string.stop

    def _judge(self, hit: _Hit, text: bytes, begin_bytes: int, digits: bytes) -> _Hit:
        body_at = hit.offset + begin_bytes + 2
        body_stop = body_at + (hit.declared or 0)
        if text[: begin_bytes + 2] == BEGIN_FORMAT % (b"%d" % (hit.declared or 0)):
            hit = self._judge_framed(hit, body_at, body_stop)
        elif _is_cut_begin(text):
            hit = hit._replace(verdict="truncated")
        if hit.verdict != "intact":
            self._damaged_until = max(self._damaged_until, body_stop)
            still_open, first = self._open_lengths.get(digits, (0, hit.offset))
            self._open_lengths[digits] = still_open + 1, first
            if len(self._open_lengths) > _MOST_OPEN_LENGTHS:
                self._open_lengths = {
                    digits: (1, hit.offset)
                }  # At worst, an end line is reported as stray.
        return hit

    def _judge_framed(self, hit: _Hit, body_at: int, body_stop: int) -> _Hit:
        # Looking for the end line before hashing keeps false begin lines cheap.
        words = END_FORMAT % (b"%d" % (body_stop - body_at), b"")
        end = self._tape.read(body_stop, len(words) + DIGEST_DIGITS)
        if len(end) <= len(words) or not end.startswith(words):
            return hit._replace(verdict="truncated") if words.startswith(end) else hit
        reader, stop = Reader(), body_stop + len(end)
        for chunk in self._span(hit.offset, stop):
            reader.feed(chunk)
        if not (report := reader.finish()):
            self._limit_rehashing(stop - hit.offset, stop)
            return hit._replace(verdict=report.verdict.value)
        self._resume = stop
        hit = hit._replace(verdict="intact", digest=end[-DIGEST_DIGITS:].decode().lower())
        if self._bodies:
            hit = hit._replace(body_at=self._bodies.tell())
            self._bodies.writelines(self._span(body_at, body_stop))
        return hit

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

    def _closes(self, digits: bytes, offset: int) -> bool:
        still_open, first = self._open_lengths.pop(digits, (0, 0))
        if still_open > 1:
            self._open_lengths[digits] = still_open - 1, first
        if still_open:
            self._doubt(first + 1, offset)  # A message that grew ends past its declared span.
        return still_open > 0

    def _note_headless(self, offset: int, declared: int) -> bool:
        """Record the span that a stray end line declares. Return whether it stands in JSON."""
        in_json = self._follows_escaped_newline(offset)
        if not in_json:
            self._doubt(offset - 1 - declared, offset)
        return in_json

    def _follows_escaped_newline(self, offset: int) -> bool:
        return self._tape.read(max(offset - 2, 0), 2) == b"\\n"

    def _doubt(self, start: int, stop: int) -> None:
        while self._doubt_stops and start <= self._doubt_stops[-1]:
            start = min(start, self._doubt_starts.pop())
            self._doubt_stops.pop()
        self._doubt_starts.append(start)
        self._doubt_stops.append(stop)


def _marks(window: bytes) -> list[int]:
    # Most windows hold nothing, and CPython shows that sooner backwards.
    needles = [n for n in (NAME, WIDE_BEGIN) if n[1:2] in window and window.rfind(n) >= 0]
    found = (mark.start() for needle in needles for mark in re.finditer(needle, window))
    return sorted(at for at in found if at < _WINDOW)


def _is_cut_begin(text: bytes) -> bool:
    """Whether the input ends inside this begin line. `text` runs to the end if it is that short."""
    return text.startswith(VERSION_WORD) and verify(text).verdict is Verdict.TRUNCATED
