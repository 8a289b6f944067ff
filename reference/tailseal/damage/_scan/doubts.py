"""Which hits may be only quoted by a damaged message.

A hit is in doubt if it lies between the two lines of a damaged message, or within the length that one
such line declares. A disguise makes a message longer than it declares, so a line that has no partner
also puts in doubt a *wide* span, of STRETCH times that length.

A wide span takes in many innocent neighbours. But a quotation has been through all that its message
has, so in a wide span a hit that is intact in a plainer form than that is safe:

    the line with no partner is           an intact hit is safe if it stands
    as it was sealed                      anywhere
    padded, prefixed or percent-escaped   in plain text
    in a string, 2 deep                   in plain text, or in JSON up to 2 deep
    among terminal codes                  nowhere

The greatest depth of JSON that is safe is the line's *safe depth*. A repaired hit is never safe.

A string that is no JSON, such as Python's, has no end that a scan can be sure of. So a line in one
also puts in doubt the rest of its line of the input.

The scanner passes a doubt on: to what a doubted string holds, and to what a repaired message holds.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping

from tailseal.damage._scan.hits import Hit
from tailseal.damage._scan.unpaired import Open

STRETCH = 32
NOWHERE, IN_PLAIN_TEXT, ANYWHERE = -1, 0, 99


class _Spans:
    """They must be added in the order of their ends."""

    def __init__(self) -> None:
        self._starts, self._stops = array("q"), array("q")

    def add(self, start: int, stop: int) -> None:
        while self._stops and start <= self._stops[-1]:
            start = min(start, self._starts.pop())
            self._stops.pop()
        self._starts.append(start)
        self._stops.append(stop)

    def __contains__(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self._stops[index]


class _Places:
    """Places in the order of the text, to be found by their line."""

    def __init__(self) -> None:
        self._lines, self._offsets = array("q"), array("q")

    def add(self, hit: Hit) -> None:
        self._lines.append(hit.line)
        self._offsets.append(hit.offset)

    def has_one_before(self, hit: Hit) -> bool:
        first = bisect_left(self._lines, hit.line)
        return first < bisect_right(self._lines, hit.line) and self._offsets[first] < hit.offset

    def has_one_after(self, hit: Hit) -> bool:
        last = bisect_right(self._lines, hit.line) - 1
        return last >= bisect_left(self._lines, hit.line) and self._offsets[last] > hit.offset


class Doubts:
    """It is told of lines in the order of the text, and is asked once the text has ended."""

    def __init__(self) -> None:
        self._declared_until = 0
        self._before_ends: defaultdict[int, _Spans] = defaultdict(_Spans)  # By safe depth.
        self._after_begins: defaultdict[int, _Spans] = defaultdict(_Spans)
        self._ends_in_no_json = _Places()
        self._begins_in_no_json = _Places()
        # Merged spans cannot be taken apart again, so those of the latest stray end line wait here.
        self._waiting: list[tuple[int, int, int]] = []

    def add_damaged_begin(self, declared_stop: int) -> None:
        self._declared_until = max(self._declared_until, declared_stop)

    def is_in_declared_span(self, offset: int) -> bool:
        return offset < self._declared_until

    def add_pair(self, begin: int, end: int) -> None:
        self._merge_waiting()
        self._before_ends[NOWHERE].add(begin + 1, end)

    def add_stray_end(self, end: Hit, safe_depth: int) -> None:
        self._merge_waiting()
        declared = end.declared or 0
        self._waiting.append((safe_depth, end.offset - 1 - STRETCH * declared, end.offset))
        if not end.in_json:  # Otherwise its span ends where its string starts, which is not known.
            self._waiting.append((NOWHERE, end.offset - 1 - declared, end.offset))

    def add_stray_end_in_no_json(self, end: Hit) -> None:
        self._ends_in_no_json.add(end)

    def take_back_stray_end(self, offset: int) -> None:
        """It has found its begin line after all."""
        self._waiting = [span for span in self._waiting if span[2] != offset]

    def finish(self, open_begins: Mapping[int, Open]) -> None:
        """Take the begin lines that are still open, by their length."""
        self._merge_waiting()
        spans = ((one.first + STRETCH * length, one) for length, one in open_begins.items())
        for stop, one in sorted(spans):
            self._after_begins[one.safe_depth].add(one.first + 1, stop)
        for begin in sorted(one.in_no_json for one in open_begins.values() if one.in_no_json):
            self._begins_in_no_json.add(begin)

    def cover(self, hit: Hit) -> bool:
        # What a repaired message quotes can cast doubt on its start, but never on its last line.
        offset = hit.last_offset or hit.offset
        for by_depth in (self._before_ends, self._after_begins):
            for safe_depth, spans in by_depth.items():
                if (hit.repaired or hit.depth > safe_depth) and offset in spans:
                    return True
        return self._begins_in_no_json.has_one_before(hit) or self._ends_in_no_json.has_one_after(
            hit
        )

    def _merge_waiting(self) -> None:
        while self._waiting:
            safe_depth, start, stop = self._waiting.pop()
            self._before_ends[safe_depth].add(start, stop)
