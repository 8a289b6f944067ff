"""Streams on files, sockets and iterators. The rules are in the classes that these call.

Each reads ahead of what it has yielded, so a source is for one call only.
"""

from __future__ import annotations

import codecs
from collections.abc import Iterator

from tailseal._support.fragments import to_the_end
from tailseal._support.sealing import not_text, text_of
from tailseal.stream._decoder import Decoder
from tailseal.stream._reader import Reader
from tailseal.stream._results import DEFAULT_LIMIT, StreamError, StreamReport
from tailseal.stream._writer import Chunks, Framer, as_they_come


def seal(pieces: Chunks) -> Iterator[bytes]:
    """Yield the frames of `pieces` as they come. If that raises, there is no last frame."""
    framer = Framer()
    for chunk in to_the_end(pieces, as_they_come(pieces)):
        yield from framer.add(chunk)
    yield framer.finish()


def seal_text(pieces: Chunks) -> Iterator[str]:
    """As `seal`, but each frame is a string."""
    return (text_of(frame) for frame in seal(pieces))


def unseal(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> Iterator[bytes]:
    """Yield a stream's data as it is proved, and raise StreamError if that was not all."""
    reader = Reader(limit=limit)
    for chunk in as_they_come(source):
        yield from reader.feed(chunk)
    reader.finish()


def unseal_text(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> Iterator[str]:
    """As `unseal`, but yield strings."""
    decoder = TextDecoder()
    for data in unseal(source, limit=limit):
        yield decoder.decode(data)
    decoder.decode(b"", final=True)


def verify(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> StreamReport:
    """Give a stream its verdict."""
    reader = Reader(limit=limit)
    try:
        for chunk in as_they_come(source):
            for _ in reader.feed(chunk):
                pass
        return reader.finish()
    except StreamError as error:
        return error.report


def envelopes(source: Chunks, *, limit: int = DEFAULT_LIMIT) -> Iterator[bytes]:
    """Yield the body of each plain envelope as it ends, or raise NotIntactError."""
    decoder = Decoder(limit=limit)
    for chunk in as_they_come(source):
        yield from decoder.feed(chunk)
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
