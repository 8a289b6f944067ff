"""Judges several inputs together, as `verify` and `open` do.

An input is one plain envelope, or one or more pieces of one message. A piece's verdict is that of
its whole message, whose other pieces can be in any of the inputs. So add every input first, and only
then ask for their reports.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import IO, NamedTuple

from tailseal._support.head import KEPT_BYTES, OneEnvelope, Peeked, start_of_body
from tailseal.envelope import (
    BEGIN_PATTERN,
    END_FORMAT,
    NAME,
    NotIntactError,
    Report,
    Sink,
    TailsealError,
    Verdict,
    copy_span,
    envelope_size,
    skip_pad,
    spool,
    verify_stream,
)
from tailseal.pieces import Group, Groups, Piece, claimed_piece

_BEGIN = re.compile(BEGIN_PATTERN)


class SeveralMessagesError(TailsealError, ValueError):
    """The inputs hold more than one message, and nothing says which is meant."""

    exit_code = Verdict.ALTERED.exit_code


class Input:
    """What one input holds. `group` is None for a plain or a damaged envelope."""

    def __init__(self, name: str, envelope: Report) -> None:
        self.name = name
        self.envelope = envelope  # The verdict of its one envelope, or of its first piece.
        self.group: Group | None = None
        self.piece: Piece | None = None  # Set if it is exactly one piece.
        self.fault: tuple[Verdict, str] | None = None  # What stopped the reading of its pieces.
        self.stored_at = 0

    @property
    def report(self) -> Report:
        """Return the verdict of the whole message, unless this input is itself damaged."""
        if self.group is None:
            return self.envelope
        whole = self.group.report()
        return whole.with_fault(*self.fault) if self.fault else whole


class _Body(NamedTuple):
    """A proved body: its first bytes, its place in the store, and its envelope's place in the input."""

    opening: bytes
    start: int
    length: int
    offset: int


class Inputs:
    """A context manager. With `keeps_data`, a private copy of each input is kept for `release`."""

    def __init__(self, *, keeps_data: bool) -> None:
        self._keeps_data = keeps_data
        self._store = spool()
        self._groups = Groups(self._store, keeps_data=keeps_data)

    def __enter__(self) -> Inputs:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def add(self, name: str, source: Peeked) -> Input:
        """Read one input to its end, or until its damage is certain."""
        if piece := claimed_piece(source.head):
            is_kept = self._keeps_data or piece.kind == "part"
            return self._add_pieces(name, source, piece, self._store if is_kept else None)
        stored_at = self._store.seek(0, 2)
        source.copy = self._store if self._keeps_data else None
        found = Input(name, verify_stream(source))
        found.stored_at = stored_at
        if found.envelope:  # It can still be a piece of another version.
            found.group = self._groups.group_of(start_of_body(source.head))
        return found

    def release(self, inputs: Sequence[Input], sink: Sink) -> None:
        """Write the one message that the inputs are, or write nothing and raise."""
        for one in inputs:
            if not one.report:
                raise NotIntactError(one.report)
        first = inputs[0]
        for other in inputs[1:]:
            if other.group is None or other.group is not first.group:
                raise SeveralMessagesError(
                    f"{first.name} and {other.name} are different messages; open one at a time"
                )
        if first.group:
            first.group.release(sink)
        else:
            start = first.stored_at + (first.envelope.body_offset or 0)
            copy_span(self._store, start, first.envelope.received_bytes, sink)

    def _add_pieces(
        self, name: str, source: Peeked, piece: Piece, store: IO[bytes] | None
    ) -> Input:
        """Read an input that starts with a part or a frame, and add each piece to its group."""
        group = self._groups.group_of(start_of_body(source.head))
        assert group, "its head has a piece's header"
        reader, taken = _BodyReader(source, store), 0
        declared, offset = _declared_and_offset(source)
        found = Input(name, Report(Verdict.ALTERED, declared, declared, offset))
        for body in reader:
            if self._groups.group_of(body.opening) is not group:
                problem = (
                    f"at byte {body.offset:,}, another message starts; `tailseal scan` judges each"
                )
                found.fault = Verdict.ALTERED, problem
                break
            group.add(name, body.opening, body.start, body.length)
            taken += 1
        if (damage := reader.damage) is not None:
            if not taken:
                found.envelope = Report(damage.verdict, declared, damage.received_bytes, offset)
                return found
            is_cut = damage.verdict is Verdict.TRUNCATED
            if taken == 1 and not is_cut:
                return found  # One envelope with text after it, which has a diagnosis of its own.
            found.fault = _fault(reader.offset, is_cut=is_cut, follows_whole=bool(group.report()))
        found.group = group
        if taken == 1 and not found.fault:
            found.piece, found.envelope.verdict = piece, Verdict.INTACT
        return found


def require_one_stream(messages: Iterable[bytes]) -> None:
    """Raise if the messages start with frames, whole or cut, of more than one stream."""
    first_id = None
    for message in messages:
        piece = claimed_piece(message)
        if not piece or piece.kind != "frame" or piece.id == first_id:
            continue
        envelope = OneEnvelope()
        envelope.take(memoryview(message)[message.index(NAME) :])
        if envelope.report.verdict is Verdict.ALTERED:
            continue  # The damage may be in its id.
        if first_id:
            raise SeveralMessagesError(
                f"there are frames of the streams {first_id} and {piece.id}; choose one with --id"
            )
        first_id = piece.id


def _declared_and_offset(source: Peeked) -> tuple[int, int]:
    """Return the first envelope's declared length, and the offset of its body."""
    begin = _BEGIN.match(source.head)
    assert begin, "its head has a piece's header"
    return int(begin[1]), source.lead + begin.end()


def _fault(offset: int, *, is_cut: bool, follows_whole: bool) -> tuple[Verdict, str]:
    """Judge damage that comes after some pieces, as STREAM-CUT and STREAM-DAMAGE do."""
    if not is_cut:
        return Verdict.ALTERED, f"at byte {offset:,}, there is no intact envelope"
    if follows_whole:
        return Verdict.ALTERED, f"at byte {offset:,}, a cut envelope follows the whole message"
    return Verdict.TRUNCATED, f"the envelope at byte {offset:,} is cut off"


class _BodyReader:
    """Yields the bodies of envelopes that follow each other, of any size, until one is not intact.

    `damage` is then that one's report, and `offset` where it starts.
    """

    def __init__(self, source: Peeked, store: IO[bytes] | None) -> None:
        self._source = source
        self._store = store
        self._current: OneEnvelope | None = None
        self._head = b""
        self._stored_at = 0
        self.offset = 0

    @property
    def damage(self) -> Report | None:
        return self._current.report if self._current else None

    def __iter__(self) -> Iterator[_Body]:
        fed = 0
        for chunk in self._source.chunks():
            view, fed = memoryview(chunk), fed + len(chunk)
            while len(view := view if self._current else skip_pad(view)):
                if not self._current:
                    self.offset = fed - len(view)
                body, taken = self._whole_envelope(view) or self._more_of_envelope(view)
                view = view[taken:]
                if body:
                    yield body
                elif self._current and self._current.report.verdict is not Verdict.TRUNCATED:
                    return

    def _whole_envelope(self, view: memoryview) -> tuple[_Body, int] | None:
        """Take an envelope that lies wholly in `view`, as nearly every frame does."""
        if self._current or not (begin := _BEGIN.match(view)):
            return None
        length = int(begin[1])
        body, size = view[begin.end() : begin.end() + length], envelope_size(length)
        end_line = view[begin.end() + length : size]
        if size > len(view) or end_line != END_FORMAT % (
            begin[1],
            sha256(body).hexdigest().encode(),
        ):
            return None
        return _Body(bytes(body[:KEPT_BYTES]), self._keep(body), length, self.offset), size

    def _more_of_envelope(self, view: memoryview) -> tuple[_Body | None, int]:
        """Take the next bytes of an envelope that spans chunks. Return its body once that is proved."""
        if not self._current:
            self._current, self._head, self._stored_at = OneEnvelope(), b"", self._keep(view[:0])
        taken = self._current.take(view)
        self._head += view[: min(taken, KEPT_BYTES - len(self._head))]
        self._keep(view[:taken])
        if not (report := self._current.report):
            return None, taken
        self._current, start = None, self._stored_at + (report.body_offset or 0)
        return _Body(start_of_body(self._head), start, report.received_bytes, self.offset), taken

    def _keep(self, data: memoryview) -> int:
        """Append data to the store, if there is one, and return where it starts."""
        if not self._store:
            return 0
        start = self._store.seek(0, 2)
        self._store.write(data)
        return start
