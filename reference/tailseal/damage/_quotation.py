"""Whether a proved envelope may be only a quotation, in a message whose own lines are disguised.

A frame has no trace outside it. But a trace can hide there: behind an invisible character, or
divided between two records of a log.
"""

from __future__ import annotations

import re
from itertools import islice

from tailseal.damage._disguises import ANY_TRACE
from tailseal.damage._frame import Damaged
from tailseal.damage._undos import LINE_UNDOS
from tailseal.damage._undos.kinds import Shows
from tailseal.damage._undos.records import json_records
from tailseal.envelope import BEGIN_KIND, END_KIND, LENGTH_KEY, LENGTH_PATTERN

_MOST_LINES = 100
_REST_OF_A_LINE = re.compile(
    rb"(?:%b|%b)%b%b(?=[\s\\])" % (BEGIN_KIND, END_KIND, LENGTH_KEY, LENGTH_PATTERN)
)


def may_be_quoted(damaged: Damaged, data: bytes) -> bool:
    """`data` is the input as it came, before the undos that gave `frame`."""
    outside = damaged.before + b"\n" + damaged.after
    for undo in LINE_UNDOS:
        if undo.shows is Shows.ANYWHERE:
            outside = next(undo.propose(outside), ("", outside))[1]
    if ANY_TRACE.search(outside) or _has_a_longer_message(data, damaged):
        return True
    _, joined = next(json_records(data), ("", b""))
    return _has_a_longer_message(joined, damaged)


def _has_a_longer_message(text: bytes, damaged: Damaged) -> bool:
    """An undo may have removed what a cut left of a line. A message is longer than what it quotes."""
    longer = (line for line in _REST_OF_A_LINE.finditer(text) if int(line[1]) > damaged.length)
    return any(line[0] not in damaged.body for line in islice(longer, _MOST_LINES))
