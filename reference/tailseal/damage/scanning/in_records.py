"""A second look at a log of JSON records, whose cuts can fall inside the very words that a scan seeks.

    {"delta": "TAIL"}
    {"delta": "SEAL/1 BEGIN"}

One pass finds the keys whose values divide a line like that. For each of those, the values are joined
and scanned, and each hit is traced back to the record that it starts in.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from tailseal.damage._undos.base import replace_each
from tailseal.damage._undos.strings import ESCAPE, blank_hidden_quotes, unescape
from tailseal.damage.scanning.hits import Hit
from tailseal.envelope import BEGIN_WORDS, CHUNK_BYTES, END_WORDS, TRACE, TailsealError

Read = Callable[[], Iterator[bytes]]  # Yields the text from its start.
Scan = Callable[[Iterator[bytes]], Iterable[Hit]]

_MOST_KEYS = 16
_EDGE_BYTES = 256  # Of a value. It holds a line's words, however they are escaped.
_FIELD = rb'"%b": ?"([^"\n]*)'
_KEY_BEFORE_VALUE = re.compile(rb'"([^"\n]{1,40})": ?\Z')


def _starts_of(words: bytes, then: bytes = b"") -> bytes:
    """Return a pattern for as much of `words` as is there, which can be none."""
    return b"".join(b"(?:" + re.escape(bytes([byte])) for byte in words) + then + b")?" * len(words)


# Many values end in the name's first letter, so only what follows that is looked for.
_NAME_REST = TRACE[1:]
_LINE_STARTS = [words[1:] for words in (BEGIN_WORDS, END_WORDS)]
_UNFINISHED_LINE = re.compile(
    b"(?=%b)(?:%b)\\Z"
    % (_NAME_REST[:1], b"|".join(_starts_of(one, b"[0-9]*") for one in _LINE_STARTS))
)
# A value can end in the first letters of a line only if one of these stands in it, with its quotes.
_SIGNS = (TRACE[:2] + b'"', TRACE[:3], b'"' + _NAME_REST[:1] + b'"', b'"' + _NAME_REST[:2])
_ANY_SIGN = re.compile(b"|".join(map(re.escape, _SIGNS)))


class _Value(NamedTuple):
    """One JSON string value, and where it is in the input."""

    offset: int
    line: int
    raw: bytes

    @property
    def text(self) -> bytes:
        return _decoded(self.raw)


def _decoded(raw: bytes) -> bytes:
    return replace_each(ESCAPE, unescape, raw) if b"\\" in raw else raw


def with_records_joined(read: Read, hits: Iterable[Hit], scan: Scan) -> Iterable[Hit]:
    """Return `hits`, corrected by what `scan` finds in the joined values of records."""
    keys = _keys_that_divide_a_line(read)
    if len(keys) > _MOST_KEYS:
        raise TailsealError(
            f"messages are spread over the values of more than {_MOST_KEYS} JSON keys"
        )
    for key in keys:
        hits = _rescan(read, key, list(hits), scan)
    return hits


def _keys_that_divide_a_line(read: Read) -> list[bytes]:
    """Find the JSON keys whose values, from one record to the next, share a begin or end line."""
    found: list[bytes] = []
    unfinished: dict[
        bytes, bytes
    ] = {}  # By key: the start of a line, at the end of its last value.
    for block in _blocks(read):
        has_sign = any(sign in block for sign in _SIGNS)
        if not (has_sign or unfinished):
            continue
        blanked = blank_hidden_quotes(block)
        for key in {*unfinished, *(_keys_with_a_sign(blanked) if has_sign else ())} - {*found}:
            start: bytes | None = unfinished.pop(key, b"")
            for field in re.finditer(_FIELD % re.escape(key), blanked):
                if start is not None:
                    start = _unfinished_after(start, block[field.start(1) : field.end(1)])
            if start is None:
                found.append(key)
            elif start:
                unfinished[key] = start
    return sorted(found)


def _keys_with_a_sign(blanked: bytes) -> Iterator[bytes]:
    """Yield the keys whose values hold part of a begin or end line."""
    at = 0
    while sign := _ANY_SIGN.search(blanked, at):
        opening = blanked.rfind(b'"', max(at - 1, 0), sign.start() + 1)
        if opening >= 0 and (
            key := _KEY_BEFORE_VALUE.search(blanked, max(opening - 45, 0), opening)
        ):
            yield key[1]
        if not (at := blanked.find(b'"', sign.start() + 1) + 1):
            return


def _unfinished_after(start: bytes, raw: bytes) -> bytes | None:
    """Return the start of a line that is left after this value, or None if the value divides one."""
    head = _decoded(raw[:_EDGE_BYTES])
    goes_on = head and _UNFINISHED_LINE.match(start + head[:1])
    if goes_on and (start + head).startswith(_NAME_REST):
        return None
    text = start + head if len(raw) <= _EDGE_BYTES else _decoded(raw[-_EDGE_BYTES:])
    line = _UNFINISHED_LINE.search(text)
    return line[0] if line else b""


def _blocks(read: Read) -> Iterator[bytes]:
    """Yield the text in pieces that divide no field: whole lines, or else up to a field's key."""
    waiting, tried = bytearray(), 0
    for chunk in read():
        waiting += chunk
        cut = waiting.rfind(b"\n", len(waiting) - len(chunk)) + 1
        if not cut and len(waiting) > 2 * tried:
            blanked = blank_hidden_quotes(bytes(waiting))
            key_end = blanked.rfind(b'":')
            cut = blanked.rfind(b'"', 0, key_end) if key_end >= 0 else len(waiting) - _EDGE_BYTES
            tried = len(waiting)
        if cut > 0:
            yield bytes(waiting[:cut])
            del waiting[:cut]
            tried = 0
    yield bytes(waiting)


def _values(read: Read, key: bytes) -> Iterator[_Value]:
    field, offset, line = re.compile(_FIELD % re.escape(key)), 0, 1
    for block in _blocks(read):
        counted = 0
        for found in field.finditer(blank_hidden_quotes(block)):
            line, counted = line + block.count(b"\n", counted, found.start()), found.start()
            yield _Value(offset + found.start(1), line, block[found.start(1) : found.end(1)])
        offset, line = offset + len(block), line + block.count(b"\n", counted)


def _joined(values: Iterator[_Value]) -> Iterator[bytes]:
    """Join the values' text into chunks."""
    text = bytearray()
    for value in values:
        text += value.text
        if len(text) >= CHUNK_BYTES:
            yield bytes(text)
            text.clear()
    yield bytes(text)


def _rescan(read: Read, key: bytes, hits: list[Hit], scan: Scan) -> list[Hit]:
    """Return `hits`, with those in this key's values replaced by the hits of the joined text."""
    joined = list(scan(_joined(_values(read, key))))
    joined, in_values = _trace_back(_values(read, key), joined, hits)
    others = [hit for hit in hits if hit.offset not in in_values]
    proved = [hit for hit in hits if hit.offset in in_values and hit.digest]
    in_one_record = {(hit.line, hit.digest): hit for hit in proved if not hit.repaired}
    # Joining is wrong for a log that drops each line's end, so what it does not prove stays proved.
    digests, proved_by_joining = {hit.digest for hit in joined}, _Extents(joined)
    kept = [
        hit
        for hit in proved
        if hit.repaired and hit.digest not in digests and not proved_by_joining.hold(hit)
    ]
    # A streamed reply often ends with a record that has all of it again.
    elsewhere, in_kept = {hit.digest for hit in others if hit.verdict == "intact"}, _Extents(kept)
    for hit in joined:
        quoted = hit.quoted or in_kept.hold(hit)
        if whole := in_one_record.get((hit.line, hit.digest)):
            others.append(whole._replace(quoted=quoted or whole.quoted))
        elif hit.digest and hit.digest not in elsewhere:
            others.append(
                hit._replace(verdict="altered", cause="escaped", repaired=True, quoted=quoted)
            )
        elif not (hit.digest or in_kept.hold(hit)):
            others.append(hit)
    return sorted([*others, *kept], key=lambda hit: hit.offset)


def _trace_back(
    values: Iterator[_Value], joined: list[Hit], hits: list[Hit]
) -> tuple[list[Hit], set[int]]:
    """Return the joined text's hits at their places in the log, and the offsets of `hits` in values.

    Escapes before a place in its record are not counted, so it can be a little early.
    """
    wanted = sorted({at for hit in joined for at in (hit.offset, hit.last_offset)}, reverse=True)
    raw_offsets = [hit.offset for hit in reversed(hits)]
    places: dict[int, tuple[int, int]] = {}
    in_values, start = set(), 0
    for value in values:
        stop = start + len(value.text)
        while wanted and wanted[-1] < stop:
            places[wanted[-1]] = value.offset + wanted[-1] - start, value.line
            wanted.pop()
        while raw_offsets and raw_offsets[-1] < value.offset + len(value.raw):
            if (offset := raw_offsets.pop()) >= value.offset:
                in_values.add(offset)
        start = stop
    traced = [
        hit._replace(
            offset=places[hit.offset][0],
            line=places[hit.offset][1],
            last_offset=hit.last_offset and places[hit.last_offset][0],
            in_json=True,
        )
        for hit in joined
    ]
    return traced, in_values


class _Extents:
    """The lines of a log that proved messages take up."""

    def __init__(self, hits: list[Hit]) -> None:
        self._hits = [hit for hit in hits if hit.digest and not hit.quoted]
        self._offsets = [hit.offset for hit in self._hits]

    def hold(self, hit: Hit) -> bool:
        index = bisect_right(self._offsets, hit.offset) - 1
        return index >= 0 and hit.offset <= self._hits[index].last_offset
