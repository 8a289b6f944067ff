"""Envelopes that follow each other on one connection.

The begin line says where an envelope ends, so each is handed on at its last digest digit, with no
wait for the next. One that lies wholly inside a piece of input is checked in place. Any other is
gathered as it arrives, while an ordinary reader judges it.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from hashlib import sha256

from tailseal._support.head import OneEnvelope
from tailseal._support.sealing import bytes_received
from tailseal._support.text import wide_encoding
from tailseal.envelope import (
    BEGIN_PATTERN,
    BEGIN_WORDS,
    BOM,
    END_FORMAT,
    LENGTH_PATTERN,
    Bytes,
    NotIntactError,
    Report,
    TailsealError,
    Verdict,
    as_view,
    envelope_size,
    skip_pad,
)
from tailseal.stream._results import DEFAULT_LIMIT, LimitError, checked_limit, too_large
from tailseal.stream.sequence import Gathered

_BEGIN = re.compile(BEGIN_PATTERN)
_BEGIN_WITH_CR = re.compile(BEGIN_WORDS + LENGTH_PATTERN + rb"\n?\r")


class Envelopes:
    """Finds the intact envelopes, until one is not. `offset` is where the latest one starts."""

    def __init__(self, limit: int) -> None:
        self._limit = checked_limit(limit)
        self._is_at_start = True
        self._partial_bom = b""
        self._fed = 0
        self._gathered = Gathered()
        self._current: OneEnvelope | None = None
        self.damaged: OneEnvelope | None = None
        self.visible_cause: str | None = None
        self.offset = 0

    def feed(self, data: Bytes | str) -> Iterator[memoryview | Gathered]:
        """Yield the body of each envelope that `data` completes. Raises LimitError."""
        view = as_view(bytes_received(data) if isinstance(data, str) else data)
        self._fed += len(view)
        if self._is_at_start:
            view = self._skip_bom(view)
        while len(view) and not self.damaged:
            if not self._current:
                view = skip_pad(view)
                if not len(view):
                    break
                self.offset = self._fed - len(view)
            body, taken = self._in_place(view) or self._gather(view)
            view = view[taken:]
            if body is not None:
                yield body
        if self.damaged:
            self.damaged.read_on(view)

    def unfinished(self) -> Report | None:
        """Return the report on the envelope that the input would end in, if it ended here."""
        if self._partial_bom:
            return Report(Verdict.TRUNCATED, None, 0, None)
        return self._current.report if self._current else None

    def _skip_bom(self, view: memoryview) -> memoryview:
        """Drop a byte order mark at the start, also one that arrives in pieces."""
        start = self._partial_bom
        head = start + view[: len(BOM) - len(start)]
        if head != BOM and BOM.startswith(head):
            self._partial_bom = head
            return view[:0]
        self._is_at_start, self._partial_bom = False, b""
        if head == BOM:
            return view[len(BOM) - len(start) :]
        return memoryview(start + view) if start else view

    def _in_place(self, view: memoryview) -> tuple[memoryview, int] | None:
        """Verify an envelope that lies whole in this piece, without a copy. Return its body and size."""
        if self._current or not (begin := _BEGIN.match(view)):
            return None
        length = int(begin[1])
        size, stop = envelope_size(length), begin.end() + length
        if size > len(view) or size > self._limit:
            return None
        body = view[begin.end() : stop]
        is_usual = view[stop:size] == END_FORMAT % (begin[1], sha256(body).hexdigest().encode())
        return (body, size) if is_usual else None

    def _gather(self, view: memoryview) -> tuple[Gathered | None, int]:
        """Add a piece to the unfinished envelope. Return its body once it is intact, and the bytes taken."""
        current = self._current = self._current or OneEnvelope()
        if current.arrived >= self._limit:
            raise too_large(self._limit)
        taken = current.take(view[: self._limit - current.arrived])
        self._gathered.add(view[:taken])
        report = current.report
        if report.verdict is Verdict.TRUNCATED:
            return None, taken
        gathered, self._gathered = self._gathered, Gathered()
        if report.verdict is not Verdict.INTACT:
            self.damaged, self.visible_cause = current, _visible_cause(gathered[:64])
            return None, taken
        self._current = None
        gathered.keep_only(report.body_offset or 0, report.received_bytes)
        return gathered, taken


def _visible_cause(start: bytes) -> str | None:
    """Name the two changes that spoil every frame, so that a resend would not help."""
    if _BEGIN_WITH_CR.match(start):
        return "its line ends were rewritten"
    encoding = wide_encoding(start)
    return encoding and f"it was saved as {encoding.upper()}"


class Decoder:
    """Gives the bodies of plain envelopes that follow each other, with no I/O.

    It cannot see that a whole envelope is missing: that takes a stream. `limit` is the most bytes
    for one envelope.
    """

    def __init__(self, *, limit: int = DEFAULT_LIMIT) -> None:
        self._envelopes = Envelopes(limit)
        self._unread: deque[bytes] = deque()
        self._error: TailsealError | None = None

    def feed(self, data: Bytes | str) -> Iterator[bytes]:
        """Take the next piece of the input, and yield the body of each envelope that it completes.

        After the bodies that came before it, damage raises NotIntactError, and an envelope past the
        limit LimitError. So does every later call: what follows damage could be a quotation.
        """
        try:
            for body in () if self._error else self._envelopes.feed(data):
                self._unread.append(bytes(body[:]))
        except LimitError as error:
            self._error = error
        if self._envelopes.damaged and not self._error:
            self._error = NotIntactError(self._envelopes.damaged.report)
        return then_raise(self._unread, self._error)

    def finish(self) -> None:
        """Say that the input has ended. Raises NotIntactError if that was inside an envelope."""
        if self._error:
            raise self._error
        if (report := self._envelopes.unfinished()) is not None:
            raise NotIntactError(report)


def then_raise(unread: deque[bytes], error: TailsealError | None) -> Iterator[bytes]:
    """Yield what is unread, and then raise the error, if there is one.

    A `feed` does its work at once and returns this, so input counts even if nobody iterates.

    What a caller leaves unread comes first from its next `feed`.
    """
    while unread:
        yield unread.popleft()
    if error:
        raise error
