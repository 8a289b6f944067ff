"""Bytes as a failure shows them: each byte has a spelling of its own."""

from __future__ import annotations

from tailseal._support.text import excerpt


def quote_bytes(data: bytes, limit: int = 160) -> str:
    """Quote `data` on one line, leaving out the middle if it is longer than `limit`."""
    return excerpt(data, limit, spell=_spell_each_byte)


def _spell_each_byte(data: bytes) -> str:
    # Shown as text, C2 85 would look like the byte 85, and a no-break space like a space.
    return data.decode("latin-1").encode("unicode_escape").decode()
