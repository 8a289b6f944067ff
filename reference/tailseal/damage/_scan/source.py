"""A scan's input, made ready to be read more than once: a file, a copy of a pipe, or a gzip file."""

from __future__ import annotations

import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import IO

from tailseal.damage._scan.tape import FileTape, StreamTape, Tape
from tailseal.envelope import CHUNK_BYTES, Source, TailsealError, read_chunks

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
