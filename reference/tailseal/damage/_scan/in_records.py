"""A second look at a log of JSON records, whose cuts can fall inside the very words that a scan seeks.

The text of the records is joined and scanned, and each hit is traced back to the record that it
starts in.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable

from tailseal.damage._disguises import ANY_LINE
from tailseal.damage._json_string import ESCAPE, unescape
from tailseal.damage._scan.hits import Hit
from tailseal.damage._undos.records import value_spans
from tailseal.damage._undos.slices import replace_each

_Scan = Callable[[bytes], Iterable[Hit]]


def with_records_joined(data: bytes, hits: Iterable[Hit], scan: _Scan) -> Iterable[Hit]:
    for spans in value_spans(data):
        records = _Records(data, spans)
        if records.divide_a_line():
            hits = records.rescan(hits, scan)
    return hits


class _Records:
    """The values of one key."""

    def __init__(self, data: bytes, spans: list[tuple[int, int]]) -> None:
        self._data = data
        self._spans = spans
        self._raw_starts = [start for start, _ in self._spans]
        self._joined_starts = []
        joined = bytearray()
        for start, stop in self._spans:
            self._joined_starts.append(len(joined))
            joined += replace_each(ESCAPE, unescape, data[start:stop])
        self._joined = bytes(joined)

    def divide_a_line(self) -> bool:
        """Whether a record starts within the words or the length of a begin line or an end line."""
        return any(
            bisect_right(self._joined_starts, line.start())
            != bisect_right(self._joined_starts, line.end() - 1)
            for line in ANY_LINE.finditer(self._joined)
            if line[3]
        )

    def rescan(self, hits: Iterable[Hit], scan: _Scan) -> list[Hit]:
        """Return `hits`, with those in the records replaced by what `scan` finds in the joined text."""
        hits, others, intact = list(hits), [], {}
        for hit in hits:
            if not self._holds(hit.offset):
                others.append(hit)
            elif hit.verdict == "intact":
                intact[hit.line, hit.digest] = hit
        # A streamed reply often ends with a record that has all of it again.
        elsewhere = {hit.digest for hit in others if hit.verdict == "intact"}
        line, counted, in_two_forms = 1, 0, 0
        for found in scan(self._joined):
            offset = self._raw_offset(found.offset)
            line, counted = line + self._data.count(b"\n", counted, offset), offset
            hit = found._replace(offset=offset, line=line, in_json=True)
            if hit.digest in elsewhere and (line, hit.digest) not in intact:
                in_two_forms += 1
                continue
            if whole := intact.get((line, hit.digest)):  # One record holds all of it.
                hit = whole._replace(quoted=hit.quoted)
            elif hit.digest:
                hit = hit._replace(verdict="altered", cause="escaped", repaired=True)
            others.append(hit)
        # Joining is wrong for a log that drops each line's end, and then it proves less.
        if _count_proved(others) + in_two_forms < _count_proved(hits):
            return hits
        return sorted(others, key=lambda hit: hit.offset)

    def _holds(self, offset: int) -> bool:
        index = bisect_right(self._raw_starts, offset) - 1
        return index >= 0 and offset < self._spans[index][1]

    def _raw_offset(self, joined_offset: int) -> int:
        """Escapes in its record before that place are not counted, so it can be a little early."""
        index = bisect_right(self._joined_starts, joined_offset) - 1
        return self._raw_starts[index] + joined_offset - self._joined_starts[index]


def _count_proved(hits: list[Hit]) -> int:
    return sum(bool(hit.digest) for hit in hits)
