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
_ENTER = re.compile(rb"\r|\x1b\[13(?:;1)?u")
_CTRL_C, _CTRL_U = b"\x03", b"\x15"
_ARROW = re.compile(rb"\x1b(?:O|\[[\d;:]*)[A-D]")
_BACKSPACES = (b"\x7f", b"\x08")
START_PASTE, END_PASTE = b"\x1b[200~", b"\x1b[201~"


class Keyboard:
    """Follows what the user types, to know whether the agent's input line is empty."""

    def __init__(self, *, is_terminal: bool) -> None:
        self._is_terminal = is_terminal
        self.last_key = 0.0  # Each of these three is a monotonic time.
        self.last_slash_command = 0.0
        self.last_text = 0.0  # Not counting Enter and the arrows, by which a dialog is answered.
        self._characters = 0
        self._has_unknown_edits = False  # An arrow, say, can bring back an earlier line.
        self._is_pasting = False
        self._first = self._previous = b""  # Of the keys of this line.

    @property
    def is_line_begun(self) -> bool:
        return self._characters > 0 or self._has_unknown_edits

    def take(self, data: bytes, moment: float) -> None:
        """Update the state of the line from the keys that were typed."""
        if self._is_pasting:
            data = START_PASTE + data
        for key in _KEY.findall(data):
            if _NOT_TYPED.fullmatch(key):
                continue
            self.last_key = moment
            self._is_pasting = key.startswith(START_PASTE) and not key.endswith(END_PASTE)
            if not self._characters and key[:1] >= b" ":
                self._first = key
            if self._empties_the_line(key):
                if self._first == b"/" and key not in (_CTRL_C, _CTRL_U):
                    self.last_slash_command = moment
                self._characters, self._has_unknown_edits, self._first = 0, False, b""
            else:
                self._edit(key, moment)
            self._previous = key

    def _empties_the_line(self, key: bytes) -> bool:
        """Say whether a key surely sends or clears the whole line."""
        # From a pipe, LF is Enter. From a terminal it is Ctrl-J, which can start a second line.
        if _ENTER.fullmatch(key) or (key == b"\n" and not self._is_terminal):
            return self._previous != b"\\"
        # Ctrl-U keeps what is to the right of the cursor, and any other lines.
        return key == _CTRL_C or (key == _CTRL_U and not self._has_unknown_edits)

    def _edit(self, key: bytes, moment: float) -> None:
        """Count the effect of a key that changes the line."""
        if not _ARROW.fullmatch(key):
            self.last_text = moment
        if key in _BACKSPACES:
            self._characters = max(self._characters - 1, 0)
        elif key[:1] >= b" ":
            self._characters += 1
        else:
            self._has_unknown_edits = True
