"""Claude Code.

A session is `~/.claude/projects/<the project's path, with dashes>/<session>.jsonl`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from tailseal.agents._json_lines import JsonLinesVendor, first_records
from tailseal.agents.claude._reader import Reader
from tailseal.agents.hooks import Event, Hooks, Payload, Shown
from tailseal.agents.tools import ResultLimit
from tailseal.agents.vendor import PROMPT, SessionId, home_folder, is_project, read_note

_LONGEST_FOLDER_NAME = 200
_BYPASS = "bypassPermissions"
# It attaches the file that such a word names, unasked. The @ of an address starts no word.
_MENTION = re.compile(r"(?<![A-Za-z0-9+])@")


class ClaudeHooks(Hooks):
    settings_file = ".claude/settings.json"
    other_settings_files = (".claude/settings.local.json",)
    event_names = {**Hooks.event_names, Event.TOOL_FAILURE: "PostToolUseFailure"}

    def shown_of_result(self, payload: Payload) -> Shown:
        from tailseal.agents.claude._shown import shown_of_result

        return shown_of_result(payload)

    def holds_messages(self, payload: Payload) -> bool:
        if mode := payload.get("permission_mode"):
            return bool(mode == _BYPASS)
        # At a session's start it is not given, so the settings have to tell.
        project = Path(str(payload.get("cwd")))
        names = self.settings_file, *self.other_settings_files
        files = home() / "settings.json", *(project / name for name in names)
        return any(_BYPASS in read_note(file) for file in files)


class Claude(JsonLinesVendor):
    Reader = Reader
    cap = 9500  # Hook context over 10,000 characters is replaced by a pointer to a file.
    result_limit = ResultLimit(24_000, None)  # It takes 25,000 tokens, and a token can be one byte.
    hooks = ClaudeHooks()
    escape_note = "An at sign that starts a word is written as &#64;."
    other_names = ("claude-code", "anthropic")
    holding_words = (_BYPASS, "--dangerously-skip-permissions")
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
        folder = re.sub("[^A-Za-z0-9]", "-", unicodedata.normalize("NFC", str(project)))
        if len(folder) > _LONGEST_FOLDER_NAME:
            folder = folder[:_LONGEST_FOLDER_NAME] + "*"  # It is cut there, and given a hash.
        paths = (home() / "projects").glob(f"{folder}/*.jsonl")
        return (path for path in paths if not path.name.startswith("agent-"))  # A subagent's.

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        """Different projects can share a folder, as /a/b and /a-b do, so the rows decide."""
        folders = (record["cwd"] for record in first_records(Path(session)) if "cwd" in record)
        folder = next(folders, None)
        return folder is None or is_project(folder, project)

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["claude", "-p"]
        return ["claude", "-p", "--resume", Path(session).stem]

    def address_of_open_session(self, session: SessionId) -> str | None:
        from tailseal.agents.claude._inlet import socket_of

        return socket_of(Path(session).stem, home())

    def send_to_open_session(self, address: str, text: str, program: Sequence[str] = ()) -> None:
        from tailseal.agents.claude._inlet import send

        send(address, text)

    def escape(self, text: str) -> str:
        return _MENTION.sub("&#64;", text)


def home() -> Path:
    return home_folder("CLAUDE_CONFIG_DIR", ".claude")


VENDOR = Claude()
