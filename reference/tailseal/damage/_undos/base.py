"""What the undos share: the types of their table, and helpers that edit a text in linear time."""

from __future__ import annotations

import enum
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from tailseal.damage._lines import Damaged

# What an entry in the table of undos is.

Proposals = Iterator[tuple[str, bytes]]  # A step in words, and the text after it.
Bodies = Iterator[bytes]


class Shows(enum.Flag):
    """Where damage can be seen, which decides what its undo is given."""

    IN_LINES = enum.auto()  # In the begin line or the end line. The undo gets the whole text.
    IN_BODY = enum.auto()  # Both lines can be as they were. The undo gets the body alone.
    ANYWHERE = IN_LINES | IN_BODY


class Cost(NamedTuple):
    """The work of one proposal: passes over the text, and more for each of the `slow` signs in it."""

    passes: int
    slow: Mapping[bytes, int] = MappingProxyType({})


class Undo(NamedTuple):
    """Reverses a rule that a channel applied. It makes a few proposals, which others build on."""

    cause: str
    propose: Callable[[bytes], Proposals]
    shows: Shows
    cost: Cost
    # Only an undo that removes exact copies of what it keeps may lower the number of traces.
    drops_copies: bool = False


class Guess(NamedTuple):
    """For damage that destroyed a little: bodies to try, likeliest first. It ends a chain."""

    cause: str
    step: str
    bodies: Callable[[Damaged], Bodies]
    cost: Cost  # Of getting ready. Each body that is tried costs one more pass.
    most: int
    after: str | None = None  # Try it only once damage with this cause has been undone.


# Trying a change at some of many places, when nothing shows at which.

MOST_PLACES = 20_000
_MOST_EDITS = 20_000

Place = TypeVar("Place")


class Edit(NamedTuple):
    """The replacement of one range of bytes."""

    start: int
    stop: int
    new: bytes

    @property
    def growth(self) -> int:
        return len(self.new) - (self.stop - self.start)


def edited(body: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits to a body."""
    view, done = memoryview(body), 0
    pieces: list[bytes | memoryview] = []
    for start, stop, new in sorted(edits):
        pieces += view[done:start], new
        done = stop
    return b"".join([*pieces, view[done:]])


def some_of(places: Sequence[Place], count: int) -> Iterator[tuple[Place, ...]]:
    """Yield choices of `count` places. All that use only earlier places come first.

    The more places a choice has, the longer it takes to try, so the fewer choices there are.
    """
    if count <= 0:
        return iter(())
    choices = (
        (*others, places[last])
        for last in range(count - 1, len(places))
        # For one place there is nothing to copy, and copying would take quadratic time.
        for others in combinations(places[:last] if count > 1 else (), count - 1)
    )
    return islice(choices, 1 + _MOST_EDITS // count)


def in_turn(searches: Iterable[Iterator[Place]]) -> Iterator[Place]:
    """Take from each search in turn, so that a long one cannot keep the others waiting."""
    waiting = deque(searches)
    while waiting:
        search = waiting.popleft()
        for item in islice(search, 1):
            yield item
            waiting.append(search)


# Substitution in bounded memory, however many matches a text has.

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
    """Replace each match, as re.sub does, but fast if `replace` is cached. No match may be longer than `longest`."""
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
