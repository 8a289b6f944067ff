"""Helpers for working out what a model is shown of a prompt or of a tool's result, as far as a hook can tell.

A hook runs between the tool and the model, and some agents cut a result only after it. Each vendor
knows where its own payload has the text, and what will be left of that.
"""

from __future__ import annotations

from tailseal._support.payloads import has_split_name
from tailseal.agents.hooks import Event, Hooks, Payload, Shown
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
    return NAME.decode() in text or UTF16_TRACE.decode() in text or has_split_name(encoded(text))


class ShimHooks(Hooks):
    """The hooks of an agent that has plugins instead. Ours, `_shim.js`, gives them the usual events."""

    parts = ("verify", "mail")
    events_with_context = (Event.PROMPT,)
    longest_context = None
    # The agent's own tools cut a result before the hook. Any other's can be cut later, past these.
    own_tools = ("bash", "read")
    longest_result: int
    most_lines = 1900

    def is_interactive(self, payload: Payload) -> bool | None:
        said = payload.get("is_interactive")
        return said if isinstance(said, bool) else None

    def was_kept_going(self, payload: Payload) -> bool:
        """A plugin cannot refuse to let a turn end. Its agent is woken instead."""
        return True

    def shown_of_result(self, payload: Payload) -> Shown:
        tool, text = payload.get("tool_name"), text_in(payload.get("tool_response"))
        if tool in ("write", "edit"):
            return Shown("")
        is_long = len(encoded(text)) > self.longest_result or text.count("\n") > self.most_lines
        return Shown(text, doubt=TOO_LONG if is_long and tool not in self.own_tools else None)


def javascript_length(text: str) -> int:
    """Return a string's length as JavaScript counts it, in which an emoji is two characters."""
    return len(text.encode(_UTF16, "surrogatepass")) // 2


def javascript_slice(text: str, start: int, stop: int | None = None) -> str:
    """Slice a string as JavaScript does."""
    units = text.encode(_UTF16, "surrogatepass")
    return units[2 * start : stop and 2 * stop].decode(_UTF16, "ignore")
