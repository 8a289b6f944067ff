"""Gemini CLI.

A session is `~/.gemini/tmp/<project>/chats/session-*.jsonl`.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tailseal._support.process_table import ancestors, environment_of, starter
from tailseal.agents._json_lines import JsonLinesVendor, first_record
from tailseal.agents.gemini._reader import Reader
from tailseal.agents.hooks import (
    BEFORE_RESULT,
    LONGEST_VERDICT,
    Answer,
    Event,
    Hooks,
    Payload,
    Shown,
)
from tailseal.agents.shown import (
    TOO_LONG,
    encoded,
    javascript_length,
    javascript_slice,
    object_at,
    text_in,
)
from tailseal.agents.tools import ResultLimit
from tailseal.agents.vendor import (
    PROMPT,
    SessionId,
    home_folder,
    is_project,
    read_small_file,
    read_small_json,
    value_at,
)

# Gemini CLI's settings: the project's stand over the user's.

PROJECT_SETTINGS = ".gemini/settings.json"


def home() -> Path:
    """Return the folder of Gemini CLI's own files."""
    return home_folder("GEMINI_CLI_HOME", "") / ".gemini"


def user_setting(*keys: str) -> object:
    """Return a value from the user's settings."""
    return value_at(read_small_json(home() / "settings.json"), *keys)


def setting(project: Path, *keys: str) -> object:
    """Return a value from the project's settings, or else from the user's."""
    value = value_at(read_small_json(project / PROJECT_SETTINGS), *keys)
    return user_setting(*keys) if value is None else value


class GeminiHooks(Hooks):
    settings_file = PROJECT_SETTINGS
    event_names = {
        Event.SESSION_START: "SessionStart",
        Event.SESSION_END: "SessionEnd",
        Event.PROMPT: "BeforeAgent",
        Event.TURN_END: "AfterAgent",
        Event.TOOL_CALL: "BeforeTool",
        Event.TOOL_RESULT: "AfterTool",
    }
    # Context from a session's start is put before the first prompt, and a resume then drops both.
    events_with_context = (Event.PROMPT,)
    longest_context = None
    timeout_units_per_second = 1000

    def shown_of_result(self, payload: Payload) -> Shown:
        return _shown_of_result(payload)

    def answer_of(self, payload: Payload) -> tuple[str, bool]:
        return text_in(payload.get("prompt_response")), False

    def warn_of_result(self, event: Event, payload: Payload, text: str) -> Answer:
        """Return the answer that warns of a result. Where context would be lost, it replaces the result."""
        if not loses_context(payload):
            return self.add_context(event, text)
        result = self.shown_of_result(payload).text
        return {
            "decision": "block",
            "reason": f"{text}{BEFORE_RESULT}{result}",
        }

    def deny_tool_call(self, reason: str) -> Answer:
        return {"decision": "block", "reason": reason}


class Gemini(JsonLinesVendor):
    Reader = Reader
    result_limit = ResultLimit(32_000, None)  # It cuts at 40,000 characters.
    hooks = GeminiHooks()
    escape_note = "Angle brackets are written as &lt; and &gt;, and an at sign as &#64;."
    other_names = ("gemini-cli", "google")
    headless_words = ("-p", "--prompt", "--acp", "--experimental-acp")
    folder_variables = ("GEMINI_CLI_HOME",)
    first_prompt = ("--prompt-interactive", PROMPT)
    ordinary_options = {"--approval-mode": 1, "--model": 1, "--yolo": 0, "-m": 1, "-y": 0}

    def transcript_files(self, project: Path) -> Iterator[Path]:
        store = home()
        folders = _folders_of(project, store)
        for path in store.glob("tmp/*/chats/session-*.jsonl"):
            if path.parents[1].name in folders:
                yield path

    def resume_command(self, session: SessionId | None) -> list[str]:
        name = first_record(Path(session)).get("sessionId") if session else None
        if not (session and name and self._can_be_resumed(session)):
            return ["gemini"]
        return ["gemini", "-r", str(name)]

    def _can_be_resumed(self, session: SessionId) -> bool:
        """Whether any message of the session stands. Gemini CLI refuses to resume it otherwise."""
        transcript = self.read(session)
        messages = transcript.messages.values() if transcript else ()
        return any(not message.withdrawn for message in messages)

    def variables_as_set(self, names: Iterable[str]) -> dict[str, str]:
        """It expands a server's variables twice, which spoils a value with a dollar sign."""
        its_own = environment_of(starter())
        return {
            name: its_own[name]
            for name in names
            if name in os.environ and "$" in its_own.get(name, "")
        }

    def is_interactive_command(self, arguments: Sequence[str]) -> bool:
        """A word that is no option's value is a prompt, with which it may run headless."""
        has_prompt = any(
            not word.startswith("-") and (not before.startswith("-") or before in ("-y", "--yolo"))
            for before, word in zip(["", *arguments], arguments, strict=False)
        )
        return not has_prompt and super().is_interactive_command(arguments)

    def may_be_open_unseen(self, project: Path) -> bool:
        """Whether Gemini CLI is running in the project.

        An open session appends to the same file, so the two conversations read as one.
        """
        from tailseal.agents.commands import open_in

        return bool(set(open_in(str(project), "gemini")) - set(ancestors()))

    def escape(self, text: str) -> str:
        """Replace angle brackets, which it escapes in a hook's output, and @, for which it attaches a file."""
        return text.replace("<", "&lt;").replace(">", "&gt;").replace("@", "&#64;")


def _folders_of(project: Path, store: Path) -> set[str]:
    """Return the names of a project's session folders. They are listed in two places, and either can be missing."""
    folders = {
        marker.parent.name
        for marker in store.glob("tmp/*/.project_root")
        if is_project(read_small_file(marker), project)
    }
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        listed = json.loads(read_small_file(store / "projects.json"))["projects"]
        folders |= {folder for path, folder in listed.items() if is_project(path, project)}
    return folders


VENDOR = Gemini()


# What Gemini CLI shows its model of a tool's result.
#
# The hook sees all of a result, and the payload says nothing of what comes next: the hook's own words
# are added at the end, and only then is the result cut.
#
#     a command, over 40,000 characters    the first fifth of that many and the last four fifths are kept
#     any result, over 65,536 bytes        the start is kept, so the hook's words are lost too
#     a tool's error                       it is not cut, but the hook's words are dropped
#
# An MCP tool's result is not cut at 40,000 once the hook has added to it, as the live test shows.

_USUAL_COMMAND_LIMIT = 40_000
_LONGEST_RESULT = 65_536
# Room for the hook's words, the tags around them, and the agent's own notice of a cut.
_ADDED = LONGEST_VERDICT + 500


def _shown_of_result(payload: Payload) -> Shown:
    """Work out what the model gets of a tool's result."""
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
    """Return how many characters of a shell command's output are kept, or None if there is no such limit."""
    if payload.get("tool_name") != "run_shell_command":
        return None
    limit = setting(Path(text_in(payload.get("cwd"))), "tools", "truncateToolOutputThreshold")
    if not isinstance(limit, int):
        return _USUAL_COMMAND_LIMIT
    return limit if limit > 0 else None


def _without_middle(text: str, limit: int) -> str:
    """Cut the middle out of a text, as Gemini CLI does."""
    length, head = javascript_length(text), limit // 5
    tail = max(limit - head - _ADDED, 0)  # The hook's words push out the start of the tail.
    marker = f"\n\n... [{length - head - tail:,} characters omitted] ...\n\n"
    return javascript_slice(text, 0, head) + marker + javascript_slice(text, length - tail)
