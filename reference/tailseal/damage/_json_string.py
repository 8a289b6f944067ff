"""JSON string escapes, undone on bytes: whatever is not an escape passes through untouched."""

from __future__ import annotations

import json
from functools import lru_cache

ESCAPE = rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[^\n])"
LONGEST_ESCAPE = 12


@lru_cache(maxsize=4096)
def unescape(token: bytes) -> bytes:
    """Return what one escape stands for, or the token itself if it is not valid."""
    try:
        return str(json.loads(b'"%b"' % token)).encode()
    except ValueError:
        return token


def blank_hidden_quotes(text: bytes) -> bytes:
    """Blank the two escapes that can hide a quote, so that each quote left opens or closes a string."""
    return text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
