"""Run the search of `repair` on one message of a log, within a share of work that keeps a scan linear."""

from __future__ import annotations

import re

from tailseal.damage._budget import PASSES, SMALL_WORK, Budget
from tailseal.damage._repair import Repair, Search
from tailseal.damage._scan.lines import ANY_NAME, LONGEST_DISGUISE
from tailseal.damage._scan.tape import Tape

LONGEST_MESSAGE = 4 << 20
# A prefix, or the opening of a JSON record, stands before a begin line.
LOOK_BACK = 1 << 16
_END_LINE_BYTES = 130
_LONGEST_END_LINE = 4096  # In its disguise.
_A_FEW_LINES = re.compile(rb"(?:[^\n]*\n){6}")
_WORK_FOR_EACH_MESSAGE = 1 << 23
_MOST_OVERLAP = 4


def mend(text: bytes) -> Repair | None:
    """Search with work that depends on this message alone, and not on the log around it."""
    work = min(_WORK_FOR_EACH_MESSAGE + PASSES * len(text), SMALL_WORK)
    return Search(text, Budget(work, is_strict=True)).run()


def mend_whole_input(text: bytes) -> Repair | None:
    """Repair an input that is one message and nothing else, with the work that `verify` has."""
    mended = Search(text, Budget(SMALL_WORK, is_strict=True)).run()
    return None if mended is None or mended.dropped_before or mended.dropped_after else mended


class Clipper:
    """Cuts a message out of a tape, with its whole first and last lines but no other's trace."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._clipped = 0

    def clip(self, first: int, last: int, *, reach: int = 0) -> bytes | None:
        """`first` and `last` are the offsets of its two lines. Its body may lie `reach` beyond them."""
        # Messages can lie inside each other, and each must not cost all of its length again.
        is_too_much = self._clipped > _MOST_OVERLAP * (last + LONGEST_MESSAGE)
        if is_too_much or last - first + reach > LONGEST_MESSAGE:
            return None
        text = self._before(first, reach) + self._tape.read(first, last + 1 - first)
        text += self._after(last + 1, reach)
        self._clipped += len(text)
        return text

    def _before(self, offset: int, reach: int) -> bytes:
        for size in (
            min(reach + LONGEST_DISGUISE, LOOK_BACK),
            LOOK_BACK,
        ):  # Mostly a little will do.
            text = self._tape.read(max(offset - size, 0), min(offset, size))
            line_start = text.rfind(b"\n", 0, max(len(text) - reach, 0)) + 1
            # The line before that one can say how the text is escaped, as YAML's does.
            start = text.rfind(b"\n", 0, max(line_start - 1, 0)) + 1
            for other in ANY_NAME.finditer(text, start):
                line_end = text.find(b"\n", other.end(), other.start() + _END_LINE_BYTES)
                start = line_end + 1 if line_end >= 0 else other.start() + _END_LINE_BYTES
            if start or line_start:
                break
        return text[start:]

    def _after(self, offset: int, reach: int) -> bytes:
        text = self._tape.read(offset, reach + _LONGEST_END_LINE)
        other = ANY_NAME.search(text)
        # A narrow screen wraps the end line into several.
        lines = _A_FEW_LINES.match(text, reach)
        return text[
            : min(other.start() if other else len(text), lines.end() if lines else len(text))
        ]
