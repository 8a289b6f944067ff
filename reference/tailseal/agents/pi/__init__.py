"""Pi.

A session is `~/.pi/agent/sessions/--<the project's path, with dashes>--/*.jsonl`. After a header,
each entry has an `id` and a `parentId`, so rewinds are found by `_tree.py`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.text import is_file_name
from tailseal._support.utf8 import after_space, trimmed
from tailseal.agents._content import answered, blocks_of, text_of_blocks
from tailseal.agents._json_lines import (
    JsonLinesVendor,
    Record,
    RecordReader,
    first_record,
)
from tailseal.agents._tree import Tree
from tailseal.agents.audit import Entry, fields_of, number_in
from tailseal.agents.shown import ShimHooks, text_in
from tailseal.agents.tools import ResultLimit
from tailseal.agents.transcript import Problem, TranscriptMessage, as_id
from tailseal.agents.vendor import (
    PROMPT,
    SessionId,
    home_folder,
    is_project,
    read_small_json,
    value_at,
)

_NEWEST_VERSION = 3
_TOO_NEW = Problem("unknown-dialect", f"its version is later than {_NEWEST_VERSION}")
# The program puts the text of a skill, or of each file that was named, before what was typed.
_SKILL = re.compile(rb'<skill name="([^"\n]+)" location="[^"\n]+">\n')
_FILE = re.compile(rb'<file name="([^"\n]+)">')
# Other programs' records have an `id` and a `parentId` too.
_KINDS = (
    "message",
    "model_change",
    "thinking_level_change",
    "compaction",
    "branch_summary",
    "custom",
    "custom_message",
    "label",
    "session_info",
)
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,10})\Z")
_ASKING_TOOL = re.compile(r"(?i)ask.?user|question|\Aask\Z")  # Only extensions have one.


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        self._tree = Tree()
        self._header_id = ""
        self._waiting: dict[str, Entry] = {}  # The calls that have no result yet, by their id.
        self._last_said: TranscriptMessage | None = None

    def take(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "session":
            self._take_header(record)
            return
        row = as_id(record.get("id"))
        is_in_tree = row and "parentId" in record  # Entries of version 1 are not.
        if is_in_tree:
            self.recognised |= kind in _KINDS
            # Starting again from nothing is a rewind too, so all roots are children of the header.
            self._tree.add_row(row, as_id(record["parentId"]) or self._header_id)
        message = self._say(record) if kind == "message" else None
        # A branch summary is written where the user went back to, even if nothing is said there.
        if is_in_tree and (message or kind == "branch_summary"):
            self._tree.add_message(row, message)
        if kind == "message":
            self._take_work(row, record, message)
        elif kind == "compaction":
            self.transcript.audit.summary(row, record.get("summary"), self._anchor_at(row))
        if is_in_tree and kind == "message" and _is_reply(record["message"]):
            self._tree.add_reply(row)

    def _take_work(self, row: str, record: Record, said: TranscriptMessage | None) -> None:
        """Read an entry's calls, its result, or that its answer was stopped."""
        message, self._last_said = record["message"], said or self._last_said
        if message["role"] == "assistant":
            last = self._last_said
            if (
                last
                and last.role == "assistant"
                and message.get("stopReason") in ("length", "aborted", "error")
            ):
                last.unfinished |= bool(said) or message["stopReason"] != "error"
            for call in blocks_of(message["content"], "toolCall"):
                name = str(call.get("id"))
                key, tool, arguments = f"{row}/{name}", call.get("name"), call.get("arguments")
                if entry := self.transcript.audit.call(key, tool, arguments, None):
                    self._waiting[name], entry.anchor = entry, self._anchor_at(row)
        elif message["role"] == "toolResult":
            if entry := self._waiting.pop(str(message.get("toolCallId")), None):
                output, has_failed = text_in(message.get("content")), bool(message.get("isError"))
                code = number_in(_EXIT_CODE, output[-50:]) if has_failed else None
                entry.end(output, has_failed=has_failed, exit_code=code)
            elif answer := self.transcript.say(
                row, "user", _answers(message), record.get("timestamp")
            ):
                answer.doubtful = True  # It is a tool's result, which the program may shorten.
                self._tree.add_aside(row, answer)

    def _anchor_at(self, row: str) -> TranscriptMessage:
        """Return a message with no words, which a rewind withdraws with this entry."""
        self._tree.add_aside(row, anchor := TranscriptMessage("", "context", b"", ""))
        return anchor

    def _take_header(self, header: Record) -> None:
        """Read the session's id and version."""
        self.recognised = True
        self._header_id = str(header.get("id"))
        self.transcript.facts.folder = text_in(header.get("cwd"))
        if header.get("version", 1) > _NEWEST_VERSION:
            self.transcript.problems.append(_TOO_NEW)

    def _say(self, record: Record) -> TranscriptMessage | None:
        """Add a user's or the assistant's entry to the transcript."""
        role, time = record["message"]["role"], record.get("timestamp")
        if role not in ("user", "assistant"):
            return None
        text = text_of_blocks(record["message"]["content"])
        key = as_id(record.get("id")) or self.transcript.key_by_text(role, text, time)
        message = self.transcript.say(key, role, text, time)
        if message and role == "user":
            message.was_typed_as(_typed(message.recorded))
        return message

    def finish(self, path: Path) -> None:
        self.transcript.mark_answered()  # For entries of version 1. The tree decides for others.
        self._tree.mark_messages()


def _is_reply(message: Record) -> bool:
    """Whether an entry is a real reply. A request that failed is recorded as one too."""
    return message["role"] == "assistant" and message.get("stopReason") not in ("error", "aborted")


def _answers(result: Record) -> bytes:
    """Return what the user answered, if this is the result of an extension's question."""
    details = fields_of(result.get("details"))
    if result.get("isError") or not _ASKING_TOOL.search(text_in(result.get("toolName"))):
        return b""
    listed, questions = details.get("answers"), details.get("questions")
    if isinstance(listed, dict):
        listed = [{"question": asked, "answer": given} for asked, given in listed.items()]
    prompts = {
        str(one.get("id")): one.get("prompt")
        for one in map(fields_of, questions if isinstance(questions, list) else ())
    }
    choices = []
    for one in map(fields_of, listed if isinstance(listed, list) else [details]):
        chosen = one.get("answer") or one.get("selected") or one.get("label") or one.get("value")
        words = [*(chosen if isinstance(chosen, list) else [chosen]), one.get("notes")]
        asked = one.get("question") or prompts.get(str(one.get("id")))
        choices.append((text_in(asked), dict.fromkeys(map(text_in, words))))
    return answered(choices)


def _typed(prompt: bytes) -> bytes:
    """Return a prompt as it was typed, before the program expanded its skill or files."""
    if (skill := _SKILL.match(prompt)) and (end := prompt.find(b"\n</skill>")) >= 0:
        return b"/skill:%b %b" % (skill[1], trimmed(prompt, end + len(b"\n</skill>")))
    named, position = [], 0
    while (file := _FILE.match(prompt, position)) and (
        end := prompt.find(b"</file>", file.end())
    ) >= 0:
        named.append(b"@%b " % file[1])
        position = after_space(prompt, end + len(b"</file>"))
    return b"".join([*named, prompt[position:]]) if named else prompt


class PiHooks(ShimHooks):
    settings_file = ".pi/tailseal-hooks.json"
    shim_file = ".pi/extensions/tailseal.js"
    longest_result = 19_000
    step_after_install = "trust this folder in Pi"


class Pi(JsonLinesVendor):
    hooks = PiHooks()
    Reader = Reader
    result_limit = ResultLimit(19_000, None)  # It cuts at 20,480 bytes.
    other_names = ("pi-coding-agent",)
    headless_words = ("-p", "--print", "--mode")
    session_variable = "PI_SESSION_ID"
    folder_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    first_prompt = (PROMPT,)
    ordinary_options = {"--continue": 0, "--model": 1, "--provider": 1, "--session": 1, "-c": 0}

    def transcript_files(self, project: Path) -> Iterator[Path]:
        """Look in every folder that it can have been told to use. `belongs_to` tells the projects apart."""
        name = re.sub(r"[/\\:]", "-", str(project).lstrip("/\\"))
        settings = (read_small_json(one / "settings.json") for one in (project / ".pi", home()))
        chosen = [
            os.environ.get("PI_CODING_AGENT_SESSION_DIR"),
            *(value_at(one, "sessionDir") for one in settings),
        ]
        folders = [
            project / os.path.expanduser(str(one)) for one in chosen if one and is_file_name(one)
        ]
        for folder in dict.fromkeys([*folders, home() / "sessions" / f"--{name}--"]):
            yield from folder.glob("*.jsonl")

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        return is_project(first_record(Path(session)).get("cwd"), project)

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["pi", "-p"]
        return ["pi", "--session", session, "-p"]


def home() -> Path:
    """Return the folder of Pi's own files."""
    return home_folder("PI_CODING_AGENT_DIR", ".pi/agent")


VENDOR = Pi()
