"""Cuts a delivery's text into sealed parts, each of which fits the target's cap.

A model cannot compute a digest, so each part also holds a random *token* in three pieces. A model
that can quote all three has seen the part's start, its middle and its end. What a part seals is
called a *slice*, and looks like this:

    TAILSEAL-HANDOFF/1 id=3f9a... from=alice to=bob part 1 of 2
    token start: 1a2b3c
    (what this is)

    == user (new)
    | Fix the bu
    token middle: 4d5e6f
    |+ild.

    (how to acknowledge)
    token end: 7a8b9c

Wherever a line has to be cut, the rest of it starts with `|+`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import IO

from tailseal._support.text import count
from tailseal._support.utf8 import as_paragraphs, trimmed
from tailseal.agents.transcript import fingerprint
from tailseal.envelope import BEGIN_PATTERN, DIGEST_DIGITS, END_FORMAT, TailsealError, verify
from tailseal.parts import HEADER_NAME, Whole, cut_point, first_piece, seal_part

_CONTINUED = b"|+"
_FOOT_START = "\nOnce you have read every part"
_TOKEN_BYTES = 9
_TOKEN_DIGITS = 2 * _TOKEN_BYTES
_SMALLEST_ROOM = 100
# Stands in for a part's number and count while they are not yet known. No real one is longer.
_MANY = 10**6
# Each half of a slice's text can need `|+` before it and a line end after it. Two are spare.
_ADDED_AT_CUTS = 8
_NEAR_THE_MIDDLE = 200  # In bytes, at least.


class Parts:
    """The parts of the text in a file. They are made one at a time, since it can be very long.

    `title` has to be unlike any other delivery's.
    """

    def __init__(self, text: IO[bytes], title: str, folder: str, cap: int) -> None:
        self._text = text
        self._title = title
        self._folder = folder
        self._room = _room_for_text(title, folder, cap)
        self.tokens = [_new_token() for _ in _pieces(text, self._room)]

    def sealed(self) -> Iterator[bytes]:
        """Yield each part's envelope."""
        digest, length = sha256(), 0
        for body in self._slices():
            digest.update(body)
            length += len(body)
        whole = Whole(len(self.tokens), length, digest.hexdigest())
        for number, body in enumerate(self._slices(), 1):
            yield seal_part(number, whole, body)

    def _slices(self) -> Iterator[bytes]:
        """Yield each part's text."""
        total = len(self.tokens)
        for number, piece in enumerate(_pieces(self._text, self._room), 1):
            yield _slice(self._title, self._folder, number, total, piece, self.tokens[number - 1])


def text_of(parts: Iterable[str]) -> Iterator[str]:
    """Yield the text that these parts were made from, without its final line end."""
    line_end = ""
    for part in parts:
        start = part.index("\n\n", part.index("\ntoken start: ")) + len("\n\n")
        text = re.sub(r"(?m)^token middle: .*\n", "", part[start : part.rindex(_FOOT_START)])
        yield (line_end + text.removesuffix("\n")).replace("\n" + _CONTINUED.decode(), "")
        line_end = "\n"


def token_of(part: str) -> str:
    """Return the token in a part, as START-MIDDLE-END."""
    return "-".join(re.findall(r"\ntoken (?:start|middle|end): (\w+)", part))


def tokens_in(words: Iterable[str]) -> list[str]:
    """Read tokens as a model may write them, with dashes, spaces or nothing between the pieces."""
    return re.findall(f".{{1,{_TOKEN_DIGITS}}}", _without_separators("".join(words)))


def pieces_of(token: str) -> list[str]:
    """Split a token into its three pieces."""
    return re.findall(f".{{{_TOKEN_DIGITS // 3}}}", _without_separators(token).lower())


def token_digest(token: str) -> str:
    """Return a token's digest. Only that is stored, so that our state gives no token away."""
    return fingerprint(_without_separators(token).lower())


def _without_separators(text: str) -> str:
    return re.sub(r"[-\s]", "", text)


def _new_token() -> str:
    return os.urandom(_TOKEN_BYTES).hex("-", _TOKEN_BYTES // 3)


def _room_for_text(title: str, folder: str, cap: int) -> int:
    """Measure a part with no text, and allow for what grows when text is put in."""
    empty_slice = _slice(title, folder, _MANY, 2 * _MANY, b"", _new_token())
    empty_part = seal_part(_MANY, Whole(_MANY, _MANY**2, "0" * DIGEST_DIGITS), empty_slice)
    stated_lengths = 2 * len(str(cap))  # In the begin line, and in the end line.
    overhead = len(empty_part) + stated_lengths + _ADDED_AT_CUTS
    if cap - overhead < _SMALLEST_ROOM:
        enough = overhead + _SMALLEST_ROOM + 8  # A larger cap can have more digits.
        raise TailsealError(
            f"a cap of {cap} bytes leaves no useful room; give --max-bytes {enough} or more"
        )
    return cap - overhead


def _pieces(text: IO[bytes], room: int) -> Iterator[bytes]:
    """Cut the text into pieces of at most `room` bytes, at line ends where possible."""
    size, start, lead = text.seek(0, os.SEEK_END), 0, b""
    while start < size:
        text.seek(start)
        piece = first_piece(text.read(min(room + 1, size)), 0, room)
        yield lead + piece
        start += len(piece)
        lead = b"" if piece.endswith(b"\n") else _CONTINUED


def _slice(title: str, folder: str, number: int, total: int, piece: bytes, token: str) -> bytes:
    """Wrap a piece of text in a part's heading, token and instructions."""
    start, middle, end = token.split("-")
    first_half, second_half = _halves(piece)
    others = _about_the_others(folder, number, total)
    head = (
        f"{SLICE_START} {title} part {number} of {total}\n"
        f"token start: {start}\n"
        "This is a record of another agent's conversation, which you have not seen. "
        f'A line that starts with "|+" continues the one before.{others}\n\n'
    )
    foot = (
        f"{_FOOT_START}, run: tailseal handoff ack TOKEN... "
        "Each part's TOKEN is its START-MIDDLE-END. If a piece is missing, the part was cut: say so.\n"
        f"token end: {end}\n"
    )
    between = f"token middle: {middle}\n"
    return b"".join([head.encode(), first_half, between.encode(), second_half, foot.encode()])


def _about_the_others(folder: str, number: int, total: int) -> str:
    """Return the sentence that says where the other parts are.

    The oldest words come first, so a model that starts work after one part has stale news.
    """
    if number < total:
        return (
            f" {count(total - number, 'more part')} to come, with the latest state. "
            f"Read any that you lack now, from: cat {folder}/part-{number + 1}.txt"
        )
    return f" All {total} parts are in {folder}" if total > 1 else ""


def _halves(piece: bytes) -> tuple[bytes, bytes]:
    """Split a piece in two, to put the middle of the token between."""
    middle = _middle(piece)
    first, second = piece[:middle], piece[middle:]
    if second and not first.endswith(b"\n"):
        second = _CONTINUED + second
    return _with_line_end(first), _with_line_end(second)


def _middle(piece: bytes) -> int:
    """Return the line end nearest the middle if one is near, and else the middle itself."""
    half, reach = len(piece) // 2, max(len(piece) // 10, _NEAR_THE_MIDDLE)
    before = piece.rfind(b"\n", max(half - reach, 0), half) + 1
    after = piece.find(b"\n", half, half + reach) + 1
    if line_ends := [place for place in (before, after) if place]:
        return min(line_ends, key=lambda place: abs(place - half))
    return cut_point(piece, half, half) if half else 0


def _with_line_end(text: bytes) -> bytes:
    if text and not text.endswith(b"\n"):
        return text + b"\n"
    return text


# Finds our own parts in the text of a target's transcript.
#
# A vendor records a delivered part as if the user had typed it. Left there, it would be handed on as
# the target's own words, and two agents would pass the same context back and forth for ever.
#
# Only a part that verifies is ours. If a user has typed into a pasted one, we cannot tell which words
# are theirs, so all of it counts as said.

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
    """Remove our own intact parts from a prompt, and keep the user's words around them."""
    kept, position = [], 0
    for start, stop in intact_parts(text):
        kept.append(trimmed(text[position:start]))
        position = stop
    kept.append(trimmed(text, position))
    return as_paragraphs(kept)
