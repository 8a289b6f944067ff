"""The *audit* of a session: what its agent did, in a form that is the same for every vendor.

A vendor's reader passes on each tool call and each result. Nothing here raises for a record of an odd
shape, since that would cost the speech beside it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

from tailseal._support.utf8 import as_utf8, trimmed, without_surrogates
from tailseal.agents.shown import text_in

LONGEST_OUTPUT = 8000  # In characters, of the end of a failure's output.
_MOST_TASKS = 100
_CLOSED = ("completed", "cancelled", "deleted")

# By kind: every vendor's names for such a tool, and the arguments that can hold its subject.
_TOOLS = {
    "command": (
        "Bash PowerShell bash shell shell_command exec_command run_shell_command "
        "run_terminal_command run_terminal_cmd run_command",
        ("command", "cmd", "CommandLine"),
    ),
    "edit": (
        "Write Edit MultiEdit NotebookEdit write edit multiedit patch apply_patch write_file replace "
        "search_replace write_to_file replace_file_content multi_replace_file_content",
        ("file_path", "filePath", "path", "notebook_path", "TargetFile"),
    ),
    "tasks": ("TodoWrite todowrite todo_write write_todos update_plan", ()),
    "subagent": (
        "Agent Task task subagent spawn_agent spawn_subagent invoke_agent delegate_to_agent",
        ("description", "task_name", "agent_name", "agent", "message", "prompt"),
    ),
}
KIND_OF_TOOL = {tool: kind for kind, (tools, _) in _TOOLS.items() for tool in tools.split()}
_FILE_IN_PATCH = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$")


class Anchor(Protocol):
    """What an entry stands or falls with, such as the message before it."""

    @property
    def withdrawn(self) -> bool: ...


class Fixed(NamedTuple):
    """An anchor whose fate is already known."""

    withdrawn: bool


@dataclass(slots=True, eq=False)
class Entry:
    """One thing that was done. Its kind is command, edit, tasks, subagent or summary."""

    kind: str
    subject: bytes  # The command, the files on a line each, or what a subagent was for.
    anchor: Anchor | None
    outcome: str = "unknown"  # Or ok, or failed.
    exit_code: int | None = None  # Of a failure.
    text: bytes = b""  # The end of a failure's output, the open tasks, a report or a summary.

    @property
    def withdrawn(self) -> bool:
        return self.anchor is not None and self.anchor.withdrawn

    def end(self, output: object, *, has_failed: bool = False, exit_code: object = None) -> None:
        """Record its result. Any exit code but 0 is a failure."""
        is_code = type(exit_code) is int and exit_code and abs(exit_code) < 1 << 32
        self.exit_code = exit_code if is_code and isinstance(exit_code, int) else None
        self.outcome = "failed" if has_failed or is_code else "ok"
        if self.kind in ("subagent", "summary"):
            self.text = _clean(text_in(output))
        elif self.kind != "tasks":
            is_wanted = self.outcome == "failed"
            self.text = _clean(text_in(output).strip()[-LONGEST_OUTPUT:]) if is_wanted else b""


class Audit:
    """The entries by their keys, in the order in which they began."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._titles: dict[str, str] = {}  # Of each task, by its id.
        self._open: dict[str, str] = {}  # The status of each that is open.
        self._task_changes: list[tuple[Entry, list[object], bool]] = []

    def add(self, key: str, kind: str, subject: str, anchor: Anchor | None) -> Entry:
        """Add an entry whose outcome is not known, or revise the one with this key."""
        if entry := self.entries.get(key):
            entry.subject = _clean(subject)
        else:
            entry = self.entries[key] = Entry(kind, _clean(subject), anchor)
        return entry

    def call(
        self, key: str, tool: object, arguments: object, anchor: Anchor | None
    ) -> Entry | None:
        """Add a tool call, if it is of a kind that the audit has."""
        kind = KIND_OF_TOOL.get(tool) if isinstance(tool, str) else None
        if kind is None:
            return None
        given = fields_of(arguments)
        if kind == "tasks":
            items = given.get("todos", given.get("plan"))
            merges = given.get("merge", tool == "todo_write") is True
            return self.set_tasks(
                key, items if isinstance(items, list) else (), anchor, merges=merges
            )
        subject = _first_text(given, _TOOLS[kind][1])
        if kind == "edit" and not subject:
            subject = files_in_patch(_first_text(given, ("input", "patch", "patchText")))
        return self.add(key, kind, subject, anchor)

    def set_tasks(
        self, key: str, items: Iterable[object], anchor: Anchor | None, *, merges: bool = False
    ) -> Entry:
        """Add the list of open tasks, once these have replaced all the others, or those with their ids."""
        if known := self.entries.get(key):
            return known
        entry = self.add(key, "tasks", "", anchor)
        self._task_changes.append((entry, list(items), merges))
        self._change_tasks(*self._task_changes[-1])
        return entry

    def settle(self) -> None:
        """Work the lists of open tasks out again without the changes that a rewind has withdrawn."""
        if any(entry.withdrawn for entry, _, _ in self._task_changes):
            self._open.clear()
            for entry, items, merges in self._task_changes:
                if not entry.withdrawn:
                    self._change_tasks(entry, items, merges)

    def _change_tasks(self, entry: Entry, items: list[object], merges: bool) -> None:
        if not merges:
            self._open.clear()
        for place, item in enumerate(map(fields_of, items)):
            name = str(item.get("id", place))
            title = _first_text(item, ("content", "step", "subject", "description"))
            self._titles[name] = title or self._titles.get(name, name)
            is_new = title and name not in self._open
            status = _first_text(item, ("status",)) or (
                "pending" if is_new else self._open.get(name)
            )
            if status and status not in _CLOSED:
                self._open[name] = status
            else:
                self._open.pop(name, None)
        listed = islice(self._open.items(), _MOST_TASKS)
        entry.text = _clean("\n".join(f"{status}: {self._titles[name]}" for name, status in listed))

    def summary(self, key: str, text: object, anchor: Anchor | None) -> None:
        """Add a summary that the vendor made of the conversation so far."""
        if text_in(text).strip():
            self.add(key, "summary", "", anchor).end(text)


def fields_of(value: object) -> Mapping[str, Any]:
    """Return a JSON object as it is, and any other value as an empty one."""
    return value if isinstance(value, dict) else {}


def files_in_patch(patch: str) -> str:
    """Return the files that a patch in OpenAI's format changes, on a line each."""
    return "\n".join(dict.fromkeys(name.strip() for name in _FILE_IN_PATCH.findall(patch)))


def number_in(pattern: re.Pattern[str], text: str) -> int | None:
    """Return the number that is the group of a pattern's first match."""
    found = pattern.search(text)
    return int(found[1]) if found else None


def _first_text(fields: Mapping[str, Any], names: Iterable[str]) -> str:
    for name in names:
        if (value := fields.get(name)) and isinstance(value, str):
            return value
    return ""


def _clean(text: str) -> bytes:
    return text.strip().encode() if text.isascii() else without_surrogates(trimmed(as_utf8(text)))
