"""Looks at the start of an input: whether it is a part or a frame, and where its first envelope ends."""

from __future__ import annotations

import re

from tailseal.envelope import (
    BEGIN_PATTERN,
    BEGIN_WORDS,
    BOM,
    CHUNK_BYTES,
    NAME,
    Bytes,
    Reader,
    Report,
    Source,
    Verdict,
    as_view,
    envelope_size,
    read_chunks,
    skip_pad,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

KEPT_BYTES = 512  # More than a begin line and any header.
HEADER_START = NAME + b"-"
_BEGIN = re.compile(BEGIN_PATTERN)


def head_of(data: Bytes) -> bytes:
    """Return the first bytes of `data` that are not its BOM or padding."""
    view = as_view(data)
    return bytes(skip_pad(view[len(BOM) :] if view[: len(BOM)] == BOM else view)[:KEPT_BYTES])


def start_of_body(data: Bytes) -> bytes:
    """Return the first bytes of the body that `data` opens with. Nothing here proves them."""
    head = head_of(data)
    begin = _BEGIN.match(head)
    return head[begin.end() :][: int(begin[1])] if begin else b""


def may_be_piece(data: Bytes) -> bool:
    """Whether the first body starts as a header does. Few do, so callers can skip slow imports."""
    return start_of_body(data).startswith(HEADER_START)


class Peeked:
    """A source whose `head` was read ahead, and is then read again.

    `lead` counts the BOM and the padding before the head. Those come again as so many spaces, which a
    reader treats alike, so that any amount of padding needs no memory. What is read is also written to
    `copy`, if that is set.
    """

    def __init__(self, source: Source) -> None:
        self._rest = read_chunks(source)
        self.copy: IO[bytes] | None = None
        self.lead, start = 0, b""
        for chunk in self._rest:
            start += chunk
            if not self.lead and BOM.startswith(start) and start != BOM:
                continue
            unmarked = start if self.lead else start.removeprefix(BOM)
            skipped = len(start) - len(skip_pad(memoryview(unmarked)))
            self.lead, start = self.lead + skipped, start[skipped:]
            if len(start) >= KEPT_BYTES or not BEGIN_WORDS.startswith(start[: len(BEGIN_WORDS)]):
                break
        is_second_bom = self.lead and start.startswith(BOM)
        self.head = b"" if is_second_bom else start[:KEPT_BYTES]
        self._chunks = self._again(start)

    def chunks(self) -> Iterator[bytes]:
        return self._chunks

    def read(self, size: int) -> bytes:
        """Return the next chunk, whatever `size` is."""
        chunk = next(self._chunks, b"")
        if self.copy:
            self.copy.write(chunk)
        return chunk

    def _again(self, start: bytes) -> Iterator[bytes]:
        """Yield the input from its start, including what was looked at."""
        for left in range(self.lead, 0, -CHUNK_BYTES):
            yield b" " * min(left, CHUNK_BYTES)
        if start:
            yield start
        yield from self._rest


# More than any begin line and less than any envelope, so taking this many never passes the end.
_ENOUGH_FOR_BEGIN = 64


class OneEnvelope:
    """Takes the bytes of one envelope, from its first letter to its last digest digit.

    `report` says `truncated` while more is wanted.
    """

    def __init__(self) -> None:
        self._reader = Reader()
        self._reader.feed(b" ")  # After padding, a reader accepts no BOM.
        self._size = _ENOUGH_FOR_BEGIN
        self.arrived = 0

    @property
    def report(self) -> Report:
        found = self._reader.finish()
        if found.body_offset is not None:
            found.body_offset -= 1  # The padding was ours.
        return found

    @property
    def is_certain(self) -> bool:
        return self._reader.done

    def take(self, view: memoryview) -> int:
        """Take as much of `view` as belongs to the envelope, and return how much that was."""
        start = self.arrived
        while (found := self._reader.finish()).verdict is Verdict.TRUNCATED:
            if found.declared_bytes is not None:
                self._size = envelope_size(found.declared_bytes)
            piece = view[self.arrived - start : self._size - start]
            if not piece:
                break
            self._reader.feed(piece)
            self.arrived += len(piece)
        return self.arrived - start

    def read_on(self, view: memoryview) -> None:
        """Take the input after a damaged envelope.

        After damage, what follows still decides between `unsealed` and `altered`.
        """
        self._reader.feed(view)
