"""Locates the begin line and the end line of a damaged message, as far as they can be seen."""

from __future__ import annotations

import re
from collections import Counter
from hashlib import sha256
from typing import NamedTuple

from tailseal.damage._lines import LOOSE_LINE
from tailseal.envelope import BEGIN_KIND, DIGEST_KEY, DIGEST_PATTERN

_DIGEST = re.compile(DIGEST_KEY + DIGEST_PATTERN)
# What channels make of the two LFs after the begin line.
_GAP = re.compile(rb"(?:\r?\n|\r| |\\n){0,2}")


class FoundLines(NamedTuple):
    """A text, and where its begin line and its end line are, if it has them."""

    text: bytes
    begin: re.Match[bytes] | None
    end: re.Match[bytes] | None
    resent: bool = False  # If so, `text` stops where the second copy starts.

    @property
    def declared(self) -> int | None:
        """Return the length that either line declares."""
        line = self.begin or self.end
        return int(line[2]) if line else None

    @property
    def span(self) -> tuple[int, int]:
        """Return the start and the end of whatever stands where the body should."""
        gap = _GAP.match(self.text, self.begin.end()) if self.begin else None
        start = gap.end() if gap else 0
        if not self.end:
            return start, len(self.text)
        line_end = 2 if gap and gap[0].startswith((b"\r\n", b"\\n")) else 1
        return start, max(start, self.end.start() - line_end)

    @property
    def received(self) -> int:
        """Return how many bytes stand where the body should."""
        start, stop = self.span
        return stop - start

    @property
    def has_plain_end_line(self) -> bool:
        """Whether the end line stands alone between bare LFs, as it was written."""
        start = self.end.start() if self.end else 0
        line = self.text[start : start + 200].partition(b"\n")[0]
        return self.text[max(start - 1, 0) : start] in (b"", b"\n") and not line.endswith(
            (b"\r", b" ", b"\t")
        )

    def end_proves_body(self) -> bool:
        """Whether the bytes before the end line have the length and digest that it states."""
        digest = _DIGEST.match(self.text, self.end.end()) if self.end else None
        if not (self.end and digest):
            return False
        stop = self.end.start() - 1
        start = stop - int(self.end[2])
        return (
            start >= 0 and sha256(self.text[start:stop]).hexdigest() == digest[1].decode().lower()
        )


def find_lines(text: bytes) -> FoundLines:
    """Find the outermost message's lines, passing over the envelopes that it quotes."""
    first = own_end = stray_end = None
    quoted: Counter[bytes] = Counter()
    for line in LOOSE_LINE.finditer(text):
        if line[1] == BEGIN_KIND:
            if first and not own_end and line[2] == first[2]:
                # A body is too short to quote a whole message of its own length.
                return FoundLines(text[: line.start()].removesuffix(b"\n"), first, None, True)
            if first or stray_end:
                quoted[line[2]] += 1
            else:
                first = line
        elif quoted[line[2]]:
            quoted[line[2]] -= 1
        elif first and line[2] == first[2]:
            own_end = line
        else:
            stray_end = line
    if stray_end and own_end and stray_end.start() > own_end.start():
        return FoundLines(text, None, stray_end)  # What looked like the message is quoted in it.
    if first and stray_end and not own_end:
        # A line of the body that looks like an end line, unless a length was changed.
        changed = FoundLines(text, first, stray_end)
        if changed.received in (int(first[2]), int(stray_end[2])):
            return changed
    return FoundLines(text, first, own_end if first else stray_end)
