"""Follows what the user types, to tell whether a cue would be mixed into it.

Not all that comes from a terminal was typed. A terminal also answers the agent's questions, such as
where the cursor is, and reports that its window has gained or lost the focus.
"""

from __future__ import annotations

import re

_KEY = re.compile(
    rb"(?s)\x1b\[200~.*?(?:\x1b\[201~|\Z)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_].*?(?:\x07|\x1b\\)"
    rb"|\x1bO.|\x1b?.[\x80-\xbf]*"
)
_NOT_TYPED = re.compile(
    rb"(?s)\x1b\[(?:[IO]|[?>].*|\d+;\d+R|\d*n|[\d;]+t|<(?:35|6[4-7]);.*|[\d;]+:3[u~A-Z])"
    rb"|\x1b[\]P_].+"
)
_ENDS_A_LINE = re.compile(rb"[\r\n\x03\x15]|\x1b\[13(?:;1)?u")  # Enter, Ctrl-C and Ctrl-U.
_ARROW = re.compile(rb"\x1b(?:O|\[[\d;:]*)[A-D]")
_BACKSPACES = (b"\x7f", b"\x08")
_START_PASTE, _END_PASTE = b"\x1b[200~", b"\x1b[201~"


class Keyboard:
    def __init__(self) -> None:
        self.last_key = 0.0  # Each of these two is a monotonic time.
        self.last_text = 0.0  # Not counting Enter and the arrows, by which a dialog is answered.
        self._characters = 0
        self._has_unknown_edits = False  # An arrow, say, can bring back an earlier line.
        self._is_pasting = False
        self._previous = b""

    @property
    def is_line_begun(self) -> bool:
        return self._characters > 0 or self._has_unknown_edits

    def take(self, data: bytes, moment: float) -> None:
        if self._is_pasting:
            data = _START_PASTE + data
        for key in _KEY.findall(data):
            if _NOT_TYPED.fullmatch(key):
                continue
            self.last_key = moment
            self._is_pasting = key.startswith(_START_PASTE) and not key.endswith(_END_PASTE)
            is_continued = self._previous == b"\\" and key in (b"\r", b"\n")
            if _ENDS_A_LINE.fullmatch(key) and not is_continued:
                self._characters, self._has_unknown_edits = 0, False
            else:
                self._edit(key, moment)
            self._previous = key

    def _edit(self, key: bytes, moment: float) -> None:
        if not _ARROW.fullmatch(key):
            self.last_text = moment
        if key in _BACKSPACES:
            self._characters = max(self._characters - 1, 0)
        elif key[:1] >= b" ":
            self._characters += 1
        else:
            self._has_unknown_edits = True
