"""A scan's input, made readable at any offset: a file, a copy of a pipe, a gzip file, or a JSON string."""

from __future__ import annotations

import io
import os
import re
import tempfile
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Protocol

from tailseal.damage._undos.strings import ESCAPE, LONGEST_ESCAPE, unescape
from tailseal.envelope import (
    CHUNK_BYTES,
    NAME,
    Source,
    TailsealError,
    copy_span,
    read_chunks,
    spool,
)


class Tape(Protocol):
    """Input that can be read at any offset, whether it is a file or a pipe."""

    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes, or fewer only at the end of the input."""

    def forget(self, offset: int) -> None:
        """Learn that nothing before `offset` will be read again."""


class FileTape:
    """A tape over a file that can seek."""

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
        """Yield the decoded text, up to the closing quote."""
        size, decoded, closed = 1024, 0, False
        while not closed:
            raw = self._tape.read(self.stop, size)
            chunk, closed = self._decode(raw, decoded, last=len(raw) < size)
            decoded += len(chunk)
            size = min(size * 4, CHUNK_BYTES)
            yield chunk

    def _decode(self, raw: bytes, decoded: int, *, last: bool) -> tuple[bytes, bool]:
        """Decode one piece, and say whether the string ends in it."""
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


_GZIP = b"\x1f\x8b\x08"
_PACKED = {
    "gzip": re.escape(_GZIP),
    "xz": rb"\xfd7zXZ\0",
    "lzma": rb"\x5d\0\0...\xff{7}",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "lz4": rb"\x04\x22\x4d\x18",
    "lzip": rb"LZIP\x01",
    "lzop": rb"\x89LZO\0",
    "compress": rb"\x1f\x9d",
    "snappy": rb"\xff\x06\0\0sNaPpY",
    "zip": rb"PK\x03\x04",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "rar": rb"Rar!\x1a\x07",
}


def compression_of(head: bytes) -> str | None:
    """Return the name of the compressed format that starts with these bytes, if one does."""
    return next((name for name, start in _PACKED.items() if re.match(start, head, re.DOTALL)), None)


class Text:
    """The bytes to scan. `error` is set once a gzip file has turned out to be cut or damaged."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._start = file.tell()
        self._raw = FileTape(file)
        self._is_gzip = self._raw.read(0, len(_GZIP)) == _GZIP
        self.error: TailsealError | None = None
        if name := compression_of(next(self.chunks(), b"")):
            raise TailsealError(
                f"it was not read, since it is compressed with {name}; unpack it first"
            )

    @contextmanager
    def tape(self) -> Iterator[Tape]:
        with closing(StreamTape(self.chunks())) as unpacked:
            yield unpacked if self._is_gzip else self._raw

    def chunks(self) -> Iterator[bytes]:
        """Yield the text from its start."""
        if self._is_gzip:
            yield from self._unpacked()
            return
        offset = 0
        while chunk := self._raw.read(offset, CHUNK_BYTES):
            yield chunk
            offset += len(chunk)

    def _unpacked(self) -> Iterator[bytes]:
        """Yield the decompressed bytes of a gzip file. If it is damaged, stop there and set `error`."""
        import gzip
        import zlib

        self._file.seek(self._start)
        try:
            with gzip.GzipFile(fileobj=self._file, mode="rb") as file:
                while chunk := file.read1(CHUNK_BYTES):
                    yield chunk
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            self.error = TailsealError(
                f"it was not read to its end, since its gzip data is cut or damaged ({error})"
            )


@contextmanager
def text_of(source: Source) -> Iterator[Text]:
    """Yield the text of `source`. Anything but a file is first copied to a temporary one."""
    with ExitStack() as stack:
        if isinstance(source, (io.BytesIO, tempfile.SpooledTemporaryFile)) or (
            isinstance(source, (io.FileIO, io.BufferedReader)) and _is_plain_file(source)
        ):
            yield Text(source)
            return
        copy = stack.enter_context(tempfile.SpooledTemporaryFile(CHUNK_BYTES))
        for chunk in read_chunks(source):
            copy.write(chunk)
        copy.seek(0)
        yield Text(copy)


def _is_plain_file(file: IO[bytes]) -> bool:
    return file.seekable() and os.fstat(file.fileno()).st_size > 0
