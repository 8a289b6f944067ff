"""Text that is spread over JSON records, as a container's log and a streamed reply are.

    {"log":"A lin","stream":"stdout"}
    {"log":"e.\\n","stream":"stdout"}

The text is the values of one key, in order. No record is parsed as a whole, so it does not matter how
deep that key lies, or what stands before a record in its line.
"""

from __future__ import annotations

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tailseal.damage._undos.base import Proposals, replace_each
from tailseal.damage._undos.strings import ESCAPE, blank_hidden_quotes, unescape
from tailseal.envelope import NAME

_KEY = rb'[^"\n]{1,40}'
_FIELD = rb'"(%b)": ?"([^"\n]*)"'
_ANY_FIELD = re.compile(rb'": ?"')
_TRACE = re.compile(NAME + rb"[\\_]*/")  # Its slash can be escaped, and that escape blanked.
_MOST_KEYS = 1000
_MOST_KEYS_TRIED = 16


class _Log(NamedTuple):
    data: bytes
    blanked: bytes  # Of the same length, with no quote that is escaped.


def json_records(data: bytes) -> Proposals:
    """Join the values of one key across JSON records."""
    if not _ANY_FIELD.search(data):
        return
    log = _Log(data, blank_hidden_quotes(data))
    for key in islice(_keys_with_a_trace(log.blanked), _MOST_KEYS_TRIED):
        field = re.compile(_FIELD % re.escape(key))
        for shape in (None, _first_shape(log.blanked, field)):
            husks, values, other_lines = _taken_apart(log, field, shape)
            for between in (b"", b"\n"):  # Some logs keep each line's end, and some drop it.
                text = replace_each(ESCAPE, unescape, values.replace(b"\n", between))
                # Nothing is thrown away here, so the rest is reported as text around the message.
                yield "joined the text of JSON records", husks + text + other_lines


def _keys_with_a_trace(text: bytes) -> Iterator[bytes]:
    """Yield the keys whose values, joined, hold the format's name."""
    values: defaultdict[bytes, bytearray] = defaultdict(bytearray)
    repeated = set()
    for field in re.finditer(_FIELD % _KEY, text):
        if field[1] in values:
            repeated.add(field[1])
        elif len(values) == _MOST_KEYS:
            continue
        values[field[1]] += field[2]
    return (key for key in values if key in repeated and _TRACE.search(values[key]))


def _shape(line: bytes, field: re.Pattern[bytes]) -> bytes:
    """Return a record without its value and its digits: what the records of one source have in common."""
    return field.sub(b"", line).translate(None, b"0123456789").strip()


def _first_shape(text: bytes, field: re.Pattern[bytes]) -> bytes:
    """Return the shape of the first record that holds the format's name."""
    at = max(text.find(NAME), 0)
    lines = io.BytesIO(text)
    lines.seek(text.rfind(b"\n", 0, at) + 1)
    return _shape(lines.readline(), field)


def _taken_apart(log: _Log, field: re.Pattern[bytes], shape: bytes | None) -> tuple[bytes, ...]:
    """Return the records without their values; the values, one to a line; and the other lines.

    With a `shape`, only the records of that shape give values.
    """
    husks, values, other_lines = bytearray(), bytearray(), bytearray()
    for line, blanked in zip(io.BytesIO(log.data), io.BytesIO(log.blanked), strict=True):
        if not field.search(blanked) or (shape is not None and _shape(blanked, field) != shape):
            other_lines += line
            continue
        done = 0
        for found in field.finditer(blanked):
            husks += line[done : found.start(2)]
            values += line[found.start(2) : found.end(2)] + b"\n"
            done = found.end(2)
        husks += line[done:].removesuffix(b"\n") + b"\n"
    return bytes(husks), bytes(values), bytes(other_lines)
