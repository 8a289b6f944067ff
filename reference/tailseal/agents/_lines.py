"""Reads the lines of a file that an agent may be writing at this very moment.

The file's size is fixed when it is opened, so whatever is appended later falls to the next read.
That alone is not enough, since an agent can also rewrite its file. A `Snapshot` therefore keeps a
checksum of what was read, and can tell afterwards whether those bytes are still there.

The file may be packed with zstd, or saved as UTF-16 or UTF-32. Lines always come out as UTF-8.
"""

from __future__ import annotations

import codecs
import io
import os
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from tailseal._support.text import wide_encoding
from tailseal.envelope import BOM, CHUNK_BYTES, TailsealError, spool

LINE_LIMIT = 64 << 20
_HELD_AT_ONCE = 4 << 20
_BLOCK = 1 << 18
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# A file's times are coarse, so they cannot vouch for one that was written this recently.
_FILE_TIME_TICK_NS = 50_000_000


class Oversized(bytes):
    """Stands for a line that is over the limit."""


class Snapshot(io.RawIOBase):
    """The bytes that the file had when it was opened. What is appended since is not seen."""

    def __init__(self, file: io.FileIO, path: Path) -> None:
        self.file, self._path = file, path
        self._facts = os.fstat(file.fileno())
        self._just_written = abs(time.time_ns() - self._facts.st_ctime_ns) < _FILE_TIME_TICK_NS
        self.size = self._facts.st_size
        self._position = self._checksum = 0
        self._shrank = False
        self.torn = False  # Set if compressed data stops in the middle.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)[: self.size - self._position]
        self.file.seek(self._position)
        count = self.file.readinto(view) or 0
        self._shrank |= bool(view) and not count
        self._position += count
        self._checksum = zlib.crc32(view[:count], self._checksum)
        return count

    def changed(self) -> bool:
        """Whether the path now holds other bytes where these were read."""
        try:
            with _open_regular(self._path) as again:
                if self._shrank:
                    return True
                looks_untouched = _version(os.fstat(again.fileno())) == _version(self._facts)
                if looks_untouched and not self._just_written:
                    return False
                checksum = 0
                for left in range(self._position, 0, -_BLOCK):
                    checksum = zlib.crc32(again.read(min(left, _BLOCK)), checksum)
                return checksum != self._checksum
        except OSError:
            return True


def _version(facts: os.stat_result) -> tuple[int, ...]:
    """Return the facts about a file that change whenever it is written."""
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _open_regular(path: Path) -> io.FileIO:
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(0, "it is not a regular file", str(path))
    return io.FileIO(path)


@contextmanager
def open_lines(path: Path) -> Iterator[tuple[Snapshot, Iterator[bytes]]]:
    """Open a transcript, and yield its snapshot and an iterator over its lines in UTF-8."""
    with ExitStack() as stack:
        file = stack.enter_context(_open_regular(path))
        snapshot = Snapshot(file, path)
        stream = io.BufferedReader(snapshot, _BLOCK)
        start = stream.peek(4)[:4]
        if start == _ZSTD_MAGIC or wide_encoding(start):
            plain = stack.enter_context(spool())
            is_packed = start == _ZSTD_MAGIC
            # `writelines` would hold all of them in memory.
            for chunk in _unpacked(stream, snapshot) if is_packed else _transcoded(stream, start):
                plain.write(chunk)
            size = plain.tell()
            plain.seek(0)
            yield snapshot, _lines(plain, plain, size, 0)
        else:
            skipped = len(stream.read(len(BOM))) if start.startswith(BOM) else 0
            yield snapshot, _lines(stream, file, snapshot.size, skipped)


def first_lines(path: Path, most: int) -> Iterator[bytes]:
    """Yield a few lines, or pieces of long ones, without reading or unpacking all of the file."""
    with _open_regular(path) as file:
        snapshot = Snapshot(file, path)
        is_packed = file.read(len(_ZSTD_MAGIC)) == _ZSTD_MAGIC
        stream: IO[bytes] = io.BufferedReader(snapshot)
        if is_packed:
            pieces, start = _unpacked(stream, snapshot), bytearray()
            while len(start) < CHUNK_BYTES and (piece := next(pieces, None)) is not None:
                start += piece
            stream = io.BytesIO(start)
        for _ in range(most):
            yield stream.readline(CHUNK_BYTES)


def _lines(stream: IO[bytes], ahead: IO[bytes], size: int, offset: int) -> Iterator[bytes]:
    """Yield each line. A long one is first measured through `ahead`, so one over the limit is never held."""
    while line := stream.readline(_HELD_AT_ONCE):
        offset += len(line)
        if len(line) == _HELD_AT_ONCE and not line.endswith(b"\n"):
            rest = _distance_to_line_end(ahead, offset, size)
            offset += rest
            if len(line) + rest <= LINE_LIMIT + 1:
                line += stream.read(rest)
            else:
                line = Oversized()
                for left in range(rest, 0, -CHUNK_BYTES):
                    stream.read(min(left, CHUNK_BYTES))
        yield line


def _distance_to_line_end(file: IO[bytes], offset: int, size: int) -> int:
    """Count the bytes from `offset` to the end of its line, without holding them."""
    stop = size
    file.seek(offset)
    for at in range(offset, size, CHUNK_BYTES):
        if found := file.read(min(CHUNK_BYTES, size - at)).find(b"\n") + 1:
            stop = at + found
            break
    file.seek(offset)
    return stop - offset


def _transcoded(stream: IO[bytes], start: bytes) -> Iterator[bytes]:
    """Convert UTF-16 or UTF-32 to UTF-8, a block at a time."""
    blocks = iter(lambda: stream.read(_BLOCK), b"")
    return (
        text.encode() for text in codecs.iterdecode(blocks, wide_encoding(start) or "", "replace")
    )


def _unpacked(stream: IO[bytes], snapshot: Snapshot) -> Iterator[bytes]:
    """Yield the decompressed data of a zstd file. Set `snapshot.torn` if it stops early."""
    try:
        import zstandard
    except ImportError:
        raise TailsealError(
            "it is compressed with zstd; install Tailseal with its [zstd] extra"
        ) from None
    frame, rest = None, b""
    # Small pieces, since each can unpack to thousands of times its size.
    while packed := rest or stream.read(512):
        frame = frame or zstandard.ZstdDecompressor().decompressobj()
        try:
            yield frame.decompress(packed)
        except zstandard.ZstdError:
            break
        rest = b""
        if frame.eof:  # Another frame may follow.
            rest = frame.unused_data
            frame = None
    snapshot.torn = frame is not None
