"""Users' text: reading it as people save it, and showing it without letting it drive a terminal."""

from __future__ import annotations

import codecs
import os
import re
from functools import cache

from tailseal.envelope import TailsealError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, Literal

_PIECE = 1 << 16  # In characters, or in bytes.
_ITEMS_AT_ONCE = 32

# Controls, line separators, direction overrides, invisible tags, and what UTF-8 or XML cannot hold.
_UNSAFE = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufeff\ufffe\uffff\U000e0000-\U000e007f"
)


def escape(text: str | bytes, *, multiline: bool = False) -> str:
    """Spell out whatever could control a terminal. `multiline` keeps LF and TAB."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    if text.isascii() and (text.replace("\n", "") if multiline else text).isprintable():
        return text
    unsafe = f"[{_UNSAFE}]+" if multiline else f"[\t\n{_UNSAFE}]+"
    return re.sub(unsafe, lambda run: "".join(map(_spell, run[0])), text)


@cache
def _spell(character: str) -> str:
    """Write one unprintable character as an escape sequence."""
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:  # A byte that was not UTF-8.
        return f"\\x{code - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()


def in_pieces(text: str | bytes) -> Iterator[str]:
    """Working on a long text piece by piece keeps the copies that are made of it small."""
    if isinstance(text, bytes) and 0 < len(text) <= _PIECE:
        return iter([text.decode("utf-8", "surrogateescape")])
    starts = range(0, len(text), _PIECE)
    if isinstance(text, str):
        return (text[start : start + _PIECE] for start in starts)
    pieces = (text[start : start + _PIECE] for start in starts)
    return codecs.iterdecode(pieces, "utf-8", "surrogateescape")


def quote_lines(text: str | bytes) -> str:
    """Put a bar before each line, so that no line can pass for the framing around it."""
    return "".join(quoted_pieces(text))


def quoted_pieces(text: str | bytes) -> Iterator[str]:
    yield "|"
    line_is_empty = True  # An empty line has no space after its bar.
    lines = text.removesuffix("\n") if isinstance(text, str) else text.removesuffix(b"\n")
    for piece in in_pieces(lines):
        first, *others = escape(piece, multiline=True).split("\n")
        yield f" {first}" if first and line_is_empty else first
        yield "".join(f"\n| {line}" if line else "\n|" for line in others)
        line_is_empty = piece.endswith("\n")


def excerpt(data: bytes, limit: int = 160, *, spell: Callable[[bytes], str] = escape) -> str:
    """Quote `data` on one line, leaving out the middle if it is longer than `limit`."""
    if len(data) <= limit:
        return f'"{spell(data)}"'
    half = limit // 2
    return f'"{spell(data[:half])}" [{len(data) - 2 * half:,} bytes] "{spell(data[-half:])}"'


def shell_word(word: str) -> str:
    """Quote a word for a command that the user is to type. Windows' cmd.exe knows only double quotes."""
    if os.name == "nt":
        return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'
    from shlex import quote

    return quote(word)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def is_file_name(value: object) -> bool:
    """Whether the system would take this JSON value as a path, or as a word of a command."""
    try:
        return isinstance(value, str) and b"\0" not in os.fsencode(value)
    except UnicodeEncodeError:
        return False


def wide_encoding(head: bytes) -> str | None:
    """Name the UTF-16 or UTF-32 codec that a byte order mark at the start of `head` announces."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else None


def decode_saved(data: bytes, name: str) -> str:
    """Decode a text file from an editor or a shell: UTF-8, or whatever its byte order mark says."""
    try:
        text = data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError as error:
        problem = f"is not valid {error.encoding.upper()} (byte {error.start:,})"
        raise TailsealError(f"{name} {problem}; save it as UTF-8") from None
    if "\0" in text:
        raise TailsealError(
            f"{name} holds NUL bytes, so it is binary or UTF-16 without a byte order mark; "
            "save it as UTF-8"
        )
    return text


def normalize(form: Literal["NFC", "NFD"], text: str) -> str:
    """Normalise, or raise ValueError for a run of marks that would take quadratic time."""
    import unicodedata

    if text.isascii():
        return text
    marks = "".join(
        c for c in set(text) if unicodedata.combining(unicodedata.normalize("NFD", c)[0])
    )
    if marks and re.search(f"(?<![{marks}])[{marks}]{{100}}", text):
        raise ValueError("holds a run of 100 or more combining marks")
    return unicodedata.normalize(form, text)


def to_json(value: object, *, indent: int | None = None) -> str:
    """Encode as ASCII, which no terminal or locale can misread. Bytes are taken for UTF-8 text."""
    import json

    return json.dumps(value, indent=indent, default=bytes.decode).replace("\x7f", "\\u007f")


def json_pieces(value: Any) -> Iterator[str]:
    """Yield what `to_json` returns, without ever holding a long text whole in its escaped form.

    An iterator stands for a list, which is then never held whole either.
    """
    if not _holds_long_text(value):
        yield to_json(value)
    elif isinstance(value, (str, bytes)):
        yield '"'
        yield from (to_json(piece)[1:-1] for piece in in_pieces(value))
        yield '"'
    elif isinstance(value, dict):
        for position, (key, item) in enumerate(value.items()):
            yield f"{', ' if position else '{'}{to_json(key)}: "
            yield from json_pieces(item)
        yield "}"
    else:
        from itertools import islice

        items, separator = iter(value), ""
        yield "["
        while some := list(islice(items, _ITEMS_AT_ONCE)):
            yield separator
            yield from _json_of_items(some)
            separator = ", "
        yield "]"


def _json_of_items(items: list[object]) -> Iterator[str]:
    if not _holds_long_text(items):
        yield to_json(items)[1:-1]
        return
    for position, item in enumerate(items):
        yield ", " if position else ""
        yield from json_pieces(item)


def _holds_long_text(value: object) -> bool:
    if isinstance(value, (str, bytes)):
        return len(value) > _PIECE
    if isinstance(value, dict):
        return any(map(_holds_long_text, value.values()))
    if isinstance(value, list):
        return len(value) > _PIECE // 64 or any(map(_holds_long_text, value))  # Or many short ones.
    return hasattr(value, "__next__")
