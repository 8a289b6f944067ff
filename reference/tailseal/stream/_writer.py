"""Write a stream to a file, a socket or a function."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Coroutine
from types import SimpleNamespace
from typing import Any

from tailseal._support.errors import UsageError
from tailseal.envelope import Sink, refuse_text, wait_until_ready, write_all
from tailseal.stream._framer import Framer
from tailseal.stream._sources import Chunk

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
    write_all(file, frame)
    while hasattr(file, "flush"):
        try:
            file.flush()
            return
        except BlockingIOError:
            wait_until_ready(file, writing=True)


def _refuse_awaitable(result: object) -> None:
    """A coroutine that nobody awaits sends nothing, and the writer would not know."""
    if isinstance(result, Coroutine):
        result.close()  # Or Python would warn of it as well.
    if hasattr(result, "__await__"):
        raise TypeError("this function is asynchronous: use tailseal.stream.aio.Writer")
