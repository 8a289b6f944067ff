"""Where a begin line or an end line may stand, and what it says under its disguise."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from tailseal.damage._lines import ANY_LINE, INVISIBLE, OTHER_SPACE, TERMINAL_CODE
from tailseal.damage._undos.base import replace_each
from tailseal.damage._undos.escapes import ENTITY, PERCENT_ESCAPE, entity_text, percent_byte
from tailseal.damage._undos.strings import BACKSLASH_ESCAPE, meaning_in_text
from tailseal.envelope import BEGIN_KIND, BEGIN_WORDS, END_KIND, END_WORDS, NAME, VERSION_WORD

LONGEST_DISGUISE = 600
# Without their first or last NULs, which is how both byte orders look from the inside.
_NAMES = (NAME, *(NAME.decode().encode(wide).rstrip(b"\0") for wide in ("utf-16-le", "utf-32-le")))
_UNSEEN = b"(?:%b|%b){0,8}" % (TERMINAL_CODE, INVISIBLE)
_BROKEN_NAME = _UNSEEN.join(bytes([letter]) for letter in NAME)  # It matches the plain name too.
ANY_NAME = re.compile(b"|".join((_BROKEN_NAME, *_NAMES[1:])))
_AFTER_A_CUT = re.compile(rb"""[\r\n"']|\\+n|\Z|""" + NAME)
ONLY_THE_NAME = re.compile(rb"%b(?:/(1 ?)?)?(?:[\r\n]|\Z|%b)" % (NAME, NAME))
_MOST_LAYERS = 3
# In a line, a slash follows the name, or else the start of a disguise.
_ONLY_A_MENTION = re.compile(rb"%b[^/\\%%&=\x1b\x80-\xff]" % NAME)
# The undos of `repair` need a whole message. These rough ones need only a line, and release nothing.
_DISGUISES: tuple[tuple[str, bytes, Callable[[bytes], bytes]], ...] = (
    ("encoding", rb"\0+", lambda _: b""),
    ("inserted", TERMINAL_CODE + b"|" + INVISIBLE, lambda _: b""),
    ("white-space", OTHER_SPACE, lambda _: b" "),
    ("escaped", PERCENT_ESCAPE + b"|=2F", percent_byte),
    ("escaped", ENTITY, entity_text),
    ("escaped", rb"\\\r?\n *|" + BACKSLASH_ESCAPE, meaning_in_text),
    # A web form's space, a mail's soft line break, and two literals that are one string.
    ("escaped", rb"\+", lambda _: b" "),
    ("escaped", rb"""=\r?\n|['"]\r?\n *b?['"]""", lambda _: b""),
    ("white-space", rb"\s{2,}|[\r\n]", lambda _: b" "),
)


class Line(NamedTuple):
    """What a begin line or an end line says."""

    version: bytes
    kind: bytes
    digits: bytes
    cause: str | None = None  # Of its disguise.


def marks(window: bytes, stop: int) -> list[int]:
    """Return the offsets before `stop` at which the format's name stands."""
    # Most windows hold nothing, and CPython shows that sooner backwards.
    names = [name for name in _NAMES if name[1:2] in window and window.rfind(name) >= 0]
    if b"\x1b" in window or not window.isascii():
        names = [_BROKEN_NAME, *(name for name in names if name != NAME)]
    found = (mark.start() for name in names for mark in re.finditer(name, window))
    return sorted(at for at in found if at < stop)


def cut_line_kind(text: bytes, *, starts_a_line: bool) -> bytes | None:
    """Return the kind of the line that `text` starts with, if that is cut before its length.

    Within a sentence or code, only the end of a line or of a string tells a cut from a mention.
    """
    for kind, words in ((BEGIN_KIND, BEGIN_WORDS), (END_KIND, END_WORDS)):
        same = next(size for size in range(len(words), -1, -1) if text.startswith(words[:size]))
        if same > len(VERSION_WORD) and (starts_a_line or _AFTER_A_CUT.match(text, same)):
            return kind
    return None


def disguised_line(text: bytes) -> Line | None:
    """Read the line that `text` starts with, if it has a length. This only says where to look."""
    if _ONLY_A_MENTION.match(text):
        return None
    for _ in range(_MOST_LAYERS):
        before = text
        for cause, pattern, meaning in _DISGUISES:
            text = replace_each(pattern, meaning, text)
            if (line := ANY_LINE.match(text)) and line[3]:
                return Line(line[1], line[2], line[3], cause)
        if text == before:
            break
    return None
