"""Streams on files, sockets and iterators. The rules are in the classes that these call."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from tailseal._strings import not_text, text_of
from tailseal._support.errors import UsageError
from tailseal.envelope import Bytes, Sink, Source, read_chunks, refuse_text, write_all
from tailseal.stream._decoder import Decoder
from tailseal.stream._framer import Framer
from tailseal.stream._reader import Reader
from tailseal.stream._results import DEFAULT_LIMIT, StreamError, StreamReport

Piece = Bytes | str
Pieces = Source | Iterable[Piece] | Piece  # A binary file or a socket, an iterable, or all at once.


class Ending:
    """What both kinds of writer know: their framer, and whether they have ended."""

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


class Writer(Ending):
    """Writes a stream to a binary file or a socket, or gives each frame to a function.

    In a `with` block, the last frame is written only if the block ends with no exception.
    """

    def __init__(self, sink: Sink | Callable[[bytes], object]) -> None:
        super().__init__()
        self._send = _sender(sink)

    def write(self, data: Piece) -> None:
        for frame in self._open_framer().add(data):
            self._send(frame)

    def heartbeat(self) -> None:
        """Write a frame with no data, to keep a quiet connection open."""
        self._send(self._open_framer().heartbeat())

    def finish(self) -> None:
        """Write the last frame. The sink stays open."""
        self._send(self._last_frame())

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None and not self._has_ended:
            self.finish()
        self.abort()


def seal(pieces: Pieces) -> Iterator[bytes]:
    """Yield the frames of `pieces` as they come. If that raises, there is no last frame."""
    framer = Framer()
    for piece in _as_they_come(pieces):
        yield from framer.add(piece)
    yield framer.finish()


def seal_text(pieces: Pieces) -> Iterator[str]:
    """As `seal`, but each frame is a string."""
    return (text_of(frame) for frame in seal(pieces))


def unseal(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> Iterator[bytes]:
    """Yield a stream's data as it is proved, and raise StreamError if that was not all."""
    reader = Reader(limit=limit)
    for piece in _as_they_come(source):
        yield from reader.feed(piece)
    reader.finish()


def unseal_text(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> Iterator[str]:
    """As `unseal`, but yield strings."""
    decoder = TextDecoder()
    for data in unseal(source, limit=limit):
        yield decoder.decode(data)
    decoder.decode(b"", final=True)


def verify(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> StreamReport:
    """Give a stream its verdict."""
    reader = Reader(limit=limit)
    try:
        for piece in _as_they_come(source):
            for _ in reader.feed(piece):
                pass
        return reader.finish()
    except StreamError as error:
        return error.report


def envelopes(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> Iterator[bytes]:
    """Yield the body of each plain envelope as it ends, or raise NotIntactError."""
    decoder = Decoder(limit=limit)
    for piece in _as_they_come(source):
        yield from decoder.feed(piece)
    decoder.finish()


class TextDecoder:
    """Another writer than ours may have cut a character in two, so each piece is not decoded alone."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def decode(self, data: bytes, *, final: bool = False) -> str:
        try:
            return self._decoder.decode(data, final)
        except UnicodeDecodeError as error:
            raise not_text(error) from None


def _sender(sink: Any) -> Callable[[bytes], object]:
    if hasattr(sink, "sendall"):
        return sink.sendall  # type: ignore[no-any-return]
    if hasattr(sink, "drain"):
        raise TypeError("this sink is asynchronous: use tailseal.stream.aio.Writer")
    if not hasattr(sink, "write"):
        return _checked_function(sink)
    refuse_text(sink)

    def write_and_flush(frame: bytes) -> None:
        write_all(sink, frame)
        if hasattr(sink, "flush"):
            sink.flush()

    return write_and_flush


def _checked_function(send: Any) -> Callable[[bytes], object]:
    if not callable(send):
        raise TypeError(
            f"a sink is a binary file, a socket or a function, not {type(send).__name__}"
        )

    def call(frame: bytes) -> None:
        # A coroutine that nobody awaits sends nothing, and the writer would not know.
        if hasattr(result := send(frame), "__await__"):
            getattr(result, "close", bool)()
            raise TypeError("this function is asynchronous: use tailseal.stream.aio.Writer")

    return call


def _as_they_come(source: Any) -> Iterable[Piece]:
    if isinstance(source, Piece):
        return [source]
    if hasattr(source, "recv"):
        return read_chunks(_reading_by(source.recv, source))
    if hasattr(source, "read1"):
        # A buffered file's `read` waits until it has all that was asked for. Its `read1` does not,
        # but gives no bytes both at the end and for "no data yet", which `read` tells apart.
        return read_chunks(_reading_by(lambda size: source.read1(size) or source.read(1), source))
    return read_chunks(source) if hasattr(source, "read") else source


def _reading_by(read: Callable[[int], bytes | None], source: Any) -> Source:
    return SimpleNamespace(read=read, fileno=getattr(source, "fileno", None))
