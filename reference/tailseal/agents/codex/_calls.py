"""Joins Codex's tool calls to their results, for the audit.

A result can come as the call's output, as an event, as an item, or as the output of a later call that
polls the process. The tool `exec` runs a script, which calls the other tools. Those calls are read from
its text, and each gets its result from the item that has the same command.
"""

from __future__ import annotations

import json
import re
import shlex
from collections import defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tailseal.agents._json_lines import Record
from tailseal.agents.audit import (
    KIND_OF_TOOL,
    LONGEST_OUTPUT,
    Anchor,
    Audit,
    Entry,
    fields_of,
    number_in,
)
from tailseal.agents.shown import text_in

_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$")
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID (\d{1,20})$")
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMAND_IN_SCRIPT = re.compile(rf'\.exec_command\(\{{\s*"?cmd"?:\s*({_STRING})\s*[,}}]')
_STEP_IN_SCRIPT = re.compile(rf'\bstep"?:\s*({_STRING}),\s*"?status"?:\s*"(\w+)"')
_PATCHING = re.compile(r"(?:cd \S+ && )?apply_patch\b")
_WAITING_TOOLS = ("wait", "wait_agent")


class Calls:
    """`turn` and `anchor` are those of the record that is being taken."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self.turn = ""
        self.anchor: Anchor | None = None
        self._by_call: dict[str, Entry] = {}
        self._by_process: dict[str, Entry] = {}  # And by subagent.
        self._in_scripts: defaultdict[bytes, deque[Entry]] = defaultdict(deque)  # By command.
        self._of_script: dict[str, list[Entry]] = {}
        self._so_far: dict[Entry, str] = {}  # The end of the output of each that is still running.
        self._waits: set[str] = set()

    def take_call(self, item: Record) -> None:
        name, tool = str(item.get("call_id")), item.get("name", "shell")
        if tool == "exec":
            self._take_script(name, text_in(item.get("input")))
        elif tool in _WAITING_TOOLS:
            self._waits.add(name)
        elif tool == "write_stdin":
            if polled := self._by_process.get(str(_arguments(item).get("session_id"))):
                self._by_call[name] = polled
        elif isinstance(tool, str) and tool in KIND_OF_TOOL and item["type"] != "web_search_call":
            arguments = dict(_arguments(item))
            command = arguments["command"] = _as_line(arguments.get("command"))
            if _PATCHING.match(command or text_in(arguments.get("cmd"))):
                tool, arguments = "apply_patch", {"input": command or arguments["cmd"]}
            if entry := self._audit.call(f"{self.turn}/{name}", tool, arguments, self.anchor):
                self._by_call[name] = entry

    def _take_script(self, name: str, script: str) -> None:
        key, audit = f"{self.turn}/{name}", self._audit
        for place, literal in enumerate(_COMMAND_IN_SCRIPT.findall(script)):
            entry = audit.add(f"{key}/{place}", "command", text_in(_parsed(literal)), self.anchor)
            self._in_scripts[entry.subject].appendleft(entry)
        if ".update_plan(" in script:
            steps = _STEP_IN_SCRIPT.findall(script)
            items = [{"step": _parsed(step), "status": status} for step, status in steps]
            self._of_script[name] = [audit.set_tasks(f"{key}/plan", items, self.anchor)]

    def take_output(self, item: Record) -> None:
        name = str(item.get("call_id"))
        if name in self._waits:
            self._waits.remove(name)
            for agent, status in fields_of(
                fields_of(_parsed(item.get("output"))).get("status")
            ).items():
                self._end_subagent(agent, fields_of(status).get("completed"))
        for entry in self._of_script.pop(name, ()):
            entry.end("", has_failed=text_in(item.get("output")).startswith("Script failed"))
        if (found := self._by_call.get(name)) and found.outcome == "unknown":
            self._end(found, text_in(item.get("output")))

    def _end(self, entry: Entry, output: str) -> None:
        """Record what a call's own output shows."""
        fields = fields_of(_parsed(output)) if output.startswith("{") else {}
        head, _, rest = output.partition("\nOutput:\n")
        head = head[:300]
        if entry.kind == "subagent":
            self._by_process[str(fields.get("task_name") or fields.get("agent_id"))] = entry
        elif (code := fields_of(fields.get("metadata")).get("exit_code")) is not None:
            entry.end(fields.get("output"), exit_code=code)
        elif (code := number_in(_EXIT_CODE, head)) is not None:
            entry.end(self._so_far.pop(entry, "") + rest, exit_code=code)
        elif running := _STILL_RUNNING.search(head):
            self._by_process[running[1]] = entry
            self._so_far[entry] = (self._so_far.get(entry, "") + rest)[-LONGEST_OUTPUT:]
        elif head.startswith(("Success.", "Plan updated")):
            entry.end(output)
        elif re.search("failed|rejected", head.partition("\n")[0]):
            entry.end(output, has_failed=True)

    def take_result(self, kind: str, result: Record) -> None:
        """Take the event or the item that ends a command or an edit."""
        if result.get("source") == "user_shell":
            return
        name = str(result.get("call_id") or result.get("id"))
        if kind == "command":
            subject, output = _as_line(result.get("command")), result.get("aggregated_output")
        else:
            subject, output = "\n".join(fields_of(result.get("changes"))), result.get("stderr")
        entry = self._by_call.get(name)
        if entry is None and (
            same := self._in_scripts.get(subject.strip().encode("utf-8", "replace"))
        ):
            entry = same.popleft()
        entry = entry or self._audit.add(f"{self.turn}/{name}", kind, subject, self.anchor)
        has_failed = (
            result.get("status") in ("failed", "declined") or result.get("success") is False
        )
        if has_failed or result.get("status") in ("completed", None):
            entry.end(output, has_failed=has_failed, exit_code=result.get("exit_code"))

    def take_report(self, item: Record) -> None:
        """Take a subagent's message to its parent."""
        head, _, report = text_in(item.get("content")).partition("\nPayload:\n")
        if head.startswith("Message Type: FINAL_ANSWER"):
            self._end_subagent(str(item.get("author")), report)

    def _end_subagent(self, agent: str, report: object) -> None:
        if isinstance(report, str) and (entry := self._by_process.get(agent)):
            entry.end(report)


def _arguments(call: Record) -> Mapping[str, Any]:
    if "input" in call:
        return call
    return fields_of(call.get("action") or _parsed(call.get("arguments")))


def _parsed(text: Any) -> object:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(text)
    return None


def _as_line(command: object) -> str:
    """Return a command as it would be typed, without the shell that was started to run it."""
    if not isinstance(command, list):
        return text_in(command)
    words = list(map(str, command))
    if words[:1] == ["apply_patch"]:
        return "\n".join(words)
    return (
        words[-1]
        if words[1:-1][-1:] in (["-c"], ["-lc"], ["-Command"]) and _is_shell(words[0])
        else shlex.join(words)
    )


def _is_shell(program: str) -> bool:
    return program.removesuffix(".exe").endswith(("sh", "shell"))
