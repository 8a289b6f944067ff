"""What Codex shows its model of a tool's result.

The model calls tools from a script, and gets what the script prints. The hook sees each call's
result, and never that output. A command's result has been cut to size by then, and an MCP tool's not.
"""

from __future__ import annotations

import json

from tailseal.agents.hooks import Payload, Shown
from tailseal.agents.shown import TOO_LONG, encoded, object_at, text_in

_LONGEST_OUTPUT = 40_000  # In bytes. Half is kept from each end.
_SURELY_WHOLE = 39_000  # A script that prints a whole result as JSON adds its other fields.
_CONDITION = "your script printed all of that result, and it has no notice of truncation"


def shown_of_result(payload: Payload) -> Shown:
    fields = object_at(payload, "tool_response")
    text = text_in(fields.get("content") or fields.get("output") or payload.get("tool_response"))
    data, half = encoded(text), _LONGEST_OUTPUT // 2
    if fields and len(data) > _LONGEST_OUTPUT:
        marker = f"\u2026{(len(data) - _LONGEST_OUTPUT) // 4} tokens truncated\u2026"
        kept = data[:half] + marker.encode() + data[-half:]
        return Shown(kept.decode("utf-8", "ignore"), uncut=text, doubt=TOO_LONG)
    if len(encoded(json.dumps(text, ensure_ascii=False))) > _SURELY_WHOLE:
        return Shown(text, doubt=TOO_LONG)
    return Shown(text, condition=_CONDITION)
