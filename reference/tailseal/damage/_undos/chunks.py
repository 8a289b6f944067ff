"""A message that went in chunks of one size, counted in bytes or in characters."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tailseal._support.text import is_utf8
from tailseal.damage._frame import SOUND_BEGIN, SOUND_END, Damaged
from tailseal.damage._undos.kinds import Bodies, Proposals
from tailseal.damage._undos.order import STEP
from tailseal.envelope import BEGIN_FORMAT, BEGIN_WORDS, NAME, envelope_size

_SHORT_CHUNK_TWICE = re.compile(rb"(%b[\0-\x7f]{0,40}?)\1" % NAME)
_END_LINE_BYTES = 128
_MOST_PLACES_MOVED = 4
# The sizes that people and services give to a chunk, largest first.
_USUAL_SIZES = sorted(
    {2**power for power in range(4, 21)}
    | {first * 10**zeros for first in (*range(1, 10), 12, 15, 25) for zeros in range(1, 5)},
    reverse=True,
)


def _readings(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield the text and its codec: with a character for each byte, and as UTF-8 if that differs."""
    yield data.decode("latin-1"), "latin-1"
    if not data.isascii() and is_utf8(data):
        yield data.decode(), "utf-8"


def each_twice(data: bytes) -> Proposals:
    """The first chunk stands twice, and so shows their size."""
    begin, short = SOUND_BEGIN.match(data), _SHORT_CHUNK_TWICE.match(data)
    opening = begin[0] if begin else short and short[1]
    if not opening or data.find(opening, 1) < 0:
        return
    for text, codec in _readings(data):
        size = text.find(opening.decode(), 1)
        pairs = (text[start : start + 2 * size] for start in range(0, len(text), 2 * size))
        kept = "".join(map(_once, pairs))
        if len(text) - len(kept) >= len(kept) - size:  # The last may have come only once.
            yield "removed the second copy of each piece", kept.encode(codec)


def _once(pair: str) -> str:
    first = pair[: len(pair) // 2]
    return first if first * 2 == pair else pair


def all_reversed(data: bytes) -> Proposals:
    """The first chunk came last, and so shows their size."""
    begin = SOUND_BEGIN.search(data, max(data.rfind(BEGIN_WORDS), 0))
    if not (begin and _has_every_byte(data, int(begin[1]))):
        return
    for text, codec in _readings(data):
        size = len(data[begin.start() :].decode(codec))
        chunks = (text[max(stop - size, 0) : stop] for stop in range(len(text), 0, -size))
        yield STEP, "".join(chunks).encode(codec)


def swap_in_the_end_line(data: bytes) -> Proposals:
    """Two of the last chunks changed places, and took the end line apart."""
    begin = SOUND_BEGIN.match(data)
    if not (begin and _has_every_byte(data, int(begin[1]))):
        return
    end_at = begin.end() + int(begin[1]) - len(data)  # From the end.
    for text, codec in _readings(data):
        for size in _USUAL_SIZES:
            last = (len(text) - 1) // size * size
            for start in range(last - size, max(len(text) - _END_LINE_BYTES - 2 * size, 0), -size):
                # The one that came first is shorter, if it was the last of all.
                middle = min(start + size, len(text) - size)
                tail = text[middle : middle + size] + text[start:middle] + text[middle + size :]
                if SOUND_END.match(
                    (text[max(start - _END_LINE_BYTES, 0) : start] + tail).encode(codec)[end_at:]
                ):
                    yield STEP, (text[:start] + tail).encode(codec)


def _has_every_byte(data: bytes, length: int) -> bool:
    return len(data) == envelope_size(length) + 1


def one_moved(damaged: Damaged) -> Bodies:
    """One chunk inside the body came a few places early or late."""
    if damaged.excess:
        return
    lead = len(BEGIN_FORMAT % (b"%d" % damaged.length))
    readings = list(_readings(damaged.body))
    for size in _USUAL_SIZES:
        for text, codec in readings:
            for start, middle, stop in _moves(-lead % size, size, len(text)):
                yield (text[:start] + text[middle:stop] + text[start:middle] + text[stop:]).encode(
                    codec
                )


def _moves(first: int, size: int, length: int) -> Iterator[tuple[int, int, int]]:
    for chunks in range(2, _MOST_PLACES_MOVED + 2):
        for start in range(first, length - chunks * size + 1, size):
            stop = start + chunks * size
            yield start, start + size, stop
            if chunks > 2:
                yield start, stop - size, stop
