"""The one frontmatter grammar, for rows and mail."""

from __future__ import annotations

import re

# Unicode's White_Space. str.strip() would also take U+001C to U+001F.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_GO_ESCAPE = r"\\(?:[abfnrtv\\%s]|x[0-9a-fA-F]{2}|[0-3][0-7]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})"


class Document:
    """A file's frontmatter and body. `fields` is None if there is no frontmatter; a list's own value in it is empty."""

    __slots__ = ("body", "fields", "lists")

    def __init__(
        self, fields: dict[str, str] | None, lists: dict[str, list[str]], body: bytes
    ) -> None:
        self.fields = fields
        self.lists = lists
        self.body = body


def parse(data: bytes) -> Document:
    """Split a file into its frontmatter and body. Raise ValueError, with the cause, if the frontmatter is bad."""
    first, at = _line(data, 0)
    if first.strip(_SPACE) != "---":
        return Document(None, {}, data)
    fields: dict[str, str] = {}
    lists: dict[str, list[str]] = {}
    items: list[str] | None = None
    while at < len(data):
        line, at = _line(data, at)
        trimmed = line.strip(_SPACE)
        if trimmed == "---":
            gap = 1 if data.startswith(b"\n", at) else 2 if data.startswith(b"\r\n", at) else 0
            return Document(fields, lists, data[at + gap :])
        if items is not None and trimmed.startswith("- "):
            items.append(_value(trimmed[2:].strip(_SPACE)))
        elif trimmed:
            key, value = _field(line, fields)
            fields[key] = _value(value)
            items = None if value else lists.setdefault(key, [])
    raise ValueError("its frontmatter is never closed")


def _line(data: bytes, start: int) -> tuple[str, int]:
    """Return the line that starts at an offset, and where the next starts."""
    stop = data.find(b"\n", start) + 1 or len(data)
    return data[start:stop].decode("utf-8", "surrogateescape"), stop


def _field(line: str, earlier: dict[str, str]) -> tuple[str, str]:
    """Split a line into its key and value. Raise ValueError if it is malformed, or repeats a key."""
    key, colon, value = line.partition(":")
    key = key.strip(_SPACE)
    if line[0] in " \t":
        raise ValueError("a line of its frontmatter is indented")
    if not (colon and key):
        raise ValueError("a line of its frontmatter is not 'key: value'")
    if key in earlier:
        raise ValueError("a key of its frontmatter is repeated")
    return key, value.strip(_SPACE)


def _value(text: str) -> str:
    """Unquote a value, as agentchute does."""
    if text in ("null", "~"):
        return ""
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "\"'`":
        return text
    quote, inside = text[0], text[1:-1]
    if quote == "`":
        return text if "`" in inside else inside.replace("\r", "")
    try:
        return _go_literal(inside, quote)
    except ValueError:
        return inside


def _go_literal(inside: str, quote: str) -> str:
    """Decode the inside of a Go string literal. Raise ValueError if it is none."""
    pieces = re.split(f"({_GO_ESCAPE % quote})", inside)
    plain = "".join(pieces[::2])
    if "\\" in plain or quote in plain or (quote == "'" and len(plain) + len(pieces) // 2 > 1):
        raise ValueError("not a Go literal")
    encoded = bytearray()
    for index, piece in enumerate(pieces):
        if index % 2:
            # \x and octal escapes are bytes, and the others are characters.
            encoded += (
                piece.encode()
                .decode("unicode_escape")
                .encode("utf-8" if piece[1] in "uU" else "latin-1")
            )
        else:
            encoded += piece.encode("utf-8", "surrogateescape")
    return encoded.decode("utf-8", "surrogateescape")


def render(fields: dict[str, str | list[str]]) -> bytes:
    """Return these fields as frontmatter. Empty ones are left out."""
    lines = ["---"]
    for key, value in fields.items():
        if isinstance(value, list):
            lines += [f"{key}:", *(f"  - {_quoted(item)}" for item in value)] if value else []
        elif value:
            lines.append(f"{key}: {_quoted(value)}")
    return "\n".join([*lines, "---\n"]).encode()


def _quoted(value: str) -> str:
    """Quote a value, unless it is plain enough not to need that."""
    if value != "null" and re.fullmatch(r"[A-Za-z0-9/][A-Za-z0-9/._-]*", value):
        return value
    return '"' + "".join(map(_quoted_character, value)) + '"'


def _quoted_character(character: str) -> str:
    if character.isprintable():
        return "\\" + character if character in '"\\' else character
    return "".join(f"\\x{byte:02x}" for byte in character.encode("utf-8", "surrogateescape"))
