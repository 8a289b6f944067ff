"""A message that was left as a string literal."""

from __future__ import annotations

from tailseal.damage._disguises import ESCAPED_BEGIN
from tailseal.damage._json_string import ESCAPE, unescape
from tailseal.damage._undos.kinds import Proposals
from tailseal.damage._undos.slices import replace_each


def json_string(data: bytes) -> Proposals:
    if not (begin := ESCAPED_BEGIN.search(data)):
        return
    before, rest = data[: begin.start()], data[begin.start() :]
    # Blanking the two escapes that can hide a quote leaves the closing one to be found.
    close = rest.replace(b"\\\\", b"__").replace(b'\\"', b"__").find(b'"')
    inside, after = (rest, b"") if close < 0 else (rest[:close], rest[close:])
    if before.strip() == after.strip() == b'"':
        before = after = b""
    yield "decoded a JSON string", before + replace_each(ESCAPE, unescape, inside) + after
