"""Streams for asyncio. Each name does what its twin in `tailseal.stream` does.

A source is an asyncio.StreamReader, anything else with a `read` to await, or an iterable of
bytes or strings, async or not.
"""

from __future__ import annotations

import asyncio
import io
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Coroutine, Iterable
from inspect import isawaitable
from typing import Any, Protocol

from tailseal._support.sealing import text_of
from tailseal.envelope import CHUNK_BYTES
from tailseal.stream._decoder import Decoder
from tailseal.stream._forms import TextDecoder
from tailseal.stream._reader import Reader
from tailseal.stream._results import DEFAULT_LIMIT, StreamError, StreamReport
from tailseal.stream._writer import Chunk, Framer, Send, WriterBase, sender_for

__all__ = ["Writer", "envelopes", "seal", "seal_text", "unseal", "unseal_text", "verify"]


class _Readable(Protocol):
    def read(self, size: int, /) -> Awaitable[bytes]: ...


class _Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Chunks = _Readable | AsyncIterable[Chunk] | Iterable[Chunk] | Chunk


class Writer(WriterBase):
    """Writes a stream to an asyncio.StreamWriter or a binary file, or gives each frame to a function.

    In an `async with` block, the last frame is written only if the block ends with no exception and
    is not cancelled.
    """

    def __init__(self, sink: _Writable | Send) -> None:
        super().__init__()
        self._sink: Any = sender_for(sink) if isinstance(sink, io.IOBase) else sink
        if hasattr(sink, "sendall"):
            raise TypeError("for a socket, pass the writer of asyncio.open_connection(sock=...)")
        if not (hasattr(sink, "write") or callable(sink)):
            raise TypeError(f"a sink is a writer or a function, not {type(sink).__name__}")
        self._unsent: deque[bytes] = deque()
        self._turn = asyncio.Lock()

    def write(self, data: Chunk) -> Coroutine[Any, Any, None]:
        """Send the data; await the result. The data counts from the call on, so that no last frame can overtake it."""
        self._unsent += self._open_framer().add(data)
        return self._send_all()

    async def heartbeat(self) -> None:
        self._unsent.append(self._open_framer().heartbeat())
        await self._send_all()

    async def finish(self) -> None:
        """Send the last frame, which says that the stream is whole."""
        # The last frame is never left in the queue, where a later call could send it after a failure.
        last = self._last_frame()
        await self._send_all()
        await self._send(last)

    async def _send_all(self) -> None:
        async with self._turn:
            while self._unsent:
                await self._send(self._unsent.popleft())

    async def _send(self, frame: bytes) -> None:
        """Give one frame to the sink, and await whatever it returns."""
        if isawaitable(sending := getattr(self._sink, "write", self._sink)(frame)):
            await sending
        elif hasattr(self._sink, "drain"):
            await self._sink.drain()
        if hasattr(self._sink, "flush") and isawaitable(flushing := self._sink.flush()):
            await flushing

    async def __aenter__(self) -> Writer:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None and not self._has_ended:
            await self.finish()
        self.abort()


async def seal(pieces: Chunks) -> AsyncIterator[bytes]:
    """Yield the frames of a new stream that carries the pieces."""
    framer = Framer()
    async for chunk in _as_they_come(pieces):
        for frame in framer.add(chunk):
            yield frame
    yield framer.finish()


async def seal_text(pieces: Chunks) -> AsyncIterator[str]:
    async for frame in seal(pieces):
        yield text_of(frame)


async def unseal(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> AsyncIterator[bytes]:
    """Yield a stream's data as each frame is proved. Raise StreamError unless it ends intact."""
    reader = Reader(limit=limit)
    async for data in _fed(source, reader):
        yield data
    reader.finish()


async def unseal_text(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> AsyncIterator[str]:
    """Yield a stream's data as text, as `unseal` does with bytes."""
    decoder = TextDecoder()
    async for data in unseal(source, limit=limit):
        yield decoder.decode(data)
    decoder.decode(b"", final=True)


async def verify(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> StreamReport:
    """Read a stream to its end, and return its report."""
    reader = Reader(limit=limit)
    try:
        async for _ in _fed(source, reader):
            pass
        return reader.finish()
    except StreamError as error:
        return error.report


async def envelopes(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> AsyncIterator[bytes]:
    """Yield the bodies of plain envelopes that follow each other."""
    decoder = Decoder(limit=limit)
    async for body in _fed(source, decoder):
        yield body
    decoder.finish()


async def _fed(source: Chunks, taker: Reader | Decoder) -> AsyncIterator[bytes]:
    """Feed each chunk of the source to a reader, and yield what it gives back."""
    async for chunk in _as_they_come(source):
        for result in taker.feed(chunk):
            yield result


async def _as_they_come(source: Any) -> AsyncIterator[Chunk]:
    """Yield an asynchronous source's chunks, each as soon as it arrives."""
    if isinstance(source, io.IOBase) or hasattr(source, "sendall"):
        raise TypeError("reading this source would block the event loop: use tailseal.stream")
    # `read` goes first, since iterating a StreamReader waits for whole lines.
    if hasattr(source, "read"):
        while chunk := await source.read(CHUNK_BYTES):
            yield chunk
    elif hasattr(source, "__aiter__"):
        async for chunk in source:
            yield chunk
    else:
        for chunk in [source] if isinstance(source, Chunk) else source:
            yield chunk
