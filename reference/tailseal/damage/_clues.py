"""What can be seen in a body that no undo restores. The sender may have written any of it."""

from __future__ import annotations

import re
from typing import NamedTuple

from tailseal.damage._disguises import INVISIBLE, OTHER_SPACE, TERMINAL_CODE
from tailseal.damage._frame import find_frame
from tailseal.damage._layout import Layout
from tailseal.damage._undos.encodings import REPLACEMENT
from tailseal.damage._undos.spaces import has_trailing_spaces
from tailseal.damage._undos.wrapping import wrapped_end_line
from tailseal.envelope import NAME

_SEARCHED_BYTES = 1 << 20
_MASK = (
    # Three stars or more, unless they are Markdown's rule across a line, or its bold italics.
    rb"(?m)^(?![* \t\r]*$)(?![^\n]*\*\*\*\w[^\n*]{0,200}\*\*\*)[^\n]*?(\*{3,40})"
    rb"|([\[<](?:REDACTED|redacted|MASKED|masked|FILTERED|Filtered|hidden)[\w :-]{0,40}[\]>])"
)
_JOINS_AN_EMOJI = rb"(?!\xe2\x80\x8d|\xef\xb8\x8f)"
_TIDIED = (
    "It is shorter, and no line ends in a space. If the channel trims lines, "
    "the sender can seal with `tailseal seal --text`, which trims them first."
)


class _Sign(NamedTuple):
    pattern: bytes
    words: str
    cause: str | None
    lengthens: bool  # If so, it explains nothing in a body that is not too long.


_SIGNS = (
    _Sign(
        REPLACEMENT, "U+FFFD, which stands for bytes that could not be decoded", "encoding", False
    ),
    _Sign(TERMINAL_CODE, "a terminal code", "inserted", True),
    _Sign(_JOINS_AN_EMOJI + b"(?:%b)" % INVISIBLE, "an invisible character", "inserted", True),
    _Sign(b"(?:%b){2}" % OTHER_SPACE, "spaces that are not plain ones", "white-space", True),
    _Sign(
        _MASK,
        '"{}", which may be a masked secret. If so, the sender has to leave that out',
        None,
        False,
    ),
)


class Clues(NamedTuple):
    cause: str | None
    hints: tuple[str, ...]
    is_trimmed: bool = False


def find_clues(data: bytes, layout: Layout) -> Clues:
    """`layout` may be of an undone text. Lines are counted in `data`, which is what the user has."""
    is_longer = layout.declared is not None and layout.received > layout.declared
    start = max(data.find(NAME), 0)
    cause, hints = None, []
    for sign in _SIGNS:
        found = re.compile(sign.pattern).search(data, start, start + _SEARCHED_BYTES)
        if found and (is_longer or not sign.lengthens):
            line = data.count(b"\n", 0, found.end()) + 1
            seen = found[found.lastindex or 0].decode("utf-8", "replace")
            hints.append(f"Line {line:,} has {sign.words.format(seen)}.")
            cause = cause or sign.cause
    if any(wrapped_end_line(data[-_SEARCHED_BYTES:])):
        hints.append("The end line is wrapped, so other long lines will be too.")
        cause = cause or "white-space"
    if not hints and _looks_trimmed(data):
        return Clues(None, (_TIDIED,), is_trimmed=True)
    return Clues(cause, tuple(hints))


def _looks_trimmed(data: bytes) -> bool:
    frame = find_frame(data)
    if not frame or frame.excess >= 0 or has_trailing_spaces(frame.body):
        return False
    # Few lines of a text end in spaces, so a greater loss has some other cause.
    return -frame.excess <= 2 + frame.body.count(b"\n") // 2
