"""Helpers for working out what a model is shown of a prompt or of a tool's result, as far as a hook can tell.

A hook runs between the tool and the model, and some agents cut a result only after it. Each vendor
knows where its own payload has the text, and what will be left of that.
"""

from __future__ import annotations

from tailseal.agents.hooks import Payload
from tailseal.envelope import NAME, UTF16_TRACE

_UTF16 = "utf-16-le"
TOO_LONG = "the result is so long that your agent may cut it after this check"
UNKNOWN_TOOL = "how your agent passes on this tool's results is not known"


def text_in(content: object) -> str:
    """Return the text of a string, or of a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of_block, content)))
    return _text_of_block(content)


def _text_of_block(block: object) -> str:
    text = block.get("text") if isinstance(block, dict) else block
    return text if isinstance(text, str) else ""


def object_at(payload: Payload, key: str) -> Payload:
    """Return the JSON object under a key, or an empty one."""
    value = payload.get(key)
    return value if isinstance(value, dict) else {}


def encoded(text: str) -> bytes:
    """Encode as UTF-8, but let half of a surrogate pair through, since JSON can hold one."""
    return text.encode("utf-8", "surrogatepass")


def has_trace(text: str) -> bool:
    """Whether a text has the format's name, and so may hold a sealed message."""
    return NAME.decode() in text or UTF16_TRACE.decode() in text


def javascript_length(text: str) -> int:
    """Return a string's length as JavaScript counts it, in which an emoji is two characters."""
    return len(text.encode(_UTF16, "surrogatepass")) // 2


def javascript_slice(text: str, start: int, stop: int | None = None) -> str:
    """Slice a string as JavaScript does."""
    units = text.encode(_UTF16, "surrogatepass")
    return units[2 * start : stop and 2 * stop].decode(_UTF16, "ignore")
