"""Pieces of a message that came twice."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice

from tailseal.damage._lines import SOUND_BEGIN, SOUND_END, Damaged, find_damaged
from tailseal.damage._undos.base import (
    MOST_PLACES,
    Bodies,
    Edit,
    Proposals,
    edited,
    in_turn,
    some_of,
)
from tailseal.envelope import (
    BEGIN_WORDS,
    DIGEST_KEY,
    DIGEST_PATTERN,
    END_WORDS,
    NAME,
    PAD_BYTES,
    envelope_size,
)

_MOST_COPIES = 20_000
_MOST_REPEATS = 8
_SHORTEST_PIECE = 8  # Anything shorter stands twice in most texts.
STEP = "removed a piece that came twice"
_BLOCK = 1 << 18
_BEGIN_WORDS = re.compile(BEGIN_WORDS + rb"([0-9]{1,15})\s")


def restarts(data: bytes) -> Proposals:
    """Keep one copy of a message that starts more than once, if each other start is a beginning of it."""
    begin = _BEGIN_WORDS.search(data)
    if not begin or not 1 < data.count(begin[0]) <= _MOST_COPIES:
        return
    # A body is too short to quote a message of its own length, so these are no quotations.
    before, *starts = data.split(begin[0])
    own_end = re.compile(END_WORDS + begin[1] + DIGEST_KEY + DIGEST_PATTERN)
    copies, between = [], []
    for start in starts:
        end = own_end.search(start)
        stop = end.end() if end else len(start)
        copies.append(start[:stop].rstrip(PAD_BYTES))
        between.append(start[stop:])
    longest = max(copies, key=len)
    if all(map(longest.startswith, copies)):
        step = "removed a second copy of the message, or of its start"
        yield step, b"".join([before, begin[0], longest, *between])


def start_again_later(data: bytes) -> Proposals:
    """Remove a second copy of the first piece, from between two later ones."""
    damaged = find_damaged(data)
    if damaged and damaged.excess > 0:
        start = len(damaged.before)
        at = data.find(data[start : start + damaged.excess], start + damaged.excess)
        if at >= 0:
            yield STEP, data[:at] + data[at + damaged.excess :]


def doubled_lines(data: bytes) -> Proposals:
    """Remove the second copy of each line, as a logger with two handlers writes."""
    start = data.rfind(b"\n", 0, max(data.find(NAME), 0)) + 1
    if not re.match(rb"([^\n]{20,300}\n)\1", data[start : start + 602]):
        return
    kept, first_copy = bytearray(), None
    for line in io.BytesIO(data):
        if line == first_copy:
            first_copy = None
        else:
            kept += line
            first_copy = line
    yield "removed the second copy of each line", bytes(kept)


def repeat_across_a_line(data: bytes) -> Proposals:
    """Remove a repeat that takes in some of the begin line or the end line."""
    begin = _BEGIN_WORDS.search(data)
    if not begin:
        return
    excess = len(data.strip(PAD_BYTES)) - envelope_size(int(begin[1]))
    for at in islice(_adjacent_repeats(data, excess), 2) if excess >= _SHORTEST_PIECE else ():
        yield STEP, data[:at] + data[at + excess :]


def piece_after_the_end(data: bytes) -> Proposals:
    """Remove a piece of the message that came again after its end line."""
    begin = SOUND_BEGIN.match(data, max(data.find(NAME), 0))
    at = data.find(b"\n" + END_WORDS + begin[1] + b" ") if begin else -1
    if at >= 0 and (end := SOUND_END.match(data, at)):
        message, piece = data[: end.end()], data[end.end() :].strip(PAD_BYTES)
        if len(piece) >= 2 * _SHORTEST_PIECE and piece in message:
            yield STEP, message


def in_the_body(damaged: Damaged) -> Bodies:
    """Guess which piece of the body came twice."""
    if damaged.excess > 0:
        yield from in_turn([_without_adjacent_repeats(damaged), _without_a_distant_repeat(damaged)])


def _without_adjacent_repeats(damaged: Damaged) -> Bodies:
    """Yield the body without a piece that came twice in a row, or without several of one size."""
    for count in range(1, _MOST_REPEATS + 1):
        size, rest = divmod(damaged.excess, count)
        if rest or (count > 1 and size < _SHORTEST_PIECE):
            continue
        offsets = islice(_adjacent_repeats(damaged.body, size), MOST_PLACES)
        places = [Edit(at, at + size, b"") for at in offsets]
        for chosen in islice(some_of(places, count), 200):
            yield edited(damaged.body, chosen)
        yield damaged.body  # So that looking is counted as work, even if it found nothing.


def _adjacent_repeats(text: bytes, size: int) -> Iterator[int]:
    """Yield the offsets of `size` bytes that the same bytes follow.

    XOR of the text with itself, shifted by `size`, gives a run of that many zeros at each.
    """
    if 2 * size > len(text):
        return
    differences = bytearray()
    for start in range(size, len(text), _BLOCK):
        later = text[start : start + _BLOCK]
        earlier = text[start - size : start - size + len(later)]
        xor = int.from_bytes(earlier, "little") ^ int.from_bytes(later, "little")
        differences += xor.to_bytes(len(later), "little")
    zeros, at = bytes(size), 0
    while (at := differences.find(zeros, at)) >= 0:
        yield at
        at += size


def _without_a_distant_repeat(damaged: Damaged) -> Bodies:
    """Yield the body without a piece that came again later. Blocks of half its size are searched for."""
    body, size = damaged.body, damaged.excess
    half = size // 2
    for at in range(half, len(body) - half + 1, half) if size >= 2 * _SHORTEST_PIECE else ():
        first = body.find(body[at : at + half], 0, at)
        if first < 0:
            yield body  # So that looking is counted as work.
            continue
        distance = at - first
        start = at - _common_end(body[max(first - half, 0) : first], body[at - half : at])
        # By chance, the bytes before the two copies can agree as well.
        for cut in range(start, min(start + _SHORTEST_PIECE, at) + 1):
            if body[cut : cut + size] == body[cut - distance : cut - distance + size]:
                yield body[:cut] + body[cut + size :]
        yield body


def _common_end(one: bytes, other: bytes) -> int:
    """Return how many bytes two texts have in common at their ends."""
    xor = int.from_bytes(one, "little") ^ int.from_bytes(other[len(other) - len(one) :], "little")
    return len(one) - (xor.bit_length() + 7) // 8
