"""Lines that were broken to fit a width.

Nothing marks an added line break, but it can only stand where a line was full. Even there it may be
the body's own. So each such break gets a list of what it may have been, likeliest first:

    ...and the nightly⏎run is faster        a space, or else the body's own line end
    ...in UTC.⏎2. Do not drop               the body's own line end, or else a space

The first try takes the likeliest everywhere. Later ones depart from that at one break, then at two,
and so on, starting with the breaks that are most in doubt.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import NamedTuple

from tailseal.damage._lines import Damaged
from tailseal.damage._undos.base import (
    MOST_PLACES,
    Bodies,
    Edit,
    Proposals,
    edited,
    in_turn,
    some_of,
)
from tailseal.envelope import DIGEST_DIGITS, DIGEST_KEY, END_WORDS, LONGEST_LENGTH, NAME

_NARROWEST = 20
_MOST_DEPARTURES = 6
_GAP = rb"\s{0,40}"
_LIST_ITEM = re.compile(rb"(?:[-*+>|]|#{1,6}|[0-9]{1,3}[.)]) |```|\*\*")


def _with_gaps(words: bytes) -> bytes:
    return _GAP.join(re.escape(bytes([letter])) for letter in words.replace(b" ", b""))


_WRAPPED_END = re.compile(
    _with_gaps(END_WORDS)
    + rb"((?:%b[0-9]){1,%d})" % (_GAP, LONGEST_LENGTH)
    + _GAP
    + _with_gaps(DIGEST_KEY)
    + rb"((?:%b[0-9a-fA-F]){%d})" % (_GAP, DIGEST_DIGITS)
)


def wrapped_end_line(data: bytes) -> Proposals:
    """Join an end line that was wrapped over several lines."""
    end = _WRAPPED_END.match(data, max(data.rfind(NAME), 0))
    if end and b"\n" in end[0]:
        length, digest = (b"".join(digits.split()) for digits in end.groups())
        line = END_WORDS + length + DIGEST_KEY + digest
        yield "joined the wrapped end line", data[: end.start()] + line + data[end.end() :]


class _Break(NamedTuple):
    """A line end that wrapping may have made, and what it may have replaced, likeliest first."""

    offset: int
    meanings: tuple[bytes, ...]
    is_doubtful: bool = False


Measure = Callable[[bytes], int]


def unwrapped(damaged: Damaged) -> Bodies:
    """Guess which line ends in the body were made by wrapping."""
    if damaged.body.count(b"\n") > MOST_PLACES:
        return
    lines = damaged.body.split(b"\n")
    searches = []
    for measure in (len,) if damaged.body.isascii() else (_characters, len):
        searches.append(_tries(damaged, list(_breaks_between_words(lines, measure))))
        if damaged.excess > 0:
            searches.append(_tries(damaged, list(_breaks_at_a_column(lines, measure))))
    yield from in_turn(searches)


def _characters(text: bytes) -> int:
    return len(text.decode("utf-8", "replace"))


def _with_offsets(lines: list[bytes]) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield the offset of each line break, and the lines on its two sides."""
    offset = -1
    for line, following in pairwise(lines):
        offset += len(line) + 1
        yield offset, line, following


def _breaks_at_a_column(lines: list[bytes], measure: Measure) -> Iterator[_Break]:
    """As a terminal and `fold` wrap. A terminal forgets a space in the last column."""
    width = max(map(measure, lines))
    for offset, line, following in _with_offsets(lines) if width >= _NARROWEST else ():
        if following and measure(line) == width:
            yield _Break(offset, (b"", b"\n"), bool(_LIST_ITEM.match(following)))
        elif following and measure(line) == width - 1:
            yield _Break(offset, (b"\n", b" "), is_doubtful=True)


def _breaks_between_words(lines: list[bytes], measure: Measure) -> Iterator[_Break]:
    """Find the line ends after which the next word would not have fitted."""
    # A line of one long word, such as an address, may have been left too wide.
    width = max((measure(line) for line in lines if b" " in line.strip()), default=0)
    for offset, line, following in _with_offsets(lines) if width >= _NARROWEST else ():
        next_word = following.partition(b" ")[0]
        if line and next_word and measure(line) + 1 + measure(next_word) > width:
            word = line.rpartition(b" ")[2] + next_word
            is_word_cut = measure(line) == width and measure(word) > width
            yield _read_break(offset, line, following, is_word_cut=is_word_cut)


def _read_break(offset: int, line: bytes, following: bytes, *, is_word_cut: bool) -> _Break:
    """Decide what one line end may have been before wrapping."""
    is_after_hyphen = line.endswith(b"-") and line[-2:-1].isalnum()
    joints = (b"", b" ") if is_word_cut or is_after_hyphen or line.endswith(b" ") else (b" ", b"  ")
    if _LIST_ITEM.match(following):
        return _Break(offset, (b"\n", *joints), is_doubtful=True)
    may_end_here = line[-1:] in b".:;!?)}" or is_word_cut
    return _Break(offset, (joints[0], b"\n", joints[1]), may_end_here)


def _tries(damaged: Damaged, breaks: list[_Break]) -> Bodies:
    """Yield the likeliest body, and then bodies that differ from it at a few breaks."""
    # Departures are edits of the likeliest text, so that a try costs the same however many breaks.
    likeliest = edited(damaged.body, [Edit(at, at + 1, meanings[0]) for at, meanings, _ in breaks])
    yield likeliest
    departures, shift = [], 0
    for at, (first, *others), is_doubtful in breaks:
        edits = [Edit(at + shift, at + shift + len(first), other) for other in others]
        departures.append((not is_doubtful, edits))
        shift += len(first) - 1
    places = [edits for _, edits in sorted(departures)]
    missing = damaged.length - len(likeliest)
    for count in range(max(abs(missing), 1), min(len(places), _MOST_DEPARTURES) + 1):
        for chosen in some_of(places, count):
            for departure in product(*chosen):
                fits = sum(edit.growth for edit in departure) == missing
                yield edited(likeliest, departure) if fits else b""  # A miss has to be counted too.
