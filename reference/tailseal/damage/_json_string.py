"""JSON string escapes, undone on bytes: whatever is not an escape passes through untouched."""

from __future__ import annotations

import json
import re
from functools import lru_cache

ESCAPE = rb"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[^\n])"
LONGEST_ESCAPE = 12
# Some encoders also escape "/" and "=". Each further level of JSON doubles the backslashes.
ESCAPED_BEGIN = re.compile(
    rb"TAILSEAL(?:\\+/1 BEGIN|/1 BEGIN bytes(?:\\+u003[dD]|=(?:3D)?[0-9]{1,15}\\+(?:[nr]|u000[aAdD])))"
)


@lru_cache(maxsize=4096)
def unescape(token: bytes) -> bytes:
    """Return what one escape stands for, or the token itself if it is not valid."""
    try:
        return str(json.loads(b'"%b"' % token)).encode()
    except ValueError:
        return token
