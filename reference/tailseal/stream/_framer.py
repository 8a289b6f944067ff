"""Turn data into frames."""

from __future__ import annotations

import codecs
import os

from tailseal._strings import bytes_to_send
from tailseal._support.errors import UsageError
from tailseal._support.fragments import FragmentWatch
from tailseal._support.headers import FRAME_FORMAT, LAST
from tailseal.envelope import Bytes, as_view, seal

_MOST_DATA = 1 << 20
_LONGEST_CHARACTER = 4
_CONTINUATION = range(0x80, 0xC0)


class Framer:
    """Makes the frames of one new stream, with no I/O and for one thread. Send each frame that it returns."""

    def __init__(self) -> None:
        self.id = os.urandom(8).hex()
        self._number = 0
        self._held_back = b""
        self._is_finished = False
        self._watch = FragmentWatch()

    def add(self, data: Bytes | str) -> list[bytes]:
        """Return the frames for the next data: one, unless it is empty or over 1 MiB.

        If bytes end inside a UTF-8 character, the start of that waits for the next call.
        """
        self._require_open()
        view = as_view(bytes_to_send(data) if isinstance(data, str) else data)
        self._watch.feed(view)
        if self._held_back:
            view = memoryview(self._held_back + view)
        frames = []
        while ready := _whole_characters(view[:_MOST_DATA]):
            frames.append(self._frame(view[:ready]))
            view = view[ready:]
        self._held_back = bytes(view)
        return frames

    def heartbeat(self) -> bytes:
        """Return a frame with no data, to keep a quiet connection open."""
        self._require_open()
        return self._frame(b"")

    def finish(self) -> bytes:
        """Return the last frame. Call this only when the producer has finished well."""
        self._require_open()
        self._watch.finish()
        self._is_finished = True
        return self._frame(self._held_back, LAST)

    def _frame(self, data: bytes | memoryview, mark: bytes = b"") -> bytes:
        self._number += 1
        return seal(FRAME_FORMAT % (self.id.encode(), b"%d" % self._number, mark) + data)

    def _require_open(self) -> None:
        if self._is_finished:
            raise UsageError(f"stream {self.id} has its last frame, so nothing can be added to it")


def _whole_characters(view: memoryview) -> int:
    """Return how much of `view` can be sent: all, but for the start of a character at its end."""
    for size in range(1, min(_LONGEST_CHARACTER, len(view) + 1)):
        if view[-size] not in _CONTINUATION:
            is_cut = _text_bytes(view[-size:]) == 0
            # Binary data can end as a cut character does, and must not wait for more.
            return len(view) - size if is_cut and _text_bytes(view) is not None else len(view)
    return len(view)


def _text_bytes(view: memoryview) -> int | None:
    """Return how many bytes are whole characters, or None if no more bytes could make it UTF-8."""
    try:
        return codecs.utf_8_decode(view, "strict", False)[1]
    except UnicodeDecodeError:
        return None
