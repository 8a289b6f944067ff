"""The rules of spec/stream.md, stated plainly on whole inputs. It shares no code with the reference."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from tailseal_conformance._table import BOM, PAD, body_of, verdict_of

_BEGIN = re.compile(rb"TAILSEAL/1 BEGIN bytes=([0-9]{1,15})\n\n")
HEADER = re.compile(rb"TAILSEAL-STREAM/1 id=([0-9a-f]{16}) number=([1-9][0-9]{0,14})( last)?\n\n")


class Frame(NamedTuple):
    id: str
    number: int
    is_last: bool
    data: bytes


class Reading(NamedTuple):
    """What a reader has to come to. `missing` is as in a vector."""

    verdict: str
    released: bytes
    missing: list[list[int | None]] | None = None


def frame_of(message: bytes) -> Frame | None:
    body = body_of(message) or b""
    header = HEADER.match(body)
    if not header:
        return None
    return Frame(header[1].decode(), int(header[2]), bool(header[3]), body[header.end() :])


def envelopes_in(data: bytes) -> tuple[list[bytes], bytes]:
    """Return the intact envelopes that open `data`, and all that follows them and their padding."""
    found: list[bytes] = []
    at = 0
    while True:
        while at < len(data) and data[at] in PAD:
            at += 1
        begin = _BEGIN.match(data, at)
        if not begin:
            return found, data[at:]
        end_line = b"\nTAILSEAL/1 END bytes=%b sha256=%b" % (begin[1], b"0" * 64)
        stop = begin.end() + int(begin[1]) + len(end_line)
        if body_of(data[at:stop]) is None:
            return found, data[at:]
        found.append(data[at:stop])
        at = stop


def read_pipe(data: bytes) -> Reading:
    envelopes, rest = envelopes_in(data.removeprefix(BOM))
    stream = _Stream(None)
    if not envelopes:
        return stream.reading(verdict_of(data))
    for envelope in envelopes:
        if not stream.offer(frame_of(envelope)):
            return stream.reading("altered")
    # A space goes first, since only the start of the whole input can have a BOM.
    if rest and (stream.is_whole or verdict_of(b" " + rest) != "truncated"):
        return stream.reading("altered")
    return stream.reading("intact" if stream.is_whole else "truncated")


def receive(messages: Iterable[bytes], expected_id: str | None = None) -> Reading:
    stream = _Stream(expected_id)
    for message in messages:
        stream.offer(frame_of(message))
        if stream.has_conflict:
            return stream.reading("altered")
    return stream.reading("intact" if stream.is_whole else "truncated")


class _Stream:
    def __init__(self, stream_id: str | None) -> None:
        self._id = stream_id
        self._read: dict[int, bytes] = {}
        self._last: int | None = None
        self.has_conflict = False

    @property
    def is_whole(self) -> bool:
        return len(self._read) == self._last

    def offer(self, frame: Frame | None) -> bool:
        """Return whether the frame was without fault."""
        if frame is None or self._id not in (None, frame.id):
            return False
        if frame.number in self._read:
            return True
        is_above_last = self._last is not None and frame.number > self._last
        if is_above_last or (frame.is_last and frame.number < max(self._read, default=0)):
            self.has_conflict = True
            return False
        self._id, self._read[frame.number] = frame.id, frame.data
        if frame.is_last:
            self._last = frame.number
        return True

    def reading(self, verdict: str) -> Reading:
        numbers = sorted(self._read)
        released = b"".join(self._read[n] for place, n in enumerate(numbers, 1) if n == place)
        if verdict != "truncated":
            return Reading(verdict, released)
        pairs = zip([0, *numbers], numbers, strict=False)
        missing: list[list[int | None]] = [[a + 1, b - 1] for a, b in pairs if b > a + 1]
        if self._last is None:
            missing.append([max(numbers, default=0) + 1, None])
        return Reading(verdict, released, missing)
