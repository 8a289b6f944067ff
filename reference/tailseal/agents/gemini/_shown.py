"""What Gemini CLI shows its model of a tool's result.

The hook sees all of a result, and the payload says nothing of what comes next: the hook's own words
are added at the end, and only then is the result cut.

    a command, over 40,000 characters    the first fifth of that many and the last four fifths are kept
    any result, over 65,536 bytes        the start is kept, so the hook's words are lost too
    a tool's error                       it is not cut, but the hook's words are dropped

An MCP tool's result is not cut at 40,000 once the hook has added to it, as the live test shows.
"""

from __future__ import annotations

from pathlib import Path

from tailseal.agents.gemini._settings import setting
from tailseal.agents.hooks import LONGEST_VERDICT, Payload, Shown
from tailseal.agents.shown import (
    TOO_LONG,
    encoded,
    javascript_length,
    javascript_slice,
    object_at,
    text_in,
)

_USUAL_COMMAND_LIMIT = 40_000
_LONGEST_RESULT = 65_536
# Room for the hook's words, the tags around them, and the agent's own notice of a cut.
_ADDED = LONGEST_VERDICT + 500


def shown_of_result(payload: Payload) -> Shown:
    text = _result_text(payload)
    if payload.get("tool_name") in ("write_file", "replace"):
        return Shown("")  # They echo some lines of what the model has just written.
    if _is_error(payload):
        return Shown(text)
    limit, length = _command_limit(payload), javascript_length(text)
    if limit and length > limit:
        kept = _without_middle(text, limit)
        is_sure = len(encoded(kept)) + _ADDED <= _LONGEST_RESULT and limit > 2 * _ADDED
        return Shown(kept, uncut=text, doubt=None if is_sure else TOO_LONG)
    data = encoded(text)
    if len(data) > _LONGEST_RESULT:
        return Shown(data[: _LONGEST_RESULT - _ADDED].decode("utf-8", "ignore"), uncut=text)
    if len(data) + _ADDED > _LONGEST_RESULT or (limit and length + _ADDED > limit):
        return Shown(text, doubt=TOO_LONG)
    return Shown(
        text, is_excerpt=text.startswith("\nIMPORTANT: The file content has been truncated")
    )


def _result_text(payload: Payload) -> str:
    response = object_at(payload, "tool_response")
    return text_in(object_at(response, "error").get("message") or response.get("llmContent"))


def loses_context(payload: Payload) -> bool:
    """Whether words that a hook adds to this result could fail to reach the model."""
    text, limit = _result_text(payload), _command_limit(payload)
    if limit and javascript_length(text) > limit:
        text = _without_middle(text, limit)
    return _is_error(payload) or len(encoded(text)) + _ADDED > _LONGEST_RESULT


def _is_error(payload: Payload) -> bool:
    return bool(object_at(payload, "tool_response").get("error"))


def _command_limit(payload: Payload) -> int | None:
    if payload.get("tool_name") != "run_shell_command":
        return None
    limit = setting(Path(text_in(payload.get("cwd"))), "tools", "truncateToolOutputThreshold")
    if not isinstance(limit, int):
        return _USUAL_COMMAND_LIMIT
    return limit if limit > 0 else None


def _without_middle(text: str, limit: int) -> str:
    length, head = javascript_length(text), limit // 5
    tail = max(limit - head - _ADDED, 0)  # The hook's words push out the start of the tail.
    marker = f"\n\n... [{length - head - tail:,} characters omitted] ...\n\n"
    return javascript_slice(text, 0, head) + marker + javascript_slice(text, length - tail)
