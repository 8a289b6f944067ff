"""Parses a very long line that holds an emoji, without holding it in memory nine times over.

Python stores a text at the width of its widest character, so one emoji makes 48 MB of English take
192 MB. Decoded in the usual way, the line would take that, and then the message inside it again.

So the line is parsed as Latin-1, at one byte for each byte. Its strings then hold UTF-8 in disguise,
and each is decoded only once all else has been let go.
"""

from __future__ import annotations

import json
import re
from typing import Any

from tailseal.damage._json_string import ESCAPE, unescape
from tailseal.damage._undos import replace_each

_WIDE_CHARACTER = re.compile(rb"[\xf0-\xf4]")
_ESCAPED_WIDE_CHARACTER = re.compile(rb"\\u[dD][89abAB]")
_ESCAPE_BEYOND_ASCII = re.compile(rb"\\u(?!00[0-7])")
_LONG_TEXT = 1 << 20


def parse_long_line(line: bytearray, *, trim: bool) -> Any:
    """This empties `line`. With `trim`, long texts lose their outer spaces, which saves a copy."""
    if not (_WIDE_CHARACTER.search(line) or _ESCAPED_WIDE_CHARACTER.search(line)):
        text = line.decode("utf-8", "replace")
        line.clear()
        return json.loads(text)
    if _ESCAPE_BEYOND_ASCII.search(line):
        line[:] = replace_each(ESCAPE, _as_utf8, bytes(line))
    disguised = line.decode("latin-1")
    line.clear()
    holder = [json.loads(disguised)]
    del disguised
    _decode_strings(holder, trim)
    return holder[0]


def _as_utf8(escape: bytes) -> bytes:
    """Left as it is, the escape for U+00E9 could not be told from the byte 0xE9."""
    if not _ESCAPE_BEYOND_ASCII.match(escape) or len(escape) < len(b"\\uXXXX"):
        return escape
    character = unescape(escape)
    return "\ufffd".encode() if character == escape else character  # It is half of a pair.


def _decode_strings(container: Any, trim: bool) -> None:
    # A list of several blocks may be joined with nothing between them, so their spaces stay.
    trim = trim and not (isinstance(container, list) and len(container) > 1)
    for key in container if isinstance(container, dict) else range(len(container)):
        if isinstance(container[key], (dict, list)):
            _decode_strings(container[key], trim)
        elif isinstance(container[key], str):
            container[key] = container[key].encode("latin-1")
            if trim and len(container[key]) > _LONG_TEXT:
                container[key] = container[key].strip()
            container[key] = container[key].decode("utf-8", "replace")
