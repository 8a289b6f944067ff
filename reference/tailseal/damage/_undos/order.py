"""Pieces of a message that came in the wrong order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from tailseal._support.text import is_utf8
from tailseal.damage._lines import SOUND_BEGIN, SOUND_END, Damaged
from tailseal.damage._undos.base import MOST_PLACES, Bodies, Proposals, in_turn
from tailseal.envelope import BEGIN_FORMAT, BEGIN_WORDS, END_PATTERN, NAME, envelope_size

STEP = "put the pieces in order"
_MOST_CUTS = 6
_END_LINE = re.compile(END_PATTERN.removeprefix(b"\n") + b"\n?")


def rotation(data: bytes) -> Proposals:
    """Move the text before the begin line to the end.

    Two pieces changed places, and nothing else came. The cut may even be in the end line.
    """
    begin = SOUND_BEGIN.search(data)
    if begin and len(data) == envelope_size(int(begin[1])) + 1:
        yield STEP, data[begin.start() :] + data[: begin.start()]


def end_before_begin(data: bytes) -> Proposals:
    """Reorder a message whose end line came before its begin line.

    The last piece came before the first:  TAIL, end line, BETWEEN, begin line, HEAD.
    """
    if not (lines := _own_lines(data)) or lines[0].start() < lines[1].end():
        return
    begin, end = lines
    tail, between, head = data[: end.start()], data[end.end() : begin.start()], data[begin.end() :]
    wanted = int(begin[1]) + 1  # The body, and the LF after it.
    missing = wanted - len(head) - len(tail)
    if missing > 0:
        # Either the middle piece stands between the lines, or a chat trimmed line ends at the cut.
        middle = between if missing == len(between) else b"\n" * min(missing, 2)
        if len(middle) == missing:
            rest = b"" if middle is between else between
            yield STEP, begin[0] + head + middle + tail + end[0] + rest
        return
    for taken in islice(_head_lengths(head, tail, wanted), _MOST_CUTS):
        skipped = len(tail) - (wanted - taken)
        message = begin[0] + head[:taken] + tail[skipped:] + end[0]
        yield STEP, tail[:skipped] + message + between + head[taken:]


def _own_lines(data: bytes) -> tuple[re.Match[bytes], re.Match[bytes]] | None:
    """Return the message's own two lines. It is longer than any that it quotes, so they declare the greatest length."""
    begins = islice(SOUND_BEGIN.finditer(data), MOST_PLACES)
    ends = islice(_END_LINE.finditer(data), MOST_PLACES)
    begin, end = (max(found, key=_length, default=None) for found in (begins, ends))
    return (begin, end) if begin and end and begin[1] == end[1] else None


def _length(line: re.Match[bytes]) -> int:
    return int(line[1])


def _head_lengths(head: bytes, tail: bytes, wanted: int) -> Iterator[int]:
    """Yield each length that the head may have, where other text follows it or comes before the tail."""
    most, least = min(wanted, len(head)), max(wanted - len(tail), 0)
    yield from (most, least)
    for line_end in islice(re.compile(b"\n").finditer(head, least, most), MOST_PLACES):
        for taken in (line_end.end(), line_end.start()):
            if tail.endswith(b"\n", 0, len(tail) - (wanted - taken)):
                yield taken


def piece_outside(damaged: Damaged) -> Bodies:
    """Guess where a piece belongs that came before the begin line, or after the end line."""
    body, missing = damaged.body, -damaged.excess
    outside = (damaged.before[-missing:], damaged.after.removeprefix(b"\n")[:missing])
    pieces = [piece for piece in outside if len(piece) == missing and piece.strip()]
    if not pieces:
        return
    # Pieces are mostly all of one size, or are cut at the line that is nearest to that.
    lead = len(BEGIN_FORMAT % (b"%d" % damaged.length))
    even_cuts = range(-lead % missing, len(body) + 1, missing)
    line_starts = sorted(_line_starts(body), key=lambda at: min(at % missing, -at % missing))
    for at in chain(islice(even_cuts, 16), line_starts, even_cuts, range(len(body) + 1)):
        for piece in pieces:
            yield body[:at] + piece + body[at:]


def swapped_neighbours(damaged: Damaged) -> Bodies:
    """Guess which two runs of lines in the body changed places."""
    if damaged.excess:
        return
    body, starts = damaged.body, _line_starts(damaged.body)
    searches = [_cuts_by_count_of_lines(starts), _cuts_by_line(starts)]
    for start, middle, stop in in_turn(searches):
        yield b"".join((body[:start], body[middle:stop], body[start:middle], body[stop:]))


def _line_starts(body: bytes) -> list[int]:
    return [0, *(end.end() for end in islice(re.finditer(b"\n", body), MOST_PLACES))]


def _cuts_by_count_of_lines(starts: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the bounds of two neighbouring runs that have equally many lines."""
    for lines in range(1, len(starts) // 2 + 1):
        yield from zip(starts, starts[lines:], starts[2 * lines :], strict=False)


def _cuts_by_line(starts: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the bounds of any two neighbouring runs of lines, the shortest first."""
    for lines in range(2, len(starts)):
        for first in range(len(starts) - lines):
            for middle in range(first + 1, first + lines):
                yield starts[first], starts[middle], starts[first + lines]


# A message that went in chunks of one size, counted in bytes or in characters.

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
    """Remove the second copy of each chunk. The first chunk stands twice, and so shows their size."""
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
    """Return half of a text that is the same twice over, or else all of it."""
    first = pair[: len(pair) // 2]
    return first if first * 2 == pair else pair


def all_reversed(data: bytes) -> Proposals:
    """Reverse the order of the chunks. The first chunk came last, and so shows their size."""
    begin = SOUND_BEGIN.search(data, max(data.rfind(BEGIN_WORDS), 0))
    if not (begin and _has_every_byte(data, int(begin[1]))):
        return
    for text, codec in _readings(data):
        size = len(data[begin.start() :].decode(codec))
        chunks = (text[max(stop - size, 0) : stop] for stop in range(len(text), 0, -size))
        yield STEP, "".join(chunks).encode(codec)


def swap_in_the_end_line(data: bytes) -> Proposals:
    """Swap back two of the last chunks, whose exchange took the end line apart."""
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
    """Whether the text is exactly as long as an envelope with a body of this length."""
    return len(data) == envelope_size(length) + 1


def one_moved(damaged: Damaged) -> Bodies:
    """Guess which chunk in the body came a few places early or late."""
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
    """Yield the bounds of each exchange that moves one chunk by a few places."""
    for chunks in range(2, _MOST_PLACES_MOVED + 2):
        for start in range(first, length - chunks * size + 1, size):
            stop = start + chunks * size
            yield start, start + size, stop
            if chunks > 2:
                yield start, stop - size, stop
