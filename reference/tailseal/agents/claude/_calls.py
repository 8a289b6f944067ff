"""Joins Claude Code's tool calls to their results, for the audit.

A call that goes to the background has a result at once, which shows nothing. Its outcome comes in a
`<task-notification>`.
"""

from __future__ import annotations

import re

from tailseal.agents._json_lines import Record
from tailseal.agents.audit import Anchor, Audit, Entry, fields_of, number_in
from tailseal.agents.shown import text_in

NOTIFICATION = "<task-notification>"
_EXIT_CODE = re.compile(r"\A(?:Error: )?Exit code (-?\d{1,10})\b")
_EXIT_CODE_AT_END = re.compile(r"exit code (-?\d{1,10})\)?\Z")
_NOT_OVER = ("backgroundTaskId", "isAsync", "interrupted")
_TASK_TOOLS = ("TaskCreate", "TaskUpdate")


class Calls:
    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        # Each of these three is by a call's id. The second is also by that of its background task.
        self._waiting: dict[str, Entry] = {}
        self._in_background: dict[str, Entry] = {}
        self._task_changes: dict[str, tuple[str, Record]] = {}

    def take_call(self, row: str, call: Record, anchor: Anchor | None) -> None:
        """Take a `tool_use` block of the row with this key."""
        name, tool = str(call.get("id")), call.get("name")
        if tool in _TASK_TOOLS:
            self._task_changes[name] = f"{row}/{name}", dict(fields_of(call.get("input")))
        elif entry := self._audit.call(f"{row}/{name}", tool, call.get("input"), anchor):
            self._waiting[name] = entry

    def take_result(self, name: str, result: Record, about: object, anchor: Anchor | None) -> None:
        """Take a `tool_result` block, and its row's `toolUseResult`."""
        if change := self._task_changes.pop(name, None):
            if not result.get("is_error"):
                key, task = change
                task["id"] = task.get("taskId") or fields_of(fields_of(about).get("task")).get("id")
                task.pop("description", None)
                self._audit.set_tasks(key, [task], anchor, merges=True).end("")
        elif entry := self._waiting.pop(name, None):
            details, content = fields_of(about), result.get("content")
            if result.get("is_error"):
                entry.end(
                    content, has_failed=True, exit_code=number_in(_EXIT_CODE, text_in(content))
                )
            elif any(map(details.get, _NOT_OVER)):
                task_id = details.get("backgroundTaskId") or details.get("agentId")
                self._in_background[name] = self._in_background[str(task_id)] = entry
            else:
                entry.end((entry.kind == "subagent" and details.get("content")) or content)

    def take_notification(self, text: str) -> None:
        """Take the program's word that something has ended in the background."""
        head, _, rest = text.partition("<result>")
        names = (_element(tag, head) for tag in ("tool-use-id", "task-id"))
        entry = next(filter(None, map(self._in_background.get, names)), None)
        status, summary = _element("status", head), _element("summary", head)
        if entry and status in ("completed", "failed"):
            entry.end(
                rest.rpartition("</result>")[0] or summary,
                has_failed=status == "failed",
                exit_code=number_in(_EXIT_CODE_AT_END, summary),
            )


def _element(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
