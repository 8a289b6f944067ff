"""The start of an input, kept while the rest goes by. It shows whether the body has a header."""

from __future__ import annotations

import re

from tailseal.envelope import BEGIN_PATTERN, BOM, Bytes, Source, as_view, skip_pad

_KEPT_BYTES = 512  # More than a begin line and any header.
_BEGIN = re.compile(BEGIN_PATTERN)


def head_of(data: Bytes) -> bytes:
    """Return the first bytes of `data` that are not its BOM or padding."""
    view = as_view(data)
    return bytes(skip_pad(view[len(BOM) :] if view[: len(BOM)] == BOM else view)[:_KEPT_BYTES])


def start_of_body(data: Bytes) -> bytes:
    """Return the first bytes of the body that `data` opens with. Nothing here proves them."""
    head = head_of(data)
    begin = _BEGIN.match(head)
    return head[begin.end() :][: int(begin[1])] if begin else b""


def longer_head(head: bytes, chunk: bytes) -> bytes:
    return head if len(head) == _KEPT_BYTES else head_of(head + chunk)


class HeadKeeper:
    """A source that remembers its `head`."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.head = b""

    def __getattr__(self, name: str) -> object:
        return getattr(self._source, name)

    def read(self, size: int) -> bytes | None:
        chunk = self._source.read(size)
        if isinstance(chunk, bytes):
            self.head = longer_head(self.head, chunk)
        return chunk
