"""The shapes that a message's text has in most vendors' records."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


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
    _, found, rest = text.partition(f"<{tag}>")
    if not found:
        return None
    return rest.rsplit(f"</{tag}>", 1)[0]
