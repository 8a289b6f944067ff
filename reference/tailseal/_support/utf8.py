"""Tools for text that is held as UTF-8 bytes, as all speech from a transcript is.

Python stores a `str` at the width of its widest character, so one emoji makes 48 MB of English take
192 MB, and as much again for each slice of it. As bytes, a copy is never larger than the file.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable

_WINDOW = 256  # How many bytes are decoded at a time, to see whether they are spaces.
_VISIBLE = range(ord("!"), ord("~") + 1)
_SURROGATES = re.compile(rb"(?s)\xed[\xa0-\xaf].\xed[\xb0-\xbf].|\xed[\xa0-\xbf].")


def as_utf8(value: object) -> bytes:
    """Return a text as UTF-8. Raise TypeError if the value is no text."""
    if isinstance(value, str):
        return value.encode("utf-8", "surrogatepass")
    if isinstance(value, bytes):
        return value
    raise TypeError("it is not text")


def without_surrogates(text: bytes) -> bytes:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot. This makes it U+FFFD.

    Two halves that have met, since a vendor streamed them in two chunks, become their character.
    """
    if b"\xed" not in text:
        return text
    mended, position = io.BytesIO(), 0
    for found in _SURROGATES.finditer(text):
        units = found[0].decode("utf-8", "surrogatepass").encode("utf-16", "surrogatepass")
        mended.write(text[position : found.start()])
        mended.write(units.decode("utf-16", "replace").encode())
        position = found.end()
    mended.write(memoryview(text)[position:])
    return mended.getvalue()


def trimmed(text: bytes, start: int = 0) -> bytes:
    """Return the text from `start` on, without the outer spaces that `str.strip` would take."""
    if start == 0 and text and text[0] in _VISIBLE and text[-1] in _VISIBLE:
        return text
    start = after_space(text, start)
    return text[start : before_space(text, start)]


def after_space(text: bytes, position: int) -> int:
    while True:
        window = text[position : position + _WINDOW].decode("utf-8", "surrogateescape")
        spaces = window[: len(window) - len(window.lstrip())]
        if not spaces:
            return position
        position += len(spaces.encode())


def before_space(text: bytes, start: int = 0) -> int:
    """Return where the spaces at the end of the text begin, but no place before `start`."""
    stop = len(text)
    while True:
        window = text[max(start, stop - _WINDOW) : stop].decode("utf-8", "surrogateescape")
        spaces = window[len(window.rstrip()) :]
        if not spaces:
            return stop
        stop -= len(spaces.encode())


def as_paragraphs(pieces: Iterable[bytes]) -> bytes:
    """Join the pieces that are not empty, with an empty line between them."""
    return b"\n\n".join(filter(None, pieces))
