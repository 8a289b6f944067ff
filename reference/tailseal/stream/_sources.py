"""What the thin forms read from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any

from tailseal.envelope import Bytes, Source, read_chunks

Chunk = Bytes | str
Chunks = Source | Iterable[Chunk] | Chunk  # A binary file or a socket, an iterable, or all at once.


def as_they_come(source: Any) -> Iterable[Chunk]:
    if isinstance(source, Chunk):
        return [source]
    if hasattr(source, "__aiter__") and not hasattr(source, "__iter__"):
        raise TypeError("this source is asynchronous: use tailseal.stream.aio")
    if hasattr(source, "recv"):
        return read_chunks(_reading_by(source.recv, source))
    if hasattr(source, "read1"):
        # A buffered file's `read` waits until it has all that was asked for. Its `read1` does not,
        # but gives no bytes both at the end and for "no data yet", which `read` tells apart.
        return read_chunks(_reading_by(lambda size: source.read1(size) or source.read(1), source))
    return read_chunks(source) if hasattr(source, "read") else source


def _reading_by(read: Callable[[int], bytes | None], source: Any) -> Source:
    return SimpleNamespace(read=read, fileno=getattr(source, "fileno", None))
