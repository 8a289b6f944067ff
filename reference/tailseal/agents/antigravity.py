"""Antigravity CLI. Its source is closed, so this rests on recordings alone.

A session is in `~/.gemini/antigravity-cli/brain/<conversation>/.system_generated/logs/`. Each
record is a numbered *step*. Steps can be written out of order, and again as they progress. No
recording shows a rewind.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from tailseal._support.reading import open_regular
from tailseal._support.utf8 import as_utf8
from tailseal.agents._content import unwrapped
from tailseal.agents._json_lines import (
    JsonLinesVendor,
    Record,
    RecordReader,
)
from tailseal.agents.audit import Entry, fields_of, number_in
from tailseal.agents.shown import text_in
from tailseal.agents.transcript import as_id
from tailseal.agents.vendor import LONGEST_ARGUMENT, PROMPT, SessionId, is_project

_ROLES = {"USER_INPUT": "user", "PLANNER_RESPONSE": "assistant"}
# Only DONE has been seen. A step that ended in any other way was still said.
_UNFINISHED = ("PENDING", "QUEUED", "WAITING", "RUNNING", "IN_PROGRESS", "GENERATING")
_FILES_BEST_FIRST = ("transcript_full.jsonl", "transcript.jsonl")  # The second cuts long answers.
_KIND_OF_RESULT = {"RUN_COMMAND": "command", "CODE_ACTION": "edit"}
_EXIT_CODE = re.compile(r"(?m)^\s*The command failed with exit code: (-?\d{1,10})$")


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        self._began_at: object = None
        self._last_reply = -1
        # Each of these two by step. A result does not name its call, and only follows it.
        self._calls: dict[int, list[Entry]] = {}
        self._results: dict[int, Entry] = {}

    def take(self, record: Record) -> None:
        if "step_index" not in record.keys():  # noqa: SIM118 (a line that is a list has to fail)
            return
        self.recognised = True
        step, role = int(as_id(record["step_index"])), _ROLES.get(record["type"])
        if step == 0:
            self._began_at = self._began_at or record.get("created_at")
        self._take_work(step, record)
        if not role or record.get("status") in _UNFINISHED:
            return
        text = as_utf8(record.get("content") or "")
        if role == "assistant" and record.get("status") == "DONE":
            self._last_reply = max(self._last_reply, step)
        if role == "user":
            text = unwrapped(text, b"USER_REQUEST")
        if message := self.transcript.say(str(step), role, text, step):
            message.cut = "content" in (record.get("truncated_fields") or ())
            message.unfinished = role == "assistant" and record.get("status") not in ("DONE", None)

    def _take_work(self, step: int, record: Record) -> None:
        """Read a step's calls, its result, or its summary."""
        audit, calls = self.transcript.audit, record.get("tool_calls")
        if record["type"] == "PLANNER_RESPONSE":
            numbered = enumerate(map(fields_of, calls if isinstance(calls, list) else ()))
            entries = (
                audit.call(f"{step:020}/{place:03}", call.get("name"), _arguments(call), None)
                for place, call in numbered
            )
            self._calls[step] = list(filter(None, entries))
        elif record["type"] == "CHECKPOINT":
            audit.summary(f"{step:020}", record.get("content"), None)
        elif kind := _KIND_OF_RESULT.get(record["type"]):
            result = self._results[step] = Entry(kind, b"", None)
            output, status = text_in(record.get("content")), record.get("status")
            code = number_in(_EXIT_CODE, head := output[:300].partition("Output:")[0])
            is_over = kind == "edit" or code or "The command completed successfully." in head
            if status == "ERROR" or (status == "DONE" and is_over):
                result.end(output, has_failed=status == "ERROR", exit_code=code)

    def _join_results(self) -> None:
        """Give the calls of each step the results that follow it, where as many follow as there are calls."""
        following: list[Entry] = []
        for step in sorted(self._calls.keys() | self._results.keys(), reverse=True):
            if step not in self._calls:
                following.append(self._results[step])
                continue
            for kind in _KIND_OF_RESULT.values():
                calls = [one for one in self._calls[step] if one.kind == kind]
                results = [one for one in reversed(following) if one.kind == kind]
                if len(calls) == len(results):
                    for call, result in zip(calls, results, strict=True):
                        call.outcome, call.exit_code, call.text = (
                            result.outcome,
                            result.exit_code,
                            result.text,
                        )
            following = []

    def finish(self, path: Path) -> None:
        self._join_results()
        audit, self.transcript.facts.began = self.transcript.audit, text_in(self._began_at)
        audit.entries = {
            f"{self._began_at}/{key}": audit.entries[key] for key in sorted(audit.entries)
        }
        # Every conversation numbers from 0, so a number alone would pass for another's message.
        in_order = sorted(self.transcript.messages.values(), key=lambda message: message.order)
        for message in in_order:
            message.answered = int(message.key) < self._last_reply
            message.key = f"{self._began_at}/{message.key}"
        self.transcript.messages = {message.key: message for message in in_order}


def _arguments(call: Mapping[str, object]) -> dict[str, object]:
    """Return a call's arguments. The shorter file spells each as JSON once more."""
    arguments = dict(fields_of(call.get("args")))
    for name in ("CommandLine", "TargetFile"):
        if text_in(arguments.get(name)).startswith('"'):
            with suppress(ValueError):
                arguments[name] = json.loads(arguments[name])
    return arguments


class Antigravity(JsonLinesVendor):
    Reader = Reader
    longest_prompt = LONGEST_ARGUMENT
    escape_note = "An at sign is written as &#64;."
    other_names = ("agy",)

    def transcript_files(self, project: Path) -> Iterator[Path]:
        store = Path.home() / ".gemini" / "antigravity-cli"
        conversations = _conversations_in(project, store)
        for logs in store.glob("brain/*/.system_generated/logs"):
            if logs.parents[1].name in conversations:
                present = [logs / name for name in _FILES_BEST_FIRST if (logs / name).exists()]
                yield from present[:1]

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["agy", "--prompt-interactive", PROMPT]
        conversation = Path(session).parent.parent.parent.name
        return ["agy", "--conversation", conversation, "--prompt-interactive", PROMPT]

    def escape(self, text: str) -> str:
        """Replace each @, by which a prompt would name a file."""
        return text.replace("@", "&#64;")


def _conversations_in(project: Path, store: Path) -> set[str]:
    """Return the ids of a project's conversations.

    A transcript does not name its project. Only the history of prompts does.
    """
    conversations = set()
    is_this_project = cache(partial(is_project, project=project))  # A few names fill many lines.
    path = str(store / "history.jsonl")
    with suppress(OSError, ValueError), open(open_regular(path)[0], "rb") as history:
        for line in history:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                entry = json.loads(line)
                if is_this_project(entry["workspace"]):
                    conversations.add(entry["conversationId"])
    return conversations


VENDOR = Antigravity()
