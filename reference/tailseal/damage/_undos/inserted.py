"""Terminal codes and invisible characters that were added to a text."""

from __future__ import annotations

import re
from itertools import islice

from tailseal.damage._disguises import INVISIBLE, TERMINAL_CODE
from tailseal.damage._frame import Damaged
from tailseal.damage._undos.choices import Edit, edited, some_of
from tailseal.damage._undos.kinds import Bodies, Proposals
from tailseal.damage._undos.slices import kinds_in, replace_each

_LONGEST_CODE = 2100
_MOST_MIXED = 30


def terminal_codes(data: bytes) -> Proposals:
    if b"\x1b" in data:
        yield "removed terminal codes", replace_each(TERMINAL_CODE, _nothing, data, _LONGEST_CODE)


def _nothing(_: bytes) -> bytes:
    return b""


def invisible_characters(data: bytes) -> Proposals:
    if not (kinds := kinds_in(INVISIBLE, data)):
        return
    yield "removed invisible characters", replace_each(INVISIBLE, _nothing, data)
    # A body can have some of its own: many emoji hold a joiner.
    for kind in kinds if len(kinds) > 1 else ():
        yield f"removed each U+{ord(kind.decode()):04X}", data.replace(kind, b"")


def some_insertions(damaged: Damaged) -> Bodies:
    """The body has codes or invisible characters of the same kind as those that were added."""
    if damaged.excess <= 0:
        return
    found = islice(re.finditer(b"%b|%b" % (TERMINAL_CODE, INVISIBLE), damaged.body), _MOST_MIXED)
    removals = [Edit(*match.span(), b"") for match in found]
    # Mostly either few were added, or few are the body's own.
    for count in range(1, len(removals)):
        for chosen in some_of(removals, count):
            for edits in (chosen, set(removals).difference(chosen)):
                fits = sum(edit.growth for edit in edits) == -damaged.excess
                yield edited(damaged.body, edits) if fits else b""  # A miss has to be counted too.
