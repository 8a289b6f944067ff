"""What can be seen in a body that no undo restores. The sender may have written any of it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from tailseal.damage._found_lines import FoundLines
from tailseal.damage._lines import (
    INVISIBLE,
    LOOSE_LINE,
    OTHER_SPACE,
    SOUND_BEGIN,
    TERMINAL_CODE,
    find_damaged,
)
from tailseal.damage._undos import LINE_UNDOS
from tailseal.damage._undos.base import Shows, Undo
from tailseal.damage._undos.encodings import REPLACEMENT
from tailseal.damage._undos.spaces import has_trailing_spaces
from tailseal.damage._undos.wrapping import wrapped_end_line
from tailseal.envelope import BEGIN_WORDS, NAME

_SEARCHED_BYTES = 1 << 20
_MOST_COUNTED = 10_000
_MASK_WORDS = '"{}", which may be a masked secret. If so, the sender has to leave that out'
_MASK = (
    # Three stars or more, unless they are Markdown's rule across a line, or its bold italics.
    rb"(?m)^(?![* \t\r]*$)(?![^\n]*\*\*\*\w[^\n*]{0,200}\*\*\*)[^\n]*?(\*{3,40})"
    rb"|([\[<](?:REDACTED|redacted|MASKED|masked|FILTERED|Filtered|hidden)[\w :-]{0,40}[\]>])"
    rb"|(?<![A-Za-z0-9])([xX]{4,40}|(?:\xe2\x80\xa2|\xe2\x96\x88){3,40})(?![A-Za-z])"
    rb"|(?<![A-Za-z0-9])([A-Za-z]{2,8}[-_](?:\.\.\.|\xe2\x80\xa6)\w{2,8})"
)
# Few texts have any of these, and looking for them is many times quicker than the pattern is.
_MASK_STARTS = re.compile(
    rb"\*\*\*|[\[<][RrMmFh]|xxxx|XXXX|[-_]\.\.\.|\xe2(?:\x80[\xa2\xa6]|\x96\x88)"
)
_JOINS_AN_EMOJI = rb"(?!\xe2\x80\x8d|\xef\xb8\x8f)"
_TIDIED = (
    "No line ends in a space. If some did when it was sent, the channel trims lines, and "
    "the sender can seal with `tailseal seal --text`, which trims them first."
)


class _Sign(NamedTuple):
    """Something in a body that may show what happened to it."""

    pattern: bytes
    words: str
    cause: str | None
    # The least and the most bytes that one match can have replaced. None if that could be any number.
    replaces: tuple[int, int] | None


_SIGNS = (
    _Sign(REPLACEMENT, "U+FFFD, which stands for bytes that were not decoded", "encoding", (1, 2)),
    _Sign(TERMINAL_CODE, "a terminal code", "inserted", (0, 0)),
    _Sign(_JOINS_AN_EMOJI + b"(?:%b)" % INVISIBLE, "an invisible character", "inserted", (0, 0)),
    _Sign(OTHER_SPACE, "a space that is not a plain one", "white-space", (1, 1)),
    _Sign(_MASK, _MASK_WORDS, None, None),
)


class Clues(NamedTuple):
    cause: str | None
    hints: tuple[str, ...]
    is_trimmed: bool = False


def find_clues(data: bytes, layout: FoundLines) -> Clues:
    """Look in a damaged body for signs of what changed it.

    `layout` is of `data`, or of what is left of it once its disguise is taken off.
    """
    text = layout.text
    start = max(text.find(NAME), 0)
    cause, hints = None, []
    for sign in _SIGNS:
        if sign.pattern == _MASK and not _MASK_STARTS.search(text, start, start + _SEARCHED_BYTES):
            continue
        matches = re.compile(sign.pattern).finditer(text, start, start + _SEARCHED_BYTES)
        if not (first := next(matches, None)):
            continue
        explains = _explains_the_size(sign, chain([first], matches), layout)
        # U+FFFD and a mask are worth a look even so. The others are common in texts as they were sent.
        if explains or sign.pattern in (REPLACEMENT, _MASK):
            line = text.count(b"\n", 0 if text == data else start, first.end()) + 1
            place = f"Line {line:,}" if text == data else f"Line {line:,} of the message"
            seen = first[first.lastindex or 0].decode("utf-8", "replace")
            hints.append(f"{place} has {sign.words.format(seen)}.")
        cause = cause or (sign.cause if explains else None)
    if any(wrapped_end_line(data[-_SEARCHED_BYTES:])):
        hints.append("The end line is wrapped, so other long lines will be too.")
        cause = cause or "white-space"
    if not hints and _looks_trimmed(data):
        return Clues(None, (_TIDIED,), is_trimmed=True)
    return Clues(cause, tuple(hints))


def _explains_the_size(sign: _Sign, matches: Iterable[re.Match[bytes]], layout: FoundLines) -> bool:
    """Whether the body has grown by about what these matches add, so that they are not likely the sender's own."""
    if sign.replaces is None or layout.declared is None:
        return False
    sizes = [len(match[0]) for match in islice(matches, _MOST_COUNTED)]
    least, most = (sum(sizes) - replaced * len(sizes) for replaced in reversed(sign.replaces))
    is_all_counted = len(sizes) < _MOST_COUNTED and len(layout.text) <= _SEARCHED_BYTES
    growth = layout.received - layout.declared
    return least <= 2 * growth and (growth <= 2 * most or not is_all_counted)


def _looks_trimmed(data: bytes) -> bool:
    """Whether the body is a little short, and no line of it ends in a space."""
    damaged = find_damaged(data)
    if not damaged or damaged.excess >= 0 or has_trailing_spaces(damaged.body):
        return False
    # Few lines of a text end in spaces, so a greater loss has some other cause.
    return -damaged.excess <= 2 + damaged.body.count(b"\n") // 2


# Take off what a channel did to every line, so that a cut or a change can be seen under it.
#
# No digest proves these undos, so what they give is only looked at, and never released.

# A colour code or an entity can hide the signs that the other undos look for.
_UNDOS = sorted(LINE_UNDOS, key=lambda undo: undo.shows is not Shows.ANYWHERE)
_OPENING_BYTES = 4096


def readable(data: bytes) -> tuple[bytes, str | None]:
    """Undo what a channel did to every line. Return the text, and the cause of the first damage that was undone."""
    first_cause = None
    for undo in _UNDOS:
        if _shows_in_lines(undo, data) and (undone := _first_proposal(undo, data)) != data:
            data, first_cause = undone, first_cause or undo.cause
    return data, first_cause


def _first_proposal(undo: Undo, data: bytes) -> bytes:
    """Apply an undo, and return its first result."""
    return next(undo.propose(data), ("", data))[1]


def _shows_in_lines(undo: Undo, data: bytes) -> bool:
    """Whether the envelope's own lines show the damage that an undo reverses."""
    if not undo.drops_copies and find_damaged(data):
        return False  # Both lines are sound, and the body may hold anything.
    if undo.cause == "line-prefix":
        # Words before the begin line alone, such as "Here:", are no prefix.
        return bool(re.search(rb"[^\n]%b[0-9]+\n[^\n]*\n[^\n]" % BEGIN_WORDS, data))
    if undo.shows is Shows.ANYWHERE:
        # What it takes out may be the body's own, unless that brings a line to light.
        start = max(data.find(NAME), 0)
        opening = data[start : start + _OPENING_BYTES]
        undone = _first_proposal(undo, opening)
        lines = (LOOSE_LINE, SOUND_BEGIN)
        return any(line.search(undone) and not line.search(opening) for line in lines)
    return True
