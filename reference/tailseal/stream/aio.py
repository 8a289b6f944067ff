"""Streams for asyncio. Each name does what its twin in `tailseal.stream` does.

A source is an asyncio.StreamReader, anything else with a `read` to await, or an async iterable of
bytes or strings.
"""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from inspect import isawaitable
from typing import Any, Protocol

from tailseal._strings import text_of
from tailseal.envelope import CHUNK_BYTES
from tailseal.stream._decoder import Decoder
from tailseal.stream._forms import Ending, Piece, TextDecoder
from tailseal.stream._framer import Framer
from tailseal.stream._reader import Reader
from tailseal.stream._results import DEFAULT_LIMIT, StreamError, StreamReport

__all__ = ["Writer", "envelopes", "seal", "seal_text", "unseal", "unseal_text", "verify"]


class _Readable(Protocol):
    def read(self, size: int, /) -> Awaitable[bytes]: ...


class _Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Pieces = _Readable | AsyncIterable[Piece]


class Writer(Ending):
    """Writes a stream to an asyncio.StreamWriter, or gives each frame to an async function.

    In an `async with` block, the last frame is written only if the block ends with no exception and
    is not cancelled.
    """

    def __init__(self, sink: _Writable | Callable[[bytes], object]) -> None:
        super().__init__()
        self._sink: Any = sink

    async def write(self, data: Piece) -> None:
        for frame in self._open_framer().add(data):
            await self._send(frame)

    async def heartbeat(self) -> None:
        await self._send(self._open_framer().heartbeat())

    async def finish(self) -> None:
        await self._send(self._last_frame())

    async def _send(self, frame: bytes) -> None:
        if isawaitable(sending := getattr(self._sink, "write", self._sink)(frame)):
            await sending
        elif hasattr(self._sink, "drain"):
            await self._sink.drain()

    async def __aenter__(self) -> Writer:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None and not self._has_ended:
            await self.finish()
        self.abort()


async def seal(pieces: Pieces) -> AsyncIterator[bytes]:
    framer = Framer()
    async for piece in _as_they_come(pieces):
        for frame in framer.add(piece):
            yield frame
    yield framer.finish()


async def seal_text(pieces: Pieces) -> AsyncIterator[str]:
    async for frame in seal(pieces):
        yield text_of(frame)


async def unseal(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> AsyncIterator[bytes]:
    reader = Reader(limit=limit)
    async for data in _fed(source, reader):
        yield data
    reader.finish()


async def unseal_text(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> AsyncIterator[str]:
    decoder = TextDecoder()
    async for data in unseal(source, limit=limit):
        yield decoder.decode(data)
    decoder.decode(b"", final=True)


async def verify(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> StreamReport:
    reader = Reader(limit=limit)
    try:
        async for _ in _fed(source, reader):
            pass
        return reader.finish()
    except StreamError as error:
        return error.report


async def envelopes(source: Pieces, *, limit: int = DEFAULT_LIMIT) -> AsyncIterator[bytes]:
    decoder = Decoder(limit=limit)
    async for body in _fed(source, decoder):
        yield body
    decoder.finish()


async def _fed(source: Pieces, taker: Reader | Decoder) -> AsyncIterator[bytes]:
    async for piece in _as_they_come(source):
        for result in taker.feed(piece):
            yield result


async def _as_they_come(source: Any) -> AsyncIterator[Piece]:
    # `read` goes first, since iterating a StreamReader waits for whole lines.
    if hasattr(source, "read"):
        while chunk := await source.read(CHUNK_BYTES):
            yield chunk
    else:
        async for piece in source:
            yield piece
