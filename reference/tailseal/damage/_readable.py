"""Take off what a channel did to every line, so that a cut or a change can be seen under it.

No digest proves these undos, so what they give is only looked at, and never released.
"""

from __future__ import annotations

import re

from tailseal.damage._disguises import LOOSE_LINE
from tailseal.damage._frame import SOUND_BEGIN, find_damaged
from tailseal.damage._undos import LINE_UNDOS
from tailseal.damage._undos.kinds import Shows, Undo
from tailseal.envelope import BEGIN_WORDS, NAME

# A colour code or an entity can hide the signs that the other undos look for.
_UNDOS = sorted(LINE_UNDOS, key=lambda undo: undo.shows is not Shows.ANYWHERE)
_OPENING_BYTES = 4096


def readable(data: bytes) -> tuple[bytes, str | None]:
    """Return the text, and the cause of the first damage that was taken off."""
    first_cause = None
    for undo in _UNDOS:
        if _shows_in_lines(undo, data) and (undone := _first_proposal(undo, data)) != data:
            data, first_cause = undone, first_cause or undo.cause
    return data, first_cause


def _first_proposal(undo: Undo, data: bytes) -> bytes:
    return next(undo.propose(data), ("", data))[1]


def _shows_in_lines(undo: Undo, data: bytes) -> bool:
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
