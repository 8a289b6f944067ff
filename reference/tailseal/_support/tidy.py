"""Canonical text, made once at the source for channels that tidy text."""

from __future__ import annotations

import re

from tailseal._support.text import count, decode_saved, normalize, wide_encoding
from tailseal.envelope import BOM, TailsealError


def tidy(data: bytes, name: str) -> tuple[bytes, list[str]]:
    """Return UTF-8, NFC, LF, no trailing spaces and one final newline, and what that changed."""
    text = _decode(data, name)
    changes = []
    if encoding := wide_encoding(data):
        changes.append(f"converted {encoding.upper()} to UTF-8")
    elif data.startswith(BOM):
        changes.append("removed a byte order mark")
    try:
        composed = normalize("NFC", text)
    except ValueError as error:
        raise TailsealError(f"{name} {error}; seal it without --text") from None
    if composed != text:
        changes.append("normalised to NFC")
    text, line_ends = re.subn(r"\r\n?", "\n", composed)
    if line_ends:
        changes.append(f"converted {count(line_ends, 'line end')} to LF")
    text, trimmed = re.subn(r"(?m)(?<![ \t])[ \t]+$", "", text)
    if trimmed:
        changes.append(f"removed trailing spaces from {count(trimmed, 'line')}")
    ended = text.rstrip("\n") + "\n"
    if ended != text:
        changes.append(
            "added a final newline" if ended > text else "removed blank lines at the end"
        )
    return ended.encode(), changes


def _decode(data: bytes, name: str) -> str:
    try:
        text = decode_saved(data, name).lstrip("\ufeff")
    except TailsealError as error:
        raise TailsealError(f"--text takes text only: {error}, or seal it without --text") from None
    if control := re.search(r"[\x01-\x07\x0e-\x1a\x1c-\x1f]", text):
        raise TailsealError(
            f"--text takes text only: {name} looks binary "
            f"(it holds the byte 0x{ord(control[0]):02x}); seal it without --text"
        )
    return text
