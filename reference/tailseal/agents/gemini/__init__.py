"""Gemini CLI.

A session is `~/.gemini/tmp/<project>/chats/session-*.jsonl`.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tailseal.agents._json_lines import JsonLinesVendor, first_record
from tailseal.agents.gemini._reader import Reader
from tailseal.agents.gemini._settings import PROJECT_SETTINGS, home
from tailseal.agents.hooks import Answer, Event, Hooks, Payload, Shown
from tailseal.agents.tools import ResultLimit
from tailseal.agents.vendor import PROMPT, SessionId, is_project, read_note


class GeminiHooks(Hooks):
    settings_file = PROJECT_SETTINGS
    event_names = {
        Event.SESSION_START: "SessionStart",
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
        from tailseal.agents.gemini._shown import shown_of_result

        return shown_of_result(payload)

    def warn_of_result(self, event: Event, payload: Payload, text: str) -> Answer:
        """Where context would be lost, the result is replaced by one that starts with the warning."""
        from tailseal.agents.gemini._shown import loses_context

        if not loses_context(payload):
            return self.add_context(event, text)
        result = self.shown_of_result(payload).text
        return {
            "decision": "block",
            "reason": f"{text}\n\nThe tool did run. Of its result, you get:\n{result}",
        }

    def deny_tool_call(self, reason: str) -> Answer:
        return {"decision": "block", "reason": reason}


class Gemini(JsonLinesVendor):
    Reader = Reader
    result_limit = ResultLimit(32_000, None)  # It cuts at 40,000 characters.
    hooks = GeminiHooks()
    escape_note = "Angle brackets are written as &lt; and &gt;, and an at sign as &#64;."
    other_names = ("gemini-cli", "google")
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
        """It refuses to if nothing in the session stands, as when the only turn met an error."""
        transcript = self.read(session)
        messages = transcript.messages.values() if transcript else ()
        return any(not message.withdrawn for message in messages)

    def may_be_open_unseen(self, project: Path) -> bool:
        """An open session appends to the same file, so the two conversations read as one."""
        from tailseal.agents._running import commands_open_in
        from tailseal.agents.commands import Command

        commands = (Command(words, None) for words in commands_open_in(project))
        return any(command.vendor == "gemini" for command in commands)

    def escape(self, text: str) -> str:
        """It escapes the brackets in a hook's output, and attaches a file for an @ in a prompt."""
        return text.replace("<", "&lt;").replace(">", "&gt;").replace("@", "&#64;")


def _folders_of(project: Path, store: Path) -> set[str]:
    """A project's folder is named in two places, and either can be missing."""
    folders = {
        marker.parent.name
        for marker in store.glob("tmp/*/.project_root")
        if is_project(read_note(marker), project)
    }
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        listed = json.loads(read_note(store / "projects.json"))["projects"]
        folders |= {folder for path, folder in listed.items() if is_project(path, project)}
    return folders


VENDOR = Gemini()
