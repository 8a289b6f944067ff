"""The shapes that a message's text has in most vendors' records."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

_PROGRAMS_ELEMENTS = re.compile(r"(?s)<[A-Za-z]+[_-].*>")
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


def unwrapped(text: str, tag: str) -> str:
    """Return what the user typed, of a text in which a program may have wrapped it in a tag.

    The program puts nothing but its own elements, whose names have an underscore or a dash, around the
    wrapper. Among other words, the tag is one that the user typed, and those words count too.
    """
    opening = text.find(f"<{tag}>")
    if opening < 0:
        return text
    start = opening + len(f"<{tag}>")
    stop = text.rfind(f"</{tag}>", start)
    if stop < 0:
        stop = len(text)  # The closing was cut off.
    before, after = text[:opening].strip(), text[stop + len(f"</{tag}>") :].strip()
    is_wrapper = all(not side or _PROGRAMS_ELEMENTS.fullmatch(side) for side in (before, after))
    return text[start:stop] if is_wrapper else text


def leading_elements(text: str, opening: re.Pattern[str]) -> tuple[dict[str, str], int]:
    """Read the elements, such as <tag>...</tag>, that a program put at the start of a text.

    `opening` matches an opening tag, with its name as the group. Return each name's last content,
    and where the rest starts. A tag that is never closed is no element: a user typed it.
    """
    contents, position = {}, _after_space(text, 0)
    while tag := opening.match(text, position):
        closing = f"</{tag[1]}>"
        end = closing_of(text, tag[1], tag.end())
        if end < 0:
            break
        contents[tag[1]] = text[tag.end() : end]
        position = _after_space(text, end + len(closing))
    return contents, position


def closing_of(text: str, tag: str, start: int) -> int:
    """Return where the element that is open at `start` closes, or -1 if it never does.

    A later element of the same name has a closing tag of its own, which does not close this one.
    """
    depth = 1
    for found in re.compile(f"<(/?){tag}>").finditer(text, start):
        depth += -1 if found[1] else 1
        if depth == 0:
            return found.start()
    return -1


def _after_space(text: str, position: int) -> int:
    found = _NOT_SPACE.search(text, position)
    return found.start() if found else len(text)
