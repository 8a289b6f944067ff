"""Frames that arrive as separate messages."""

from __future__ import annotations

import re
from typing import NamedTuple

from tailseal._strings import bytes_received, text_of
from tailseal._support.errors import UsageError
from tailseal._support.headers import STREAM_ID_PATTERN
from tailseal._support.ranges import Range
from tailseal._support.text import escape
from tailseal.envelope import Bytes, NotIntactError, TailsealError, as_view, envelope_size, verify
from tailseal.stream._results import (
    DEFAULT_LIMIT,
    FrameError,
    LimitError,
    StreamError,
    StreamReport,
    too_large,
)
from tailseal.stream._sequence import Sequence


class Arrival(NamedTuple):
    """What one message led to: the data that it released, which can be none, or its fault."""

    data: bytes
    fault: TailsealError | None = None

    @property
    def text(self) -> str:
        return text_of(self.data)


class Receiver:
    """Takes a stream's frames as separate messages, in any order and with repeats.

    Give the `id` where another stream's frame could come first. `limit` is the most bytes for one
    frame, and for all the frames that wait for a missing one.
    """

    def __init__(self, id: str | None = None, *, limit: int = DEFAULT_LIMIT) -> None:
        if id is not None and not re.fullmatch(STREAM_ID_PATTERN.decode(), id):
            raise UsageError(f"'{escape(id[:80])}' is not a stream's id: that is 16 of 0-9 and a-f")
        self._sequence = Sequence(id.encode() if id else None, limit)
        self._limit = limit

    @property
    def id(self) -> str | None:
        """The id that was given, or else that of the first frame taken."""
        return self._sequence.id

    @property
    def is_whole(self) -> bool:
        """Whether all of the stream has been released."""
        return self._sequence.is_whole

    @property
    def missing(self) -> tuple[Range, ...]:
        """The numbers to ask for again, as in StreamReport."""
        return self.report().missing

    def receive(self, message: Bytes | str) -> Arrival:
        """Take one message. A fault is returned, not raised, since a resent frame can mend it."""
        if type(message) is not bytes:
            message = (
                bytes_received(message) if isinstance(message, str) else bytes(as_view(message))
            )
        report = verify(message)
        start, length = report.body_offset, report.received_bytes
        if not report or start is None:
            return Arrival(b"", NotIntactError(report))
        size = envelope_size(length)
        if size > self._limit:
            return Arrival(b"", too_large(self._limit))
        try:
            return Arrival(bytes(self._sequence.take(message[start : start + length], size)))
        except (FrameError, LimitError) as fault:
            return Arrival(b"", fault)

    def report(self) -> StreamReport:
        """Report on the messages so far."""
        return self._sequence.report()

    def finish(self) -> StreamReport:
        """As `report`, but raise StreamError unless the stream is whole."""
        if report := self.report():
            return report
        raise StreamError(report)
