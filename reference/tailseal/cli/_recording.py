"""Get the input back after a failed verdict, at no cost to an intact file."""

from __future__ import annotations

import os
import stat

from tailseal._support.reading import SEARCH_LIMIT
from tailseal.envelope import Reader, Report, read_chunks, spool, verify

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, BinaryIO


class Recording:
    """A source that can be read again: a file by seeking, and a pipe from a bounded copy."""

    def __init__(self, source: BinaryIO) -> None:
        self._source = source
        self._start = 0
        self._copy: IO[bytes] | None = None
        self._is_file = stat.S_ISREG(os.fstat(source.fileno()).st_mode)
        if self._is_file:
            self._start = source.tell()
        else:
            self._copy = spool()

    def fileno(self) -> int:
        return self._source.fileno()

    def read(self, size: int) -> bytes | None:
        chunk = self._source.read(size)
        if chunk and self._copy:
            self._keep(self._copy, chunk)
        return chunk

    def _keep(self, copy: IO[bytes], chunk: bytes) -> None:
        """Add a chunk to the copy, or give the copy up if it is too large to diagnose."""
        try:
            if copy.tell() + len(chunk) <= SEARCH_LIMIT and not self._declares_too_much(chunk):
                copy.write(chunk)
                return
        except OSError:
            pass  # A full disk costs the diagnosis, never the verdict.
        self.close()

    def _declares_too_much(self, chunk: bytes) -> bool:
        """Say whether the input's first chunk declares a body that is too large to diagnose."""
        if self._copy is None or self._copy.tell() or len(chunk) < 4096:
            return False
        reader = Reader()
        reader.feed(chunk[:4096])
        return (reader.finish().declared_bytes or 0) > SEARCH_LIMIT

    def replay(self, report: Report) -> bytes | None:
        """Return the input that gave `report`, or None if it is too large or has changed since."""
        if self._is_file:
            if os.fstat(self.fileno()).st_size - self._start > SEARCH_LIMIT:
                return None
            self._source.seek(self._start)
            data = b"".join(read_chunks(self._source))
            return data if verify(data) == report else None
        for _ in read_chunks(self):  # The reader may have stopped early.
            if not self._copy:
                break
        if not self._copy:
            return None
        self._copy.seek(0)
        return self._copy.read()

    def close(self) -> None:
        copy, self._copy = self._copy, None
        try:
            if copy:
                copy.close()
        except OSError:
            pass
