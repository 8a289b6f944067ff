"""Reads Gemini CLI's tool calls, for the audit. A command that failed is recorded as a success with an exit code."""

from __future__ import annotations

import re

from tailseal.agents._json_lines import Record
from tailseal.agents.audit import Anchor, Audit, fields_of
from tailseal.agents.shown import text_in

# These lines follow a command's output.
_AFTER_OUTPUT = re.compile(
    r"(?:\nExit Code: (?:(-?\d{1,10})|\(none\)))?(?:\nSignal: (?:(\w+)|\(none\)))?"
    r"(?:\nBackground PIDs: .*)?\nProcess Group PGID: .*(?:\n</untrusted_context>)?$",
    re.MULTILINE,
)
_NOT_OVER = re.compile(r"(?:<untrusted_context>\n)?Command (?:was|is running|moved) ")
_REPORT = re.compile(r"(?s)Subagent [^\n]*\nTermination Reason: (\w+)\nResult:\n(.*)")


def take_calls(audit: Audit, record: Record, anchor: Anchor | None) -> None:
    """Add or revise the calls of one of the model's entries."""
    calls = record.get("toolCalls")
    for place, call in enumerate(map(fields_of, calls if isinstance(calls, list) else ())):
        key = str(call.get("id") or f"{record.get('id')}/{place}")
        entry, status = (
            audit.call(key, call.get("name"), call.get("args"), anchor),
            call.get("status"),
        )
        if entry is None or status not in ("success", "error"):
            continue
        output = _output_of(call.get("result"))
        if entry.kind == "subagent" and (report := _REPORT.match(output)):
            entry.end(report[2], has_failed=report[1] != "GOAL")
        elif status == "error" or entry.kind != "command":
            entry.end(output, has_failed=status == "error")
        elif not (_NOT_OVER.match(output) or fields_of(call.get("args")).get("is_background")):
            *_, last = None, *_AFTER_OUTPUT.finditer(output, max(len(output) - 20_000, 0))
            code, signal = last.groups() if last else (None, None)
            text = output[: last.start()] if last else output
            text = text.removeprefix("<untrusted_context>\n").removeprefix("Output: ")
            entry.end(text, has_failed=bool(signal), exit_code=int(code or 0))


def _output_of(result: object) -> str:
    for part in result if isinstance(result, list) else [result]:
        if response := fields_of(
            fields_of(fields_of(part).get("functionResponse")).get("response")
        ):
            return text_in(response.get("output") or response.get("error"))
    return ""
