"""What an entry in the table of undos is."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from tailseal.damage._frame import Damaged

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
