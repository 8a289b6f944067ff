"""Whether an intact envelope is the whole message, or only one part or one frame of it."""

from __future__ import annotations

from typing import NamedTuple

from tailseal._strings import bytes_received
from tailseal._support.head import start_of_body
from tailseal._support.headers import FRAME_HEADER
from tailseal.envelope import Bytes, verify
from tailseal.parts import read_header

__all__ = ["Piece", "piece_of"]


class Piece(NamedTuple):
    """`kind` is `part` or `frame`. `id` is the whole's SHA-256, or the stream's id.

    `total` is how many there are in all, which of a stream's frames only the last can tell.
    """

    kind: str
    number: int
    total: int | None
    id: str

    def __str__(self) -> str:
        of_total = f" of {self.total}" if self.total else ""
        of_stream = f" of stream {self.id}" if self.kind == "frame" else ""
        return f"{self.kind} {self.number}{of_total}{of_stream}"

    def to_dict(self) -> dict[str, object]:
        """Return the piece as plain values, for `json.dumps`."""
        return self._asdict()


def piece_of(message: Bytes | str) -> Piece | None:
    """Return which part or frame `message` is, or None if it is neither or is not intact."""
    data = bytes_received(message) if isinstance(message, str) else message
    return claimed_piece(data) if verify(data) else None


def claimed_piece(head: Bytes) -> Piece | None:
    """Return what the first envelope of an input says that it is, without verifying it."""
    body = start_of_body(head)
    if part := read_header(body):
        return Piece("part", part.number, part.whole.parts, part.whole.digest)
    if frame := FRAME_HEADER.match(body):
        number = int(frame[2])
        return Piece("frame", number, number if frame[3] else None, frame[1].decode())
    return None
