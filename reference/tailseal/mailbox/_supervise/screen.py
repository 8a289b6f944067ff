"""Follows what the agent prints, for the two things about its screen that a cue depends on."""

from __future__ import annotations

import re

_PASTE_MODE = re.compile(rb"\x1b\[\?2004([hl])")
_NOT_LETTERS = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|[^a-z]")
_LONGEST_SEQUENCE = 8
_MOST_WATCHED = 1 << 20


class Screen:
    def __init__(self) -> None:
        self.takes_pastes = (
            False  # It has asked the terminal to mark where a paste starts and ends.
        )
        self._end_of_last = b""
        self._watched: bytes | None = None

    def take(self, output: bytes) -> None:
        for switch in _PASTE_MODE.findall(self._end_of_last + output):
            self.takes_pastes = switch == b"h"
        self._end_of_last = output[-_LONGEST_SEQUENCE:]
        if self._watched is not None and len(self._watched) < _MOST_WATCHED:
            self._watched += output

    def watch(self) -> None:
        self._watched = b""

    def has_shown(self, words: bytes) -> bool:
        """Since `watch`. Only letters count, since spaces and line ends can be drawn in any way."""
        return _NOT_LETTERS.sub(b"", words) in _NOT_LETTERS.sub(b"", self._watched or b"")
