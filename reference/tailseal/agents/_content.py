"""The shapes that a message's text has in most vendors' records."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

_NOT_SPACE = re.compile(r"\S")


def text_blocks(content: Any) -> list[str]:
    """Return the text of a string, or of each text block in a list of blocks."""
    if isinstance(content, str):
        return [content]
    if not isinstance(content, list):
        raise TypeError("content is neither text nor blocks")
    return [block["text"].strip() for block in content if block["type"].lower() == "text"]


def as_paragraphs(pieces: Iterable[str]) -> str:
    return "\n\n".join(filter(None, pieces))


def inside_tag(text: str, tag: str) -> str | None:
    """Return what follows <tag>, up to its last closing or, if that was cut off, to the end."""
    opening = text.find(f"<{tag}>")
    if opening < 0:
        return None
    start = opening + len(f"<{tag}>")
    stop = text.rfind(f"</{tag}>", start)
    return text[start:stop] if stop >= 0 else text[start:]


def unwrapped(text: str, tag: str) -> str:
    """Return what the user typed, of a text in which a program may have wrapped it in a tag.

    The program puts nothing but its own elements before the wrapper. After other words, the tag is
    one that the user typed, and those words count too.
    """
    inside = inside_tag(text, tag)
    if inside is None:
        return text
    before = text[: text.find(f"<{tag}>")].strip()
    is_wrapper = not before or (before.startswith("<") and before.endswith(">"))
    return inside if is_wrapper else text


def leading_elements(text: str, opening: re.Pattern[str]) -> tuple[dict[str, str], int]:
    """Read the elements, such as <tag>...</tag>, that a program put at the start of a text.

    `opening` matches an opening tag, with its name as the group. Return each name's last content,
    and where the rest starts. A tag that is never closed is no element: a user typed it.
    """
    contents, position = {}, _after_space(text, 0)
    while tag := opening.match(text, position):
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end < 0:
            break
        contents[tag[1]] = text[tag.end() : end]
        position = _after_space(text, end + len(closing))
    return contents, position


def _after_space(text: str, position: int) -> int:
    found = _NOT_SPACE.search(text, position)
    return found.start() if found else len(text)
