"""Recognise our own deliveries in a target's transcript.

A vendor records a delivered part as if the user had typed it. Left there, it would be handed on as
the target's own words, and two agents would pass the same context back and forth for ever.
"""

from __future__ import annotations

import re

from tailseal.envelope import BEGIN_WORDS, DIGEST_DIGITS, END_FORMAT
from tailseal.parts import HEADER_NAME

SLICE_START = "TAILSEAL-HANDOFF/1"
# A begin line, a part's header and our own first line. The group is the declared length.
_PART_START = re.compile(
    rf"{BEGIN_WORDS.decode()}([0-9]+)\s+{HEADER_NAME.decode()}1 [^\n]{{1,200}}\s+{SLICE_START} "
)


def without_deliveries(text: str) -> str:
    """Keep the user's own words. A part with no end line stays, since they may follow it."""
    if SLICE_START not in text:
        return text
    starts = list(_PART_START.finditer(text))
    limits = [start.start() for start in starts[1:]] + [len(text)]
    kept, position = [], 0
    for start, limit in zip(starts, limits, strict=False):
        if end := _end_line(length=start[1]).search(text, start.end(), limit):
            kept.append(text[position : start.start()].strip())
            position = end.end()
    kept.append(text[position:].strip())
    return "\n\n".join(filter(None, kept))


def _end_line(length: str) -> re.Pattern[str]:
    return re.compile((END_FORMAT % (length.encode(), b"[0-9a-f]{%d}" % DIGEST_DIGITS)).decode())
