"""Reads a stream: `Reader` for frames that follow each other in a pipe or a file, `Receiver` for separate messages."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from tailseal._support.errors import UsageError
from tailseal._support.numbering import STREAM_ID_PATTERN, Range
from tailseal._support.sealing import bytes_received, text_of
from tailseal._support.text import escape
from tailseal.envelope import (
    Bytes,
    NotIntactError,
    Report,
    TailsealError,
    Verdict,
    as_view,
    envelope_size,
    verify,
)
from tailseal.stream._decoder import Envelopes, then_raise
from tailseal.stream._results import (
    DEFAULT_LIMIT,
    FrameError,
    LimitError,
    StreamError,
    StreamReport,
    too_large,
)
from tailseal.stream.sequence import Sequence


class Reader:
    """Reads a stream that arrives in pieces of any size, with no I/O.

    `limit` is the most bytes for one frame, and for all the frames that wait for a missing one.
    """

    def __init__(self, *, limit: int = DEFAULT_LIMIT) -> None:
        self._envelopes = Envelopes(limit)
        self._sequence = Sequence(None, limit)
        self._unread: deque[bytes] = deque()
        self._error: TailsealError | None = None

    @property
    def is_whole(self) -> bool:
        """Whether the last frame and all before it have come, with no fault so far."""
        return self._sequence.is_whole and not self._error

    def feed(self, data: Bytes | str) -> Iterator[bytes]:
        """Take the next piece of the input, and yield the data that it releases.

        After that data, damage raises StreamError, and passing the limit LimitError. So does every
        later call.
        """
        if not self._error:
            try:
                self._read(data)
            except LimitError as error:
                self._error = error
            except FrameError as error:
                self._error = self._stopped(Verdict.ALTERED, error.cause, str(error))
        return then_raise(self._unread, self._error)

    def finish(self) -> StreamReport:
        """Say that the input has ended. Returns the report if intact, or raises StreamError."""
        if self._error:
            raise self._error
        if (unfinished := self._envelopes.unfinished()) is not None:
            raise self._not_intact(unfinished)
        if report := self._sequence.report():
            return report
        raise StreamError(report)

    def _read(self, data: Bytes | str) -> None:
        """Take in a piece, keep the data that it proves, and raise StreamError at certain damage."""
        for body in self._envelopes.feed(data):
            if proved := self._sequence.take(body, envelope_size(len(body))):
                self._unread.append(bytes(proved))
        damaged = self._envelopes.damaged
        # STREAM-FIRST: only the rest of the input can tell plain text from a lost head.
        if damaged and (damaged.is_certain or self._sequence.id):
            self._error = self._not_intact(damaged.report)

    def _not_intact(self, report: Report) -> StreamError:
        """Make the error for an envelope that is cut or damaged."""
        if report.verdict is not Verdict.TRUNCATED:
            verdict = Verdict.ALTERED if self._sequence.id else report.verdict
            why = self._envelopes.visible_cause or report
            return self._stopped(verdict, "damaged", f"there is no intact envelope ({why})")
        if self._sequence.is_whole:
            return self._stopped(Verdict.ALTERED, "damaged", "a cut envelope follows the stream")
        return self._stopped(Verdict.TRUNCATED, "cut", f"the envelope is cut off ({report})")

    def _stopped(self, verdict: Verdict, cause: str, problem: str) -> StreamError:
        """Make the error that says where the stream stopped, and why."""
        placed = f"at byte {self._envelopes.offset:,}, {problem}"
        report = self._sequence.report()
        return StreamError(report._replace(verdict=verdict, cause=cause, problem=placed))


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
