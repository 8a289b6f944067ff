"""The shapes that a message's text has in most vendors' records."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from tailseal._support.utf8 import after_space, as_paragraphs, as_utf8, trimmed

_PROGRAMS_ELEMENTS = re.compile(rb"(?s)<[A-Za-z]+[_-].*>")


def text_blocks(content: Any) -> Iterator[bytes]:
    """Yield the text of a string, or of each text block in a list of blocks."""
    if not isinstance(content, list):
        yield as_utf8(content)
        return
    for block in content:
        if block["type"].lower() == "text":
            yield trimmed(as_utf8(block["text"]))


def text_of_blocks(content: Any) -> bytes:
    """Return the text of a string, or of a list of blocks as paragraphs."""
    return as_paragraphs(text_blocks(content))


def blocks_of(content: Any, kind: str) -> Iterable[dict[str, Any]]:
    """Return a message's content blocks of one type."""
    return (
        (block for block in content if block["type"] == kind) if isinstance(content, list) else ()
    )


def answered(choices: Iterable[tuple[object, Iterable[object]]]) -> bytes:
    """Format questions and their answers as "Q: ... A: ...". "Yes" says nothing without its question."""
    paragraphs = []
    for question, answers in choices:
        if given := [as_utf8(answer) for answer in answers if answer]:
            paragraphs.append(b"Q: %b\nA: %b" % (as_utf8(question), b", ".join(given)))
    return as_paragraphs(paragraphs)


def up_to(trailer: re.Pattern[bytes], text: bytes) -> bytes:
    """Return the text without the vendor's closing words, and all that follows them."""
    found = trailer.search(text)
    return text[: found.start()] if found else text


def unwrapped(text: bytes, tag: bytes) -> bytes:
    """Return what the user typed, of a text in which a program may have wrapped it in a tag.

    The program puts nothing but its own elements, whose names have an underscore or a dash, around the
    wrapper. Among other words, the tag is one that the user typed, and those words count too.
    """
    opening, closing = b"<%b>" % tag, b"</%b>" % tag
    opened_at = text.find(opening)
    if opened_at < 0:
        return text
    start = opened_at + len(opening)
    stop = text.rfind(closing, start)
    if stop < 0:
        stop = len(text)  # The closing was cut off.
    sides = trimmed(text[:opened_at]), trimmed(text[stop + len(closing) :])
    is_wrapper = all(not side or _PROGRAMS_ELEMENTS.fullmatch(side) for side in sides)
    return text[start:stop] if is_wrapper else text


def leading_elements(text: bytes, opening: re.Pattern[bytes]) -> tuple[dict[bytes, bytes], int]:
    """Read the elements, such as <tag>...</tag>, that a program put at the start of a text.

    `opening` matches an opening tag, with its name as the group. Return each name's last content,
    and where the rest starts. A tag that is never closed is no element: a user typed it.
    """
    contents, position = {}, after_space(text, 0)
    while tag := opening.match(text, position):
        end = closing_of(text, tag[1], tag.end())
        if end < 0:
            break
        contents[tag[1]] = text[tag.end() : end]
        position = after_space(text, end + len(b"</%b>" % tag[1]))
    return contents, position


def closing_of(text: bytes, tag: bytes, start: int) -> int:
    """Return where the element that is open at `start` closes, or -1 if it never does.

    A later element of the same name has a closing tag of its own, which does not close this one.
    """
    depth = 1
    for found in re.compile(b"<(/?)%b>" % tag).finditer(text, start):
        depth += -1 if found[1] else 1
        if depth == 0:
            return found.start()
    return -1
