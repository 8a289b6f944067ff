"""Codex CLI.

A session is a *thread*, kept in `~/.codex/sessions/YYYY/MM/DD/`. A rewind makes it go on in a new
file (`_files.py`), so its id is the path of its newest one.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tailseal._support.process_table import open_files, starter
from tailseal._support.reading import open_regular
from tailseal._support.text import escape
from tailseal.agents._json_lines import JsonLinesVendor, first_record
from tailseal.agents.codex._files import newest_file, place_in_thread, thread_of
from tailseal.agents.codex._reader import Reader
from tailseal.agents.hooks import Hooks, Payload, Shown
from tailseal.agents.shown import TOO_LONG, encoded, object_at, text_in
from tailseal.agents.tools import ResultLimit
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import PROMPT, SessionId, WakeRoute, home_folder, is_project
from tailseal.envelope import TailsealError
from tailseal.sessions.register import Session

PROJECT_CONFIG = ".codex/config.toml"
# In a prompt, $name brings in the skill of that name, and [@name](...) a plugin. The text comes in
# pieces, so a sign at the edge of one may be part of either.
_SKILL = re.compile(r"\$(?=\d*(?:[A-Za-z_]|\Z))")
_PLUGIN = re.compile(r"(?<![^\[])@")
_WITH_A_USER = ("codex-tui", "codex_vscode")  # Of the programs that start a thread.
_START_PASTE, _END_PASTE, _ENTER_KEY = b"\x1b[200~", b"\x1b[201~", b"\x1b[13;1u"


class CodexHooks(Hooks):
    settings_file = ".codex/hooks.json"
    other_settings_files = (PROJECT_CONFIG,)
    are_the_main_worktrees = True
    step_after_install = "trust them with /hooks in Codex"

    def shown_of_result(self, payload: Payload) -> Shown:
        return _shown_of_result(payload)

    def is_interactive(self, payload: Payload) -> bool | None:
        transcript = self.session_named(payload)
        header = object_at(first_record(Path(transcript)), "payload") if transcript else {}
        if header.get("source") == "exec":
            return False
        return header.get("source") == "cli" or header.get("originator") in _WITH_A_USER or None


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
    headless_words = ("exec", "e", "review", "app-server", "mcp-server", "queue")
    session_variable = "CODEX_SESSION_ID"
    folder_variables = ("CODEX_HOME",)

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
        """Read exactly the file that a hook named. It is being written, so there is no newer one."""
        return super().read(os.path.realpath(name))

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        header = first_record(Path(session)).get("payload")
        if not isinstance(header, dict):
            return False
        is_subagent = isinstance(header.get("source"), dict)
        return is_project(header.get("cwd"), project) and not is_subagent

    def began_headless(self, session: SessionId) -> bool:
        return object_at(first_record(Path(session)), "payload").get("source") == "exec"

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["codex", "exec", "-"]
        return ["codex", "exec", "resume", thread_of(Path(session)), "-"]

    def address_of_open_session(self, session: SessionId) -> str | None:
        thread = thread_of(Path(session))
        return thread if _is_open(thread, home()) else None

    def send_to_open_session(self, address: str, text: str, program: Sequence[str] = ()) -> None:
        _queue_message(address, text, program or ["codex"])

    def wake_route(self, session: Session) -> WakeRoute:
        if _last_turn_event(session.transcript) == b"turn_aborted":
            return WakeRoute(
                None, "it was interrupted, and holds its queue until its user's next prompt"
            )
        if session.name and _is_open(session.name, home()):
            return WakeRoute(session.name)
        return WakeRoute(None, "its thread is not known to be open")

    def is_idle(self, session: Session) -> bool:
        """A turn that an error ended is complete, though no hook has run."""
        return _last_turn_event(session.transcript) in (b"turn_aborted", b"task_complete")

    def is_daemon(self, arguments: Sequence[str]) -> bool:
        return "app-server" in arguments

    def sessions_of_server(self) -> dict[str, float]:
        """A thread runs no hook before its first prompt, and a server is not told of it."""
        return _threads_of_our_starter()

    def session_of_call(self, meta: Mapping[str, object]) -> tuple[str, bool]:
        """A subagent is a thread of its own, in its parent's session."""
        thread = text_in(meta.get("threadId"))
        session = text_in(meta.get("sessionId")) or thread
        source = object_at(meta, "x-codex-turn-metadata").get("thread_source")
        return session, session != thread or source == "subagent"

    def is_subagents_shell(self) -> bool:
        return os.environ.get("CODEX_THREAD_ID") != os.environ.get(self.session_variable)

    def escape(self, text: str) -> str:
        return _PLUGIN.sub("&#64;", _SKILL.sub("&#36;", text))

    def keys_to_submit(self, line: bytes) -> bytes:
        """Return the line as a paste, and then Enter.

        Codex takes quick typing for a paste, in which CR does not submit.
        """
        return _START_PASTE + line + _END_PASTE + _ENTER_KEY


def home() -> Path:
    """Return the folder of Codex's own files."""
    return home_folder("CODEX_HOME", ".codex")


VENDOR = Codex()


# What Codex shows its model of a tool's result.
#
# The model calls tools from a script, and gets what the script prints. The hook sees each call's
# result, and never that output. A command's result has been cut to size by then, and an MCP tool's not.

_LONGEST_OUTPUT = 40_000  # In bytes. Half is kept from each end.
_SURELY_WHOLE = 39_000  # A script that prints a whole result as JSON adds its other fields.
_CONDITION = "your script printed all of that result, and it has no notice of truncation"


def _shown_of_result(payload: Payload) -> Shown:
    """Work out what the model gets of a tool's result."""
    fields = object_at(payload, "tool_response")
    text = text_in(fields.get("content") or fields.get("output") or payload.get("tool_response"))
    data, half = encoded(text), _LONGEST_OUTPUT // 2
    if fields and len(data) > _LONGEST_OUTPUT:
        marker = f"\u2026{(len(data) - _LONGEST_OUTPUT) // 4} tokens truncated\u2026"
        kept = data[:half] + marker.encode() + data[-half:]
        return Shown(kept.decode("utf-8", "ignore"), uncut=text, doubt=TOO_LONG)
    if len(encoded(json.dumps(text, ensure_ascii=False))) > _SURELY_WHOLE:
        return Shown(text, doubt=TOO_LONG)
    return Shown(text, condition=_CONDITION)


# Gives a message to a thread of Codex's that is open, through `codex queue`.
#
# Codex takes it up between turns, within about ten seconds. It leaves alone a dialog that is open and
# a line that is half typed.

_PATIENCE_SECONDS = 60
_LOCKS = "thread-writer-locks"
_TAIL_BYTES = 1 << 16
_TURN_EVENT = rb'"type":"(task_started|task_complete|turn_aborted)"'


def _threads_of_our_starter() -> dict[str, float]:
    """Return when each thread was opened that the Codex which started this server has open, by its lock."""
    threads = {}
    for lock in map(Path, open_files(starter())):
        with suppress(OSError):
            if lock.parent.name == _LOCKS and not lock.name.startswith("."):
                threads[lock.stem] = lock.stat().st_mtime
    return threads


def _last_turn_event(transcript: str) -> bytes | None:
    """Return how a rollout's last turn began or ended, if that is near its end."""
    with suppress(OSError, ValueError, IndexError):
        descriptor, size = open_regular(transcript)
        with open(descriptor, "rb") as file:
            file.seek(max(size - _TAIL_BYTES, 0))
            return bytes(re.findall(_TURN_EVENT, file.read())[-1])
    return None


def _is_open(thread: str, home: Path) -> bool:
    """Whether a running Codex has the thread open, as its lock on it shows."""
    import fcntl  # Windows lacks it, and can still read a transcript.

    try:
        descriptor, _ = open_regular(str(home / _LOCKS / f"{thread}.lock"))
    except (OSError, ValueError):
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def _queue_message(thread: str, text: str, program: Sequence[str]) -> None:
    """Give text to an open thread, through `codex queue`."""
    command = [*program, "queue", "--thread", thread, "--message", text]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise TailsealError(f"`codex queue` did not end in {_PATIENCE_SECONDS} seconds") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:]
        raise TailsealError(f"`codex queue` exited with {done.returncode}: {escape(cause)}")
