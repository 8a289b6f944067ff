"""Substitution in bounded memory, however many matches a text has."""

from __future__ import annotations

import re
from collections.abc import Callable

_SLICE = 1 << 15
_MOST_KINDS = 3


def sub_in_lines(pattern: bytes, replacement: bytes, data: bytes) -> bytes:
    """Substitute within lines, where every line, the first too, is seen to follow an LF.

    re.sub holds about 200 bytes for each match, so it is given a slice of whole lines at a time.
    """
    slices, start = [], 0
    while start < len(data):
        stop = data.find(b"\n", start + _SLICE) + 1 or len(data)
        slices.append(re.sub(pattern, replacement, b"\n" + data[start:stop])[1:])
        start = stop
    return b"".join(slices)


def replace_each(
    pattern: bytes, replace: Callable[[bytes], bytes], data: bytes, longest: int = 40
) -> bytes:
    """Like re.sub, but with a cached `replace` it runs no Python code for most matches.

    No match may be longer than `longest`.
    """
    slices, start = [], 0
    while start < len(data):
        # Slices bound the memory of the split.
        pieces = re.split(b"(%b)" % pattern, data[start : start + _SLICE])
        start += _SLICE
        if start < len(data):
            start -= _put_back_end(pieces, longest)
        pieces[1::2] = map(replace, pieces[1::2])
        slices.append(b"".join(pieces))
    return b"".join(slices)


def _put_back_end(pieces: list[bytes], longest: int) -> int:
    """Take off the end of a split slice, where a match may have been cut. Return its length."""
    taken = 0
    while len(pieces[-1]) + taken < longest:
        taken += len(pieces.pop()) + len(pieces.pop())  # Some text, and the match before it.
    more = max(longest - taken, 0)
    pieces[-1] = pieces[-1][: len(pieces[-1]) - more]
    return taken + more


def kinds_in(pattern: bytes, data: bytes) -> list[bytes]:
    """Return the first few different characters that `pattern` matches."""
    kinds: list[bytes] = []
    if data.isascii():
        return kinds
    search = re.compile(pattern).search
    while len(kinds) < _MOST_KINDS and (found := search(data)):
        kinds.append(found[0])
        data = data[found.end() :].replace(found[0], b"")
    return kinds
