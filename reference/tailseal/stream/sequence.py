"""Puts frames in order: the rules that a pipe's reader and a receiver share."""

from __future__ import annotations

from collections.abc import Iterator

from tailseal._support.numbering import FRAME_HEADER, LONGEST_FRAME_HEADER, Runs
from tailseal.envelope import Verdict
from tailseal.stream._results import FrameError, LimitError, StreamReport, checked_limit

# A smaller piece is copied at once, since a view of it would take more memory than it is worth.
_WORTH_A_VIEW = 4096


class Gathered:
    """The bytes of one envelope, collected from several pieces with few copies."""

    def __init__(self) -> None:
        self._pieces: list[memoryview | bytearray] = []

    def add(self, view: memoryview) -> None:
        # A caller can fill its own buffer again, so only `bytes` stay as they were when hashed.
        if len(view) >= _WORTH_A_VIEW and type(view.obj) is bytes:
            self._pieces.append(view)
        elif self._pieces and isinstance(last := self._pieces[-1], bytearray):
            last += view
        else:
            self._pieces.append(bytearray(view))

    def keep_only(self, start: int, length: int) -> None:
        self._pieces = list(self._views(start, start + length))

    def __len__(self) -> int:
        return sum(map(len, self._pieces))

    def __getitem__(self, span: slice) -> bytes:
        start, stop, _ = span.indices(len(self))
        return b"".join(self._views(start, stop))

    def _views(self, start: int, stop: int) -> Iterator[memoryview]:
        """Yield views of the bytes from `start` to `stop`."""
        offset = 0
        for piece in self._pieces:
            if start < offset + len(piece) and offset < stop:
                yield memoryview(piece)[max(start - offset, 0) : stop - offset]
            offset += len(piece)


class Sequence:
    """Puts one stream's frames in order, and knows which are missing."""

    def __init__(self, stream_id: bytes | None, limit: int) -> None:
        self._id = stream_id
        self._limit = checked_limit(limit)
        self._released = 0
        self._released_bytes = 0
        self._highest = 0
        self._last: int | None = None
        self._held: dict[int, tuple[bytes, int]] = {}  # A frame's data, and its envelope's size.
        self._held_numbers = Runs()
        self._held_bytes = 0
        self._conflict: str | None = None

    @property
    def id(self) -> str | None:
        return self._id.decode() if self._id else None

    @property
    def is_whole(self) -> bool:
        return self._released == self._last and not self._conflict

    def take(self, body: bytes | memoryview | Gathered, size: int) -> bytes | memoryview:
        """Take the body of an intact envelope of `size` bytes, and return the data that it releases.

        Raises FrameError or LimitError if the frame is not taken.
        """
        header = FRAME_HEADER.match(body[:LONGEST_FRAME_HEADER])
        if not header:
            raise FrameError("no-frame", "the envelope is intact, but is no frame of a stream")
        stream_id, digits, is_last = header.groups()
        number = int(digits)
        if self._id and stream_id != self._id:
            other = stream_id.decode()
            raise FrameError("other-id", f"frame {number} is of stream {other}, not of {self.id}")
        if number <= self._released or number in self._held:
            return b""
        if is_last or self._last or self._conflict:
            self._conflict = self._conflict or self._conflict_of(number, is_last=bool(is_last))
            if self._conflict:
                raise FrameError("conflict", self._conflict)
        data = body[header.end() :]
        is_next = number == self._released + 1
        if not is_next:
            self._hold(number, data, size)
        # Nothing can refuse the frame from here on, so only now may it fix the id or the end.
        self._id = stream_id
        if number > self._highest:
            self._highest = number
        if is_last:
            self._last = number
        if not is_next:
            return b""
        self._released = number
        if self._held:
            data = b"".join([data, *self._take_out_following()])
        self._released_bytes += len(data)
        return data

    def report(self) -> StreamReport:
        """Return the stream's verdict, as it would be if no more frames came."""
        missing = self._held_numbers.gaps(self._released + 1, self._last)
        counts = self.id, self._released, self._released_bytes, missing
        if self._conflict:
            return StreamReport(Verdict.ALTERED, *counts, "conflict", self._conflict)
        return StreamReport(Verdict.TRUNCATED if missing else Verdict.INTACT, *counts)

    def _conflict_of(self, number: int, *, is_last: bool) -> str | None:
        """Say how a frame's number contradicts the frames so far, if it does."""
        if self._last and number > self._last:
            return f"frame {number} is numbered above the last frame, {self._last}"
        if is_last and number < self._highest:
            return f"frame {number} is marked last, but there is a frame {self._highest}"
        return None

    def _hold(self, number: int, data: bytes | memoryview, size: int) -> None:
        """Keep a frame that came early, or raise LimitError."""
        if self._held_bytes + size > self._limit:
            raise LimitError(
                f"frame {self._released + 1} is missing, and the frames that wait for it "
                f"would pass the limit of {self._limit:,} bytes"
            )
        self._held[number] = bytes(data), size  # A view would keep all of its read in memory.
        self._held_numbers.add(number)
        self._held_bytes += size

    def _take_out_following(self) -> list[bytes]:
        """Release the held frames that now follow on without a gap."""
        following = []
        for number in self._held_numbers.take_out(self._released + 1):
            self._released = number
            data, size = self._held.pop(number)
            self._held_bytes -= size
            following.append(data)
        return following
