"""OpenCode.

All sessions are in one SQLite file, `~/.local/share/opencode/opencode.db`. A session's id here is
that file's path, a `#`, and OpenCode's own id for it. A user can leave either out:

    ses_1a2b            in whichever of its files has it; other channels have `opencode-CHANNEL.db`
    path/opencode.db    the newest session in that file: of this folder, if it has any
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tailseal._support.reading import open_regular
from tailseal.agents.shown import ShimHooks
from tailseal.agents.tools import ResultLimit
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import PROMPT, SessionId, Vendor, home_folder, is_project

_NAME = re.compile(r"(?s)(?:(.*)#)?(ses_\w+)")
_SQLITE_MAGIC = b"SQLite format 3\0"


class OpenCodeHooks(ShimHooks):
    settings_file = ".opencode/tailseal-hooks.json"
    shim_file = ".opencode/plugins/tailseal.js"
    longest_result = 49_000
    alone_know_subagents = True


class OpenCode(Vendor):
    """OpenCode. Its methods import SQLite when they need it."""

    hooks = OpenCodeHooks()
    result_limit = ResultLimit(24_000, 1900)  # It cuts at 51,200 bytes or 2,000 lines.
    other_names = ("opencode-ai",)
    headless_words = ("run", "serve", "acp", "web")
    folder_variables = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "OPENCODE_DB")
    first_prompt = ("--prompt", PROMPT)
    ordinary_options = {"--agent": 1, "--model": 1, "-m": 1}

    def sessions(self, project: Path) -> Iterable[SessionId]:
        from tailseal.agents.opencode._reader import sessions_newest_first

        return [
            f"{file}#{name}"
            for file in _files()
            for name, folder in sessions_newest_first(file)
            if is_project(folder, project)
        ]

    def identify(self, name: str) -> SessionId:
        file, session = _split(name)
        return f"{file}#{session}" if session else file

    def modified(self, session: SessionId) -> int | None:
        from tailseal.agents.opencode._reader import last_message_time

        return last_message_time(*_split(session))

    def read(self, session: SessionId) -> Transcript | None:
        from tailseal.agents.opencode._reader import read_session

        return read_session(*_split(session))

    def mentions(self, session: SessionId, words: Iterable[str]) -> bool:
        from tailseal.agents.opencode._reader import has_part_with

        return all(has_part_with(*_split(session), word) for word in words)

    def resume_command(self, session: SessionId | None) -> list[str]:
        """Return `opencode run`. The prompt goes on standard input, since an argument would be put in quotes."""
        if session is None:
            return ["opencode", "run"]
        return ["opencode", "run", "-s", _split(session)[1]]

    def keeps_sessions_in(self, file: Path) -> bool:
        if file.name.endswith((".db-wal", ".db-shm")):
            return True
        with suppress(OSError, ValueError), open(open_regular(str(file))[0], "rb") as opened:
            return opened.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC
        return False


def _files() -> list[str]:
    """Return the paths of OpenCode's databases, the default one first."""
    folder = home_folder("XDG_DATA_HOME", ".local/share") / "opencode"
    usual = folder / (os.environ.get("OPENCODE_DB") or "opencode.db")
    return list(dict.fromkeys(map(os.path.realpath, [usual, *sorted(folder.glob("opencode*.db"))])))


def _split(name: str) -> tuple[str, str]:
    """Return the file and the session in it. The session is empty if the file has none."""
    from tailseal.agents.opencode._reader import last_message_time, sessions_newest_first

    if found := _NAME.fullmatch(name):
        files = [os.path.realpath(found[1])] if found[1] else _files()
        has_it = (
            one for one in files if len(files) == 1 or last_message_time(one, found[2]) is not None
        )
        return next(has_it, files[0]), found[2]
    file, here = os.path.realpath(name), Path.cwd().resolve()
    listed = sessions_newest_first(file)
    fitting = [entry for entry in listed if is_project(entry[1], here)] or listed
    return file, fitting[0][0] if fitting else ""


VENDOR = OpenCode()
