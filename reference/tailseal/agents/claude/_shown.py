"""What Claude Code shows its model of a tool's result.

    a command that is too long     the payload names a saved copy; the model gets the start
    a command that fails           it is cut before the hook, which gets it as `error`
    Read                           the lines in the payload, numbered
    MCP and subagents              over a limit, the model gets the start; the payload does not say

The results of Write and Edit hold whole files that the model is never shown.
"""

from __future__ import annotations

import os
import re

from tailseal.agents.hooks import Payload, Shown
from tailseal.agents.shown import (
    TOO_LONG,
    UNKNOWN_TOOL,
    encoded,
    javascript_length,
    javascript_slice,
    object_at,
    text_in,
)

_PREVIEW_CHARACTERS = 2000
_LONGEST_RESULT = 50_000
_LONGEST_REPORT = 45_000  # A subagent's is indented before it is measured.
_MOST_MCP_TOKENS = 25_000
_WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def shown_of_result(payload: Payload) -> Shown:
    tool, response = str(payload.get("tool_name")), payload.get("tool_response")
    fields = object_at(payload, "tool_response")
    if "error" in payload and response is None:
        return _within(text_in(payload["error"]), _LONGEST_RESULT)
    if tool in _WRITING_TOOLS:
        return Shown("")
    if "stdout" in fields:
        return _of_command(fields)
    if tool == "Read" and "file" in fields:
        file = object_at(fields, "file")
        is_excerpt = file.get("numLines") != file.get("totalLines")
        return Shown(text_in(file.get("content")), is_excerpt=is_excerpt)
    text = text_in(response) or text_in(
        [*map(text_in, map(fields.get, ("content", "result", "output")))]
    )
    if tool.startswith("mcp__") and _may_pass_token_limit(text):
        return _within(text, 0)
    if tool.startswith("mcp__") or not fields:
        return _within(text, _LONGEST_RESULT)
    if tool in ("Agent", "Task"):
        return _within(text, _LONGEST_REPORT - 2 * text.count("\n"))
    return Shown(text, doubt=UNKNOWN_TOOL)


def _may_pass_token_limit(text: str) -> bool:
    """We cannot count tokens. This takes one for two characters of ASCII, and one for any other byte."""
    setting = os.environ.get("MAX_MCP_OUTPUT_TOKENS", "")
    plain = len(text.encode("ascii", "ignore"))
    tokens = plain // 2 + len(encoded(text)) - plain
    return tokens > (int(setting) if re.fullmatch("[0-9]{1,9}", setting) else _MOST_MCP_TOKENS)


def _of_command(fields: Payload) -> Shown:
    text = text_in([fields.get("stdout"), fields.get("stderr")])
    if path := text_in(fields.get("persistedOutputPath")):
        return Shown(_preview(text), uncut=text, full_copy=path)
    return _within(text, _LONGEST_RESULT)


def _within(text: str, surely_whole: int) -> Shown:
    length = javascript_length(text)
    if length > _LONGEST_RESULT:
        return Shown(_preview(text), uncut=text)
    return Shown(text, doubt=TOO_LONG if length > surely_whole else None)


def _preview(text: str) -> str:
    """It ends with a whole line, unless that would leave less than half."""
    start = javascript_slice(text, 0, _PREVIEW_CHARACTERS)
    lines = start.rpartition("\n")[0]
    is_cut = len(start) < len(text)
    return lines if is_cut and javascript_length(lines) > _PREVIEW_CHARACTERS // 2 else start
