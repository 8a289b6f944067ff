"""The verdict table, stated plainly on a whole input. It shares no code with the reference."""

from __future__ import annotations

import re
from hashlib import sha256

EXIT_CODES = {"intact": 0, "truncated": 20, "altered": 21, "unsealed": 22, "unsupported": 23}
FAILED = 1  # The exit code of a command that could not do its job.
LAST_VERSION = 8  # No higher one is ever assigned.
BOM = b"\xef\xbb\xbf"
PAD = b" \t\r\n"
TRACE = b"TAILSEAL/"
WIDE_TRACE = b"\0".join(bytes([letter]) for letter in TRACE)


def verdict_of(data: bytes) -> str:
    if body_of(data) is not None:
        return "intact"
    if _could_be_completed(data):
        return "truncated"
    version = re.match(rb"TAILSEAL/([0-9]+)", _rest(data))
    if version and version[1] != b"1":
        return "unsupported"
    return "altered" if TRACE in data or WIDE_TRACE in data else "unsealed"


def body_of(data: bytes) -> bytes | None:
    """Return the body if `data` is intact."""
    found = re.fullmatch(
        rb"TAILSEAL/1 BEGIN bytes=(0|[1-9][0-9]{0,14})\n\n(.*)\n"
        rb"TAILSEAL/1 END bytes=\1 sha256=([0-9a-fA-F]{64})",
        _rest(data).rstrip(PAD),
        re.DOTALL,
    )
    if not found or len(found[2]) != int(found[1]):
        return None
    return found[2] if sha256(found[2]).hexdigest() == found[3].decode().lower() else None


def _rest(data: bytes) -> bytes:
    return data.removeprefix(BOM).lstrip(PAD)


def _could_be_completed(data: bytes) -> bool:
    rest = _rest(data)
    if BOM.startswith(data) or b"TAILSEAL/1 BEGIN bytes=".startswith(rest):
        return True
    begin = re.match(rb"TAILSEAL/1 BEGIN bytes=(0|[1-9][0-9]{0,14})(?:\n\n|\n?\Z)", rest)
    if not begin:
        return False
    body_stop = begin.end() + int(begin[1])
    if len(rest) <= body_stop:
        return True
    digest = sha256(rest[begin.end() : body_stop]).hexdigest().encode()
    end = b"\nTAILSEAL/1 END bytes=%b sha256=%b" % (begin[1], digest)
    return body_of(data + end[len(rest) - body_stop :]) is not None
