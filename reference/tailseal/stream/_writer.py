"""Writes a stream: `Framer` turns data into frames, and `Writer` sends them to a file, a socket or a function."""

from __future__ import annotations

import codecs
import io
import os
import threading
from collections.abc import Callable, Coroutine, Iterable
from types import SimpleNamespace
from typing import Any

from tailseal._support.errors import UsageError
from tailseal._support.fragments import FragmentWatch
from tailseal._support.numbering import FRAME_FORMAT, LAST
from tailseal._support.sealing import bytes_to_send
from tailseal.envelope import (
    Bytes,
    Sink,
    Source,
    as_view,
    read_chunks,
    refuse_text,
    seal,
    wait_until_ready,
    write_all,
)

Chunk = Bytes | str
Chunks = Source | Iterable[Chunk] | Chunk  # A binary file or a socket, an iterable, or all at once.


def as_they_come(source: Any) -> Iterable[Chunk]:
    """Return a source's chunks, each as soon as it arrives. The source is data, a socket, a file or an iterable."""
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


_MOST_DATA = 1 << 20
_LONGEST_CHARACTER = 4
_CONTINUATION = range(0x80, 0xC0)


class Framer:
    """Makes the frames of one new stream, with no I/O and for one thread. Send each frame that it returns."""

    def __init__(self) -> None:
        self.id = os.urandom(8).hex()
        self._number = 0
        self._held_back = b""
        self._is_finished = False
        self._watch = FragmentWatch()

    def add(self, data: Bytes | str) -> list[bytes]:
        """Return the frames for the next data: one, unless it is empty or over 1 MiB.

        If bytes end inside a UTF-8 character, the start of that waits for the next call.
        """
        self._require_open()
        view = as_view(bytes_to_send(data) if isinstance(data, str) else data)
        self._watch.feed(view)
        if self._held_back:
            view = memoryview(self._held_back + view)
        frames = []
        while ready := _whole_characters(view[:_MOST_DATA]):
            frames.append(self._frame(view[:ready]))
            view = view[ready:]
        self._held_back = bytes(view)
        return frames

    def heartbeat(self) -> bytes:
        """Return a frame with no data, to keep a quiet connection open."""
        self._require_open()
        return self._frame(b"")

    def finish(self) -> bytes:
        """Return the last frame. Call this only when the producer has finished well."""
        self._require_open()
        self._watch.finish()
        self._is_finished = True
        return self._frame(self._held_back, LAST)

    def _frame(self, data: bytes | memoryview, mark: bytes = b"") -> bytes:
        self._number += 1
        return seal(FRAME_FORMAT % (self.id.encode(), b"%d" % self._number, mark) + data)

    def _require_open(self) -> None:
        if self._is_finished:
            raise UsageError(f"stream {self.id} has its last frame, so nothing can be added to it")


def _whole_characters(view: memoryview) -> int:
    """Return how much of `view` can be sent: all, but for the start of a character at its end."""
    for size in range(1, min(_LONGEST_CHARACTER, len(view) + 1)):
        if view[-size] not in _CONTINUATION:
            # Python's decoder also waits for the rest of a surrogate, which is no character.
            is_surrogate = b"\xed\xa0" <= bytes(view[-size:]) < b"\xee"
            is_cut = _text_bytes(view[-size:]) == 0 and not is_surrogate
            # Binary data can end as a cut character does, and must not wait for more.
            return len(view) - size if is_cut and _text_bytes(view) is not None else len(view)
    return len(view)


def _text_bytes(view: memoryview) -> int | None:
    """Return how many bytes are whole characters, or None if no more bytes could make it UTF-8."""
    try:
        return codecs.utf_8_decode(view, "strict", False)[1]
    except UnicodeDecodeError:
        return None


Send = Callable[[bytes], object]


class WriterBase:
    """What this writer and the one for asyncio share: their framer, and whether they have ended."""

    def __init__(self) -> None:
        self._framer = Framer()
        self._has_ended = False
        self.id = self._framer.id

    def abort(self) -> None:
        """End with no last frame, so that the reader says `truncated`."""
        self._has_ended = True

    def _open_framer(self) -> Framer:
        if self._has_ended:
            raise UsageError(f"stream {self.id} has ended, so nothing can be added to it")
        return self._framer

    def _last_frame(self) -> bytes:
        frame = self._open_framer().finish()
        self._has_ended = True
        return frame


class Writer(WriterBase):
    """Writes a stream to a binary file or a socket, or gives each frame to a function.

    In a `with` block, the last frame is written only if the block ends with no exception. Several
    threads can use one writer, as when one of them sends the heartbeats.
    """

    def __init__(self, sink: Sink | Send) -> None:
        super().__init__()
        self._send = sender_for(sink)
        self._turn = threading.RLock()

    def write(self, data: Chunk) -> None:
        """Send the data now, in one frame or more."""
        with self._turn:
            for frame in self._open_framer().add(data):
                self._send(frame)

    def heartbeat(self) -> None:
        """Write a frame with no data, to keep a quiet connection open."""
        with self._turn:
            self._send(self._open_framer().heartbeat())

    def finish(self) -> None:
        """Write the last frame. The sink stays open."""
        with self._turn:
            self._send(self._last_frame())

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None and not self._has_ended:
            self.finish()
        self.abort()


def sender_for(sink: Any) -> Send:
    """Return a function that has handed on all of a frame when it returns."""
    owner = getattr(sink, "__self__", None)
    if (isinstance(owner, io.IOBase) or _is_socket(owner)) and sink.__name__ in ("write", "send"):
        sink = owner  # Either method can take only some of what it is given.
    if _is_socket(sink):
        in_pieces = SimpleNamespace(write=sink.send, fileno=sink.fileno)
        return lambda frame: write_all(in_pieces, frame)
    if hasattr(sink, "drain"):
        raise TypeError("this sink is asynchronous: use tailseal.stream.aio.Writer")
    if hasattr(sink, "write"):
        refuse_text(sink)
        return lambda frame: _write_and_flush(sink, frame)
    if not callable(sink):
        raise TypeError(
            f"a sink is a binary file, a socket or a function, not {type(sink).__name__}"
        )
    return lambda frame: _refuse_awaitable(sink(frame))


def _is_socket(sink: object) -> bool:
    return hasattr(sink, "sendall")


def _write_and_flush(file: Any, frame: bytes) -> None:
    """Write a frame and flush it, waiting if the file is non-blocking."""
    write_all(file, frame)
    while hasattr(file, "flush"):
        try:
            file.flush()
            return
        except BlockingIOError:
            wait_until_ready(file, writing=True)


def _refuse_awaitable(result: object) -> None:
    """Raise TypeError if a sink turned out to be asynchronous.

    A coroutine that nobody awaits sends nothing, and the writer would not know.
    """
    if isinstance(result, Coroutine):
        result.close()  # Or Python would warn of it as well.
    if hasattr(result, "__await__"):
        raise TypeError("this function is asynchronous: use tailseal.stream.aio.Writer")
