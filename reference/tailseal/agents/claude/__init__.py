"""Claude Code.

A session is `~/.claude/projects/<the project's path, with dashes>/<session>.jsonl`.
"""

from __future__ import annotations

import json
import os
import re
import socket
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tailseal._support.process_table import command_of, pid_in
from tailseal._support.text import is_file_name
from tailseal.agents import started_in
from tailseal.agents._json_lines import JsonLinesVendor, first_records
from tailseal.agents.claude._reader import Reader
from tailseal.agents.hooks import Event, Hooks, Payload, Shown
from tailseal.agents.shown import (
    TOO_LONG,
    UNKNOWN_TOOL,
    encoded,
    javascript_length,
    javascript_slice,
    object_at,
    text_in,
)
from tailseal.agents.tools import ResultLimit
from tailseal.agents.vendor import (
    PROMPT,
    SOCKET_SECONDS,
    SessionId,
    WakeRoute,
    home_folder,
    is_project,
    read_small_file,
    read_small_json,
    value_at,
)
from tailseal.sessions.register import Session

USUAL_INSTRUCTIONS = "CLAUDE.md"  # Other agents fall back on it.
_LONGEST_FOLDER_NAME = 200
_OWN_WORKTREES = "/.claude/worktrees/"
_BYPASS = "bypassPermissions"
# It attaches the file that such a word names, unasked. The @ of an address starts no word.
_MENTION = re.compile(r"(?<![A-Za-z0-9+])@")


class ClaudeHooks(Hooks):
    settings_file = ".claude/settings.json"
    other_settings_files = (".claude/settings.local.json",)
    event_names = {**Hooks.event_names, Event.TOOL_FAILURE: "PostToolUseFailure"}
    alone_know_subagents = True

    def is_interactive(self, payload: Payload) -> bool | None:
        return {"1": True, "0": False}.get(os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", ""))

    def shown_of_result(self, payload: Payload) -> Shown:
        return _shown_of_result(payload)

    def answer_of(self, payload: Payload) -> tuple[str, bool]:
        """After the output limit a model is told to go on, and the payload has only what it said next."""
        text, _ = super().answer_of(payload)
        transcript = text_in(payload.get("agent_transcript_path"))
        stopped = (
            _texts_stopped_by_limit(transcript) if transcript and is_file_name(transcript) else []
        )
        return "".join(stopped).removesuffix(text) + text, bool(stopped)

    def holds_messages(self, payload: Payload) -> bool:
        project = Path(str(started_in("claude", payload.get("cwd"))))
        names = *self.other_settings_files, self.settings_file
        files = *(project / name for name in names), home() / "settings.json"
        inbound = (value_at(read_small_json(file), "crossSessionInbound") for file in files)
        if any(setting in ("refuse", "hold") for setting in inbound):
            return True
        if mode := payload.get("permission_mode"):
            return bool(mode == _BYPASS)
        # At a session's start it is not given, so the settings have to tell.
        return any(_BYPASS in read_small_file(file) for file in files)


class Claude(JsonLinesVendor):
    Reader = Reader
    cap = 9500  # Hook context over 10,000 characters is replaced by a pointer to a file.
    result_limit = ResultLimit(24_000, None)  # It takes 25,000 tokens, and a token can be one byte.
    hooks: ClaudeHooks = ClaudeHooks()
    escape_note = "An at sign that starts a word is written as &#64;."
    other_names = ("claude-code", "anthropic")
    holding_words = (_BYPASS, "--dangerously-skip-permissions")
    headless_words = ("-p", "--print")
    session_variable = "CLAUDE_CODE_SESSION_ID"
    folder_variables = ("CLAUDE_CONFIG_DIR",)
    first_prompt = (PROMPT,)
    ordinary_options = {
        "--add-dir": 1,
        "--continue": 0,
        "--dangerously-skip-permissions": 0,
        "--model": 1,
        "--permission-mode": 1,
        "--settings": 1,
        "-c": 0,
    }

    def transcript_files(self, project: Path) -> Iterator[Path]:
        """Look in the project's folder, and in those of the worktrees that the program has made in it."""
        spellings = {str(project), unicodedata.normalize("NFC", str(project))}
        names = {
            _folder_name(one + below) for one in spellings for below in ("", _OWN_WORKTREES + "*")
        }
        paths = (path for name in names for path in (home() / "projects").glob(f"{name}/*.jsonl"))
        return (path for path in paths if not path.name.startswith("agent-"))  # A subagent's.

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        """Whether the session's rows name this project. Two can share a folder, as /a/b and /a-b do."""
        folders = (record["cwd"] for record in first_records(Path(session)) if "cwd" in record)
        folder = next(folders, None)
        around = str(folder).partition(_OWN_WORKTREES)[0]
        return folder is None or is_project(folder, project) or is_project(around, project)

    def began_headless(self, session: SessionId) -> bool:
        ways = (one["entrypoint"] for one in first_records(Path(session)) if "entrypoint" in one)
        return next(ways, None) == "sdk-cli"

    def cleared_at(self, session: SessionId) -> str | None:
        for record in first_records(Path(session)):
            text = text_in(object_at(record, "message").get("content") or record.get("content"))
            if text.startswith("<command-name>/clear<"):
                return text_in(record.get("timestamp"))
            if record.get("type") == "assistant":
                break
        return None

    def identify(self, name: str) -> SessionId:
        return _where_it_is_now(os.path.realpath(name))

    def from_stored(self, stored: str, project: Path) -> SessionId:
        return _where_it_is_now(str(project / stored))

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["claude", "-p"]
        return ["claude", "-p", "--resume", Path(session).stem]

    def address_of_open_session(self, session: SessionId) -> str | None:
        return _socket_of(Path(session).stem)

    def as_socket_message(self, text: str) -> bytes:
        message = {"type": "user", "message": {"role": "user", "content": text}}
        return json.dumps(message).encode() + b"\n"

    def wake_route(self, session: Session) -> WakeRoute:
        words = () if session.mode else command_of(pid_in(session.process))
        if any(sign in word for sign in self.holding_words for word in words) or (
            self.hooks.holds_messages({"permission_mode": session.mode, "cwd": session.folder})
        ):
            return WakeRoute(
                None,
                "its permissions are bypassed, or crossSessionInbound holds such messages back",
            )
        if any(running.get("status") == "waiting" for running in _copies_with(session.name)):
            return WakeRoute(None, "it is waiting for its user at a dialog")
        address = _socket_of(session.name)
        return WakeRoute(address, "" if address else "it has no message socket")

    def is_idle(self, session: Session) -> bool:
        return any(running.get("status") == "idle" for running in _copies_with(session.name))

    def sessions_of_server(self) -> dict[str, float]:
        name = os.environ.get(self.session_variable)
        return {name: 0} if name else {}

    def escape(self, text: str) -> str:
        return _MENTION.sub("&#64;", text)


def _folder_name(project: str) -> str:
    """Return a pattern for the name of a project's folder of sessions. A star at its end stays one."""
    name = "".join(
        sign if sign.isascii() and sign.isalnum() else "-" * javascript_length(sign)
        for sign in project.removesuffix("*")
    )
    # A long one is cut, and given a hash.
    return name[:_LONGEST_FOLDER_NAME] + "*" * (
        len(name) > _LONGEST_FOLDER_NAME or project[-1] == "*"
    )


def _where_it_is_now(transcript: str) -> str:
    """Follow a transcript to another project's folder, where entering or leaving a worktree moves it."""
    path = Path(transcript)
    if os.path.exists(path) or path.parent.parent.name != "projects":
        return transcript
    moved = (folder / path.name for folder in path.parent.parent.glob("*/"))
    return str(next(filter(os.path.exists, moved), transcript))


def home() -> Path:
    """Return the folder of Claude Code's own files."""
    return home_folder("CLAUDE_CONFIG_DIR", ".claude")


VENDOR = Claude()


# What Claude Code shows its model of a tool's result.
#
#     a command that is too long     the payload names a saved copy; the model gets the start
#     a command that fails           it is cut before the hook, which gets it as `error`
#     Read                           the lines in the payload, numbered
#     MCP and subagents              over a limit, the model gets the start; the payload does not say
#
# The results of Write and Edit hold whole files that the model is never shown.

_PREVIEW_CHARACTERS = 2000
_LONGEST_RESULT = 50_000
_LONGEST_REPORT = 45_000  # A subagent's is indented before it is measured.
_MOST_MCP_TOKENS = 25_000
_WRITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def _shown_of_result(payload: Payload) -> Shown:
    """Work out what the model gets of a tool's result."""
    tool, response = str(payload.get("tool_name")), payload.get("tool_response")
    fields = object_at(payload, "tool_response")
    if "error" in payload and response is None:
        return _shown_with_limit(text_in(payload["error"]), _LONGEST_RESULT)
    if tool in _WRITING_TOOLS:
        return Shown("")
    if "stdout" in fields:
        return _shown_of_command(fields)
    if tool == "Read" and "file" in fields:
        file = object_at(fields, "file")
        is_excerpt = file.get("numLines") != file.get("totalLines")
        return Shown(text_in(file.get("content")), is_excerpt=is_excerpt)
    text = text_in(response) or text_in(
        [*map(text_in, map(fields.get, ("content", "result", "output")))]
    )
    if tool.startswith("mcp__") and _may_pass_token_limit(text):
        return _shown_with_limit(text, 0)
    if tool.startswith("mcp__") or not fields:
        return _shown_with_limit(text, _LONGEST_RESULT)
    if tool in ("Agent", "Task"):
        return _shown_with_limit(text, _LONGEST_REPORT - 2 * text.count("\n"))
    return Shown(text, doubt=UNKNOWN_TOOL)


def _texts_stopped_by_limit(transcript: str) -> list[str]:
    """Return what a subagent has said since its last tool call, in messages that the output limit stopped."""
    texts: list[str] = []
    for line in read_small_file(Path(transcript)).split("\n"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            message = json.loads(line)["message"]
            if message["stop_reason"] == "tool_use":
                texts.clear()
            elif message["stop_reason"] == "max_tokens":
                texts.append(text_in(message["content"]))
    return texts


def _may_pass_token_limit(text: str) -> bool:
    """Whether an MCP result may be over the token limit.

    It counts a token for two ASCII characters, and one for any other byte.
    """
    setting = os.environ.get("MAX_MCP_OUTPUT_TOKENS", "")
    plain = len(text.encode("ascii", "ignore"))
    tokens = plain // 2 + len(encoded(text)) - plain
    return tokens > (int(setting) if re.fullmatch("[0-9]{1,9}", setting) else _MOST_MCP_TOKENS)


def _shown_of_command(fields: Payload) -> Shown:
    """Work out what the model gets of a shell command's output."""
    text = text_in([fields.get("stdout"), fields.get("stderr")])
    if path := text_in(fields.get("persistedOutputPath")):
        return Shown(_preview(text), uncut=text, full_copy=path)
    return _shown_with_limit(text, _LONGEST_RESULT)


def _shown_with_limit(text: str, surely_whole: int) -> Shown:
    """Work out what the model gets of a text that is surely whole up to that length."""
    length = javascript_length(text)
    if length > _LONGEST_RESULT:
        return Shown(_preview(text), uncut=text)
    return Shown(text, doubt=TOO_LONG if length > surely_whole else None)


def _preview(text: str) -> str:
    """Return the start of a long result, as the model gets it: whole lines, unless that leaves under half."""
    start = javascript_slice(text, 0, _PREVIEW_CHARACTERS)
    lines = start.rpartition("\n")[0]
    is_cut = len(start) < len(text)
    return lines if is_cut and javascript_length(lines) > _PREVIEW_CHARACTERS // 2 else start


# Gives a message to a session of Claude Code's that is open.
#
# Each running copy describes itself in `~/.claude/sessions/<process>.json`, and listens on a socket
# that only its user can reach. It shows what arrives there as another program's message, and leaves
# alone a dialog that is open and a line that is half typed.


def _copies_with(session_name: str) -> Iterator[Payload]:
    """Yield the description of each interactive copy that has, or had, this session open."""
    for running in map(read_small_json, home().glob("sessions/*.json")):
        is_that_session = value_at(running, "sessionId") == session_name
        if isinstance(running, dict) and is_that_session and running.get("kind") == "interactive":
            yield running


def _socket_of(session_name: str) -> str | None:
    """Return the socket on which a running copy takes messages for this session, if one does."""
    for running in _copies_with(session_name):
        with suppress(OSError, LookupError, TypeError), socket.socket(socket.AF_UNIX) as probe:
            # A copy that was killed leaves its description behind, but no longer listens.
            probe.settimeout(SOCKET_SECONDS)
            probe.connect(running["messagingSocketPath"])
            return str(running["messagingSocketPath"])
    return None
