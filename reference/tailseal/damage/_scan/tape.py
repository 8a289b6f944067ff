"""Random access to input that may be a pipe, and to the inside of a JSON string."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from typing import IO, Protocol

from tailseal.damage._json_string import ESCAPE, LONGEST_ESCAPE, unescape
from tailseal.envelope import CHUNK_BYTES, NAME, copy_span, spool


class Tape(Protocol):
    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes, or fewer only at the end of the input."""

    def forget(self, offset: int) -> None:
        """Learn that nothing before `offset` will be read again."""


class FileTape:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._start = file.tell()
        self._size = file.seek(0, 2) - self._start

    def read(self, offset: int, size: int) -> bytes:
        if offset >= self._size:
            return b""  # A declared length can point past what a file system can seek to.
        self._file.seek(self._start + offset)
        return self._file.read(min(size, self._size - offset))

    def forget(self, offset: int) -> None:
        pass


class StreamTape:
    """Keeps what has been looked ahead at, on disk if that is much."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._kept = spool()
        self._start = self._stop = 0

    def read(self, offset: int, size: int) -> bytes:
        while self._stop < offset + size and (chunk := next(self._chunks, None)) is not None:
            self._kept.seek(0, 2)
            self._stop += self._kept.write(chunk)
        self._kept.seek(min(offset, self._stop) - self._start)
        return self._kept.read(size)

    def forget(self, offset: int) -> None:
        # Copying the rest only when more than that goes keeps the work linear.
        if 0 <= self._stop - offset < offset - self._start:
            rest = spool()
            copy_span(self._kept, offset - self._start, self._stop - offset, rest)
            self.close()
            self._kept, self._start = rest, offset

    def close(self) -> None:
        self._kept.close()


class JsonString:
    """The decoded text of a JSON string, from `start` to its closing quote or the line's end."""

    _TOKEN = re.compile(ESCAPE + rb'|["\n]|' + NAME)

    def __init__(self, tape: Tape, start: int) -> None:
        self._tape = tape
        self.stop = start
        self._decoded_marks = array("q")
        self._raw_marks = array("q")

    def raw_offset(self, decoded_offset: int) -> int:
        """Return where the trace at `decoded_offset` stands in the undecoded input."""
        index = bisect_left(self._decoded_marks, decoded_offset)
        return self._raw_marks[min(index, len(self._raw_marks) - 1)]

    @property
    def last_trace(self) -> int:
        return self._raw_marks[-1]

    def chunks(self) -> Iterator[bytes]:
        size, decoded, closed = 1024, 0, False
        while not closed:
            raw = self._tape.read(self.stop, size)
            chunk, closed = self._decode(raw, decoded, last=len(raw) < size)
            decoded += len(chunk)
            size = min(size * 4, CHUNK_BYTES)
            yield chunk

    def _decode(self, raw: bytes, decoded: int, *, last: bool) -> tuple[bytes, bool]:
        # A token near the end of a piece may be cut, so it waits for the next piece.
        safe = len(raw) if last else len(raw) - LONGEST_ESCAPE
        text, done = bytearray(), 0
        for token in self._TOKEN.finditer(raw):
            if token.start() >= safe:
                break
            text += raw[done : token.start()]
            if token[0] in b'"\n':
                self.stop += token.start()
                return bytes(text), True
            if token[0] == NAME:
                self._decoded_marks.append(decoded + len(text))
                self._raw_marks.append(self.stop + token.start())
            text += unescape(token[0])
            done = token.end()
        self.stop += max(done, safe)
        return bytes(text + raw[done:safe]), last
