"""In what form a line of a damaged message stands in its text, as the safe depth of doubts.py."""

from __future__ import annotations

import re

from tailseal.damage._frame import SOUND_BEGIN, SOUND_END
from tailseal.damage._scan.doubts import ANYWHERE, IN_PLAIN_TEXT, NOWHERE
from tailseal.damage._scan.lines import Line
from tailseal.damage._scan.tape import Tape

_LOOK_BEHIND, _LOOK_AHEAD = 16, 2048
_END_OF_JSON_STRING = re.compile(rb'"\s*(?:[,\]}]|\Z)|"\r?\n|\Z')
_REST_OF_STRING = re.compile(rb'(?:[^"\\\n]|\\.?)*')
_ESCAPED_LINE_END = re.compile(rb"(\\+)n\Z")


def safe_depth_of_begin(line: Line, text: bytes) -> int:
    if line.cause:
        return _safe_depth_in_disguise(line)
    return ANYWHERE if SOUND_BEGIN.match(text) else IN_PLAIN_TEXT


def safe_depth_of_end(line: Line, tape: Tape, offset: int) -> int:
    if line.cause:
        return _safe_depth_in_disguise(line)
    before = tape.read(max(offset - _LOOK_BEHIND, 0), min(offset, _LOOK_BEHIND))
    text = tape.read(offset, _LOOK_AHEAD)
    if escape := _ESCAPED_LINE_END.search(before):
        return len(escape[1]).bit_length()  # Each level of escaping doubles the backslashes.
    if before.endswith(b'"') and ends_as_json(tape, offset):
        return 1  # It starts a record of its own.
    end = SOUND_END.match(before[-1:] + text)
    is_sound = end and text[end.end() - 1 :][:1] in (b"", b"\n")
    return ANYWHERE if is_sound else IN_PLAIN_TEXT


def _safe_depth_in_disguise(line: Line) -> int:
    # Other disguises change every line alike, but a highlighter can leave a quotation as it was.
    return NOWHERE if line.cause == "inserted" else IN_PLAIN_TEXT


def ends_as_json(tape: Tape, offset: int) -> bool:
    text = tape.read(offset, _LOOK_AHEAD)
    rest = _REST_OF_STRING.match(text)
    assert rest, "the pattern also matches nothing"
    if rest.end() == len(text):
        return len(text) == _LOOK_AHEAD  # A long string, and not a text that ends with no quote.
    return bool(_END_OF_JSON_STRING.match(text, rest.end()))


def was_json_string(tape: Tape, start: int, stop: int) -> bool:
    """A literal of another language starts in the same way, but its quotes need no escape."""
    is_single_quoted = start > 0 and tape.read(start - 1, 1) == b"'"
    return not is_single_quoted and bool(_END_OF_JSON_STRING.match(tape.read(stop, _LOOK_BEHIND)))


def follows_escaped_line_end(tape: Tape, offset: int) -> bool:
    return tape.read(max(offset - 2, 0), 2) == b"\\n"
