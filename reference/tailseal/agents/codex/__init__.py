"""Codex CLI.

A session is a *thread*, kept in `~/.codex/sessions/YYYY/MM/DD/`. A rewind makes it go on in a new
file (`_files.py`), so its id is the path of its newest one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tailseal.agents._json_lines import JsonLinesVendor, first_record
from tailseal.agents.codex._files import newest_file, place_in_thread, thread_of
from tailseal.agents.codex._reader import Reader
from tailseal.agents.hooks import Hooks, Payload, Shown
from tailseal.agents.tools import ResultLimit
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import PROMPT, SessionId, home_folder, is_project

PROJECT_CONFIG = ".codex/config.toml"
# In a prompt, $name brings in the skill of that name, and [@name](...) a plugin. The text comes in
# pieces, so a sign at the edge of one may be part of either.
_SKILL = re.compile(r"\$(?=\d*(?:[A-Za-z_]|\Z))")
_PLUGIN = re.compile(r"(?<![^\[])@")
_START_PASTE, _END_PASTE, _ENTER_KEY = b"\x1b[200~", b"\x1b[201~", b"\x1b[13;1u"


class CodexHooks(Hooks):
    settings_file = ".codex/hooks.json"
    other_settings_files = (PROJECT_CONFIG,)
    step_after_install = "trust them with /hooks in Codex"

    def shown_of_result(self, payload: Payload) -> Shown:
        from tailseal.agents.codex._shown import shown_of_result

        return shown_of_result(payload)


class Codex(JsonLinesVendor):
    Reader = Reader
    cap = 8000  # Hook context is cut at 10,000 bytes.
    result_limit = ResultLimit(19_000, None)  # It cuts at 40,000 bytes, and can show JSON.
    hooks = CodexHooks()
    escape_note = "A dollar sign before a name is written as &#36;, and an at sign may be &#64;."
    other_names = ("openai",)
    first_prompt = (PROMPT,)
    ordinary_options = {
        "--ask-for-approval": 1,
        "--config": 1,
        "--model": 1,
        "--no-daemon": 0,
        "--profile": 1,
        "--sandbox": 1,
        "--search": 0,
        "-a": 1,
        "-c": 1,
        "-m": 1,
        "-s": 1,
    }
    own_environment_option = "--no-daemon"

    def transcript_files(self, project: Path) -> Iterator[Path]:
        newest: dict[str, tuple[str, Path]] = {}
        for path in (home() / "sessions").glob("*/*/*/rollout-*.jsonl*"):
            if path.name.endswith((".jsonl", ".jsonl.zst")):
                thread, place = place_in_thread(path.name)
                newest[thread] = max(newest.get(thread, (place, path)), (place, path))
        return (path for _, path in newest.values())

    def sessions(self, project: Path) -> Iterator[SessionId]:
        return (session.removesuffix(".zst") for session in super().sessions(project))

    def identify(self, name: str) -> SessionId:
        return str(newest_file(Path(os.path.realpath(name))))

    def to_shown(self, session: SessionId) -> str:
        is_packed = not os.path.exists(session) and os.path.exists(f"{session}.zst")
        return f"{session}.zst" if is_packed else session

    def from_stored(self, stored: str, project: Path) -> SessionId:
        return str(newest_file(project / stored))

    def read(self, session: SessionId) -> Transcript | None:
        return super().read(str(newest_file(Path(session))))

    def read_as_named(self, name: str) -> Transcript | None:
        """A hook names the file that is being written, so there is no newer one to look for."""
        return super().read(os.path.realpath(name))

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        header = first_record(Path(session)).get("payload")
        if not isinstance(header, dict):
            return False
        is_subagent = isinstance(header.get("source"), dict)
        return is_project(header.get("cwd"), project) and not is_subagent

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["codex", "exec", "-"]
        return ["codex", "exec", "resume", thread_of(Path(session)), "-"]

    def address_of_open_session(self, session: SessionId) -> str | None:
        from tailseal.agents.codex._inlet import is_open

        thread = thread_of(Path(session))
        return thread if is_open(thread, home()) else None

    def send_to_open_session(self, address: str, text: str, program: Sequence[str] = ()) -> None:
        from tailseal.agents.codex._inlet import send

        send(address, text, program or ["codex"])

    def escape(self, text: str) -> str:
        return _PLUGIN.sub("&#64;", _SKILL.sub("&#36;", text))

    def keys_to_submit(self, line: bytes) -> bytes:
        """Codex takes quick typing for a paste, in which CR does not submit."""
        return _START_PASTE + line + _END_PASTE + _ENTER_KEY


def home() -> Path:
    return home_folder("CODEX_HOME", ".codex")


VENDOR = Codex()
