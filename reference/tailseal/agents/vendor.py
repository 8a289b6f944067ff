"""What the profiles can ask of a vendor.

A *session* is one conversation with an agent. It is known by an id, which only its vendor can
interpret: the path of a file, say, or a key in a database. The profiles store ids and compare them,
and do nothing else with them.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from tailseal._support.reading import read_regular
from tailseal._support.text import is_file_name
from tailseal.agents.hooks import Hooks
from tailseal.agents.transcript import Transcript

SessionId = str
_LARGEST_NOTE = 64 << 20

# In a command, these words stand for the prompt, and for a file that holds it. A command that has
# neither gets the prompt on its standard input.
PROMPT, PROMPT_FILE = "{prompt}", "{}"


class Vendor(ABC):
    # The most bytes of handed-over text that reach the model whole, in one piece.
    cap: int = 30_000
    hooks: Hooks | None = None
    # Told to the model, if `escape` has changed anything.
    escape_note = ""

    @abstractmethod
    def sessions(self, project: Path) -> Iterable[SessionId]:
        """Return the sessions that may be `project`'s, without opening any: there can be thousands."""

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        """Whether one of `sessions` was really held in `project`, and is no subagent's."""
        return True

    @abstractmethod
    def modified(self, session: SessionId) -> int | None:
        """Return when the session last changed, in nanoseconds, or None if it does not exist."""

    @abstractmethod
    def read(self, session: SessionId) -> Transcript | None:
        """Return what was said, or None if the session does not exist.

        Trouble in reading is not raised. It goes into the transcript's problems and gaps.
        """

    @abstractmethod
    def resume_command(self, session: SessionId | None) -> list[str]:
        """Return the command that gives one prompt to this session, or to a new one."""

    def identify(self, name: str) -> SessionId:
        """Return the one id of a session that a user or a hook has named. It need not exist yet."""
        return name

    def to_stored(self, session: SessionId, project: Path) -> str:
        """Return the id in a form that stays right when the project's folder is moved."""
        return session

    def from_stored(self, stored: str, project: Path) -> SessionId:
        return stored

    def keeps_sessions_in(self, file: Path) -> bool:
        """Whether this file looks like one of the vendor's, which must never be overwritten."""
        return False

    def escape(self, text: str) -> str:
        """Rewrite a piece of text, before it is sealed, so that the agent passes it on unchanged."""
        return text

    def keys_to_submit(self, line: bytes) -> bytes:
        """Return the keys that type one line into the agent's terminal, and send it."""
        return line + b"\r"


def home_folder(variable: str, default: str) -> Path:
    """Return the folder that an environment variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default)


def is_project(recorded: object, project: Path) -> bool:
    """Whether a folder's name, as a vendor recorded it, means `project`."""
    return is_file_name(recorded) and os.path.realpath(str(recorded)) == str(project)


def read_note(path: Path) -> str:
    """Return the text of a small file that a vendor keeps, or nothing if there is no such file."""
    try:
        return read_regular(str(path), _LARGEST_NOTE).decode("utf-8", "replace").strip()
    except (OSError, ValueError):
        return ""
