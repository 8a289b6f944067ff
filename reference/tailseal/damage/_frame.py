"""A text in which both lines of one envelope are sound, whatever has become of its body."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import NamedTuple

from tailseal.damage._disguises import ANY_TRACE
from tailseal.envelope import BEGIN_PATTERN, END_PATTERN, TRACE

SOUND_BEGIN = re.compile(BEGIN_PATTERN)
SOUND_END = re.compile(END_PATTERN)


class Damaged(NamedTuple):
    before: bytes
    body: bytes
    after: bytes
    length: int
    digest: bytes

    @property
    def excess(self) -> int:
        """How much longer the body is than it should be. Negative if it is shorter."""
        return len(self.body) - self.length

    def proves(self, body: bytes) -> bool:
        return len(body) == self.length and sha256(body).digest() == self.digest


def find_damaged(text: bytes) -> Damaged | None:
    """The first trace must be the begin line and the last its end line, or it may be a quotation."""
    begin = SOUND_BEGIN.match(text, max(text.find(TRACE), 0))
    end = SOUND_END.match(text, max(text.rfind(TRACE) - 1, 0))
    if not (begin and end and begin[1] == end[1] and begin.end() <= end.start()):
        return None
    before, after = text[: begin.start()], text[end.end() :]
    if ANY_TRACE.search(before) or ANY_TRACE.search(after):
        return None
    body = text[begin.end() : end.start()]
    return Damaged(before, body, after, int(begin[1]), bytes.fromhex(end[2].decode()))
