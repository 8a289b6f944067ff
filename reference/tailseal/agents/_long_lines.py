"""Parses a line of many megabytes, in little more memory than the line takes.

`json.loads` can take twenty times as much: four bytes for each character if one is an emoji, and
some hundreds for each small object. So it is given only short values, and long ones are kept small:

    a long string     becomes its UTF-8 bytes
    a long array      becomes a `LongList`, which parses its short items again whenever it is read
    a long object     becomes a dict; or, with thousands of members, a `WideObject`

One pass over the brackets, commas and quotes finds the long values. Between them lie *runs* of
short ones:

    [{"text":"a"},{"text":"b"},{"text":"...40 MB..."},{"text":"c"}]
     '---------- a run -------' '-- a long object --' '-- a run -'
"""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from tailseal._support.utf8 import as_utf8

_LONG = 1 << 16  # In bytes of JSON.
_MOST_MEMBERS = 10_000
_DEEPEST = 1000  # About where json.loads gives up.
_TOKEN = re.compile(rb'"[^"]*"|[\[\]{},]')
_QUOTE, _COMMA, _OPENERS = ord('"'), ord(","), b"[{"
_CLOSERS = {b"[": b"]", b"{": b"}"}
# Some of a string, which ends neither inside an escape nor inside a character.
_PIECE_OF_STRING = re.compile(
    rb"(?s)(?:[^\\]{1,1024}|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.){1,256}[\x80-\xbf]{0,3}"
)
_COLON = re.compile(rb"\s*:")


class LongList:
    """A JSON array that can only be iterated over."""

    def __init__(self) -> None:
        # Each is the JSON of a run, or a list of one long item.
        self.sections: list[bytes | list[Any]] = []

    def __iter__(self) -> Iterator[Any]:
        for section in self.sections:
            yield from _parse(section) if isinstance(section, bytes) else section

    def __repr__(self) -> str:
        return repr(list(self))  # A record with no id is keyed by this.


class WideObject(dict[str, Any]):
    """A JSON object that holds its first members, and parses the others again to look one up."""

    def __init__(self) -> None:
        self.later_runs: list[bytes] = []

    def __missing__(self, key: str) -> Any:
        for members in map(_parse, reversed(self.later_runs)):
            if key in members:
                return members[key]
        raise KeyError(key)

    def __contains__(self, key: Any) -> bool:
        return self.get(key, self) is not self

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default


def is_list(value: object) -> bool:
    return isinstance(value, (list, LongList))


class _Container:
    """An array or object whose closing bracket has not been reached."""

    def __init__(self, line: bytes, start: int) -> None:
        self._line = line
        self.start = start  # Where its opening bracket is.
        self.run_start = start + 1  # Where the items begin that are not yet in `value`,
        self.item_start = start + 1  # and where the last of those does.
        self.long_item: tuple[int, int, Any] | None = None  # Where it starts and stops, and itself.
        self.value: Any = None

    def end_item(self, stop: int, closer: bytes = b"") -> None:
        """Call this at the closing bracket, and at a comma after a long item or a long run."""
        opener = self._line[self.start : self.start + 1]
        if closer and closer != _CLOSERS[opener]:
            raise ValueError("the brackets do not match")
        if self.value is None:
            self.value = LongList() if opener == b"[" else WideObject()
        if self.long_item:
            if self.item_start > self.run_start:
                self._add_run(opener, self.item_start - 1)
            self._add_long_item(opener, self.long_item, stop)
        else:
            self._add_run(opener, stop)
        self.run_start = stop + 1
        self.long_item = None

    def take_record(self, stop: int) -> Any:
        """For the line itself: return the record that ends at `stop`. Another can start there."""
        if self.long_item:
            start, end, record = self.long_item
            _parse(self._line[self.item_start : start] + b"[]" + self._line[end:stop])
        else:
            record = _parse(self._line[self.item_start : stop])
        self.item_start, self.long_item = stop, None
        return record

    def _add_run(self, opener: bytes, stop: int) -> None:
        run = opener + self._line[self.run_start : stop] + _CLOSERS[opener]
        items = _parse(run)  # Also for an array, so that a broken line is known to be one now.
        is_whole_container = self.run_start == self.start + 1 and self._line[stop] != _COMMA
        if not (items or is_whole_container):
            raise ValueError("a comma has nothing beside it")
        if isinstance(items, list):
            self.value.sections.append(run)
        elif len(self.value) < _MOST_MEMBERS:
            self.value.update(items)
        else:
            self.value.later_runs.append(run)

    def _add_long_item(self, opener: bytes, long_item: tuple[int, int, Any], comma_at: int) -> None:
        start, stop, item = long_item
        # With a stand-in for the item, json.loads checks what is around it, and reads its key.
        around = self._line[self.item_start : start] + b"[]" + self._line[stop:comma_at]
        parsed = _parse(opener + around + _CLOSERS[opener])
        if isinstance(parsed, dict):
            self.value.update(dict.fromkeys(parsed, item))
        else:
            self.value.sections.append([item])


def parse_long_line(line: bytes) -> Iterator[Any]:
    """Yield each record on the line. Raise ValueError at what is not JSON."""
    # In this copy, every quote starts or ends a string.
    outline = line.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    whole_line = inner = _Container(line, -1)  # As if a bracket stood before the line.
    outer: list[_Container] = []
    for token in _TOKEN.finditer(outline):
        start, stop = token.span()
        kind = line[start]
        if kind == _QUOTE:
            if stop - start > _LONG and not _COLON.match(line, stop):  # A key stays a str.
                inner.long_item = start, stop, _long_string(line, start + 1, stop - 1)
        elif kind in _OPENERS:
            outer.append(inner)
            inner = _Container(line, start)
            if len(outer) > _DEEPEST:
                raise ValueError("it is nested too deep")
        elif not outer:
            raise ValueError("a comma or bracket stands outside the record")
        elif kind == _COMMA:
            if inner.long_item or start - inner.run_start > _LONG:
                inner.end_item(start)
            inner.item_start = stop
        else:
            closed, inner = inner, outer.pop()
            if stop - closed.start > _LONG:
                closed.end_item(start, closer=token[0])
                inner.long_item = closed.start, stop, closed.value
            if not outer and line.startswith(b"{", stop):
                yield whole_line.take_record(stop)
    if outer:
        raise ValueError("a bracket is never closed")
    del outline
    yield whole_line.take_record(len(line))


def _long_string(line: bytes, start: int, stop: int) -> bytes:
    text = io.BytesIO()
    for piece in _PIECE_OF_STRING.finditer(line, start, stop):
        text.write(as_utf8(_parse(b'"%b"' % piece[0])))
    return text.getvalue()


def _parse(data: bytes) -> Any:
    return json.loads(data.decode("utf-8", "replace"))
