"""Finds our own parts in the text of a target's transcript.

A vendor records a delivered part as if the user had typed it. Left there, it would be handed on as
the target's own words, and two agents would pass the same context back and forth for ever.

Only a part that verifies is ours. If a user has typed into a pasted one, we cannot tell which words
are theirs, so all of it counts as said.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from tailseal._support.utf8 import as_paragraphs, trimmed
from tailseal.envelope import BEGIN_PATTERN, DIGEST_DIGITS, END_FORMAT, verify
from tailseal.parts import HEADER_NAME

SLICE_START = "TAILSEAL-HANDOFF/1"
# A begin line, a part's header and our own first line. The group is the declared length.
_PART_START = re.compile(
    rb"%b%b1 [^\n]{1,200}\n\n%b " % (BEGIN_PATTERN, HEADER_NAME, SLICE_START.encode())
)


def intact_parts(text: bytes) -> Iterator[tuple[int, int]]:
    """Yield where each of our parts starts and stops, without its final line end."""
    starts = _PART_START.finditer(text)
    start = next(starts, None)
    while start:
        # A part holds no other's start, since it puts a bar before every line that it quotes. So
        # the search for its end stops at the next one, and no text is looked at twice.
        following = next(starts, None)
        words = END_FORMAT % (start[1], b"")
        limit = following.start() if following else len(text)
        end_line = text.find(words, start.end(), limit)
        stop = end_line + len(words) + DIGEST_DIGITS
        if end_line >= 0 and verify(text[start.start() : stop]):
            yield start.start(), stop
        start = following


def without_deliveries(text: bytes) -> bytes:
    """Keep the user's own words."""
    kept, position = [], 0
    for start, stop in intact_parts(text):
        kept.append(trimmed(text[position:start]))
        position = stop
    kept.append(trimmed(text, position))
    return as_paragraphs(kept)
