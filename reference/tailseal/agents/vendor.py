"""What the profiles can ask of a vendor.

A *session* is one conversation with an agent. It is known by an id, which only its vendor can
interpret: the path of a file, say, or a key in a database. The profiles store ids and compare them,
and do nothing else with them.

A session is *open* while a program has it on a screen. Resuming it then fails, or writes a branch
that the open program never reads. Some vendors give an open session an *endpoint*: an address at which
it takes a message without any key being pressed.
"""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tailseal._support.reading import read_regular
from tailseal._support.text import is_file_name
from tailseal.agents.hooks import Hooks
from tailseal.agents.json_text import plain
from tailseal.agents.tools import ResultLimit
from tailseal.agents.transcript import Transcript
from tailseal.sessions.register import Session

SessionId = str
SOCKET_SECONDS = 10
_LARGEST_NOTE = 64 << 20

# In a command, these words stand for the prompt, and for a file that holds it. A command that has
# neither gets the prompt on its standard input.
PROMPT, PROMPT_FILE = "{prompt}", "{}"
LONGEST_ARGUMENT = 120_000  # In bytes. Linux refuses one of 128 KiB.


class WakeRoute(NamedTuple):
    address: str | None
    closed_because: str = ""


class Vendor(ABC):
    """One agent program: where its sessions are, how to read them, and how to give it a prompt."""

    # The most bytes of handed-over text that reach the model whole, in one piece.
    cap: int = 30_000
    # The most bytes of such pieces that `resume_command` can give as one prompt.
    longest_prompt = 1_000_000
    # What one result of our MCP server may hold.
    result_limit = ResultLimit()
    hooks: Hooks | None = None
    # Told to the model, if `escape` has changed anything.
    escape_note = ""

    # What else it is called: its command, its package and its maker.
    other_names: Sequence[str] = ()
    # The words that start it with a first prompt, and the options that are known to go with those,
    # each with how many values it takes.
    first_prompt: Sequence[str] = ()
    ordinary_options: Mapping[str, int] = {}
    # An option without which its commands can run in another session's environment.
    own_environment_option = ""
    # With one of these in its command, what is sent to its endpoint waits for the user's approval.
    holding_words: Sequence[str] = ()
    # With one of these among its arguments, nobody is talking to it.
    headless_words: Sequence[str] = ()
    # The variable in which its shell commands get the name of their session.
    session_variable = ""
    # The variables that move its folders.
    folder_variables: Sequence[str] = ()

    @abstractmethod
    def sessions(self, project: Path) -> Iterable[SessionId]:
        """Return the sessions that may be `project`'s, without opening any: there can be thousands."""

    def belongs_to(self, session: SessionId, project: Path) -> bool:
        """Whether one of `sessions` was really held in `project`, and is no subagent's."""
        return True

    def began_headless(self, session: SessionId) -> bool:
        """Whether the session's first records show that nobody was talking to it."""
        return False

    def cleared_at(self, session: SessionId) -> str | None:
        """Return when the user cleared another conversation, if the first records show that this began so."""
        return None

    @abstractmethod
    def modified(self, session: SessionId) -> int | None:
        """Return when the session last changed, in nanoseconds, or None if it does not exist."""

    @abstractmethod
    def read(self, session: SessionId) -> Transcript | None:
        """Return what was said, or None if the session does not exist.

        Trouble in reading is not raised. It goes into the transcript's problems and gaps.
        """

    def read_as_named(self, name: str) -> Transcript | None:
        """Read the session that its own hook has named, without a search among the others."""
        return self.read(self.identify(name))

    def mentions(self, session: SessionId, words: Iterable[str]) -> bool:
        """Whether all these words are anywhere in the session, be it in a tool's call or result."""
        return False

    @abstractmethod
    def resume_command(self, session: SessionId | None) -> list[str]:
        """Return the command that gives one prompt to this session, or to a new one."""

    def address_of_open_session(self, session: SessionId) -> str | None:
        """Return the address at which a session takes messages, or None unless it is open and has one."""
        return None

    def wake_route(self, session: Session) -> WakeRoute:
        """Return the address at which a live session takes a wake-up, or why it has none."""
        if session.address:
            return WakeRoute(session.address)
        return WakeRoute(None, "its agent has given us no way to wake it without keys")

    def is_idle(self, session: Session) -> bool:
        """Whether the agent's own records show that a turn is over. After an interrupt, no hook says so."""
        return False

    def is_interactive_command(self, arguments: Sequence[str]) -> bool:
        """Whether the agent talks to a person, if it has these arguments and a terminal."""
        return not any(word.partition("=")[0] in self.headless_words for word in arguments)

    def is_daemon(self, arguments: Sequence[str]) -> bool:
        """Whether the agent's process with these arguments runs the sessions of several terminals."""
        return False

    def sessions_of_server(self) -> dict[str, float]:
        """Return when each session was opened that may be using this MCP server, by its name."""
        return {}

    def session_of_call(self, meta: Mapping[str, object]) -> tuple[str, bool]:
        """Return the session that an MCP call's `_meta` names, if any, and whether a subagent of it is calling."""
        return "", False

    def variables_as_set(self, names: Iterable[str]) -> dict[str, str]:
        """Return the true value of each of these variables that it has passed to this server, but changed."""
        return {}

    def is_subagents_shell(self) -> bool:
        """Whether this command's environment shows that a subagent is running it."""
        return False

    def may_be_open_unseen(self, project: Path) -> bool:
        """Whether a session may be open whose transcript would never show that it missed a prompt."""
        return False

    def send_to_open_session(self, address: str, text: str, program: Sequence[str] = ()) -> None:
        """Give an open session up to LONGEST_ARGUMENT bytes.

        It takes them up when it is ready. `program` is how the vendor's command is run, if not by its
        usual name.
        """
        import socket

        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(SOCKET_SECONDS)
            connection.connect(address)
            connection.sendall(self.as_socket_message(text))

    def as_socket_message(self, text: str) -> bytes:
        """Return what is written to the socket of an open session. Our own plugins need only the connection."""
        return b""

    def identify(self, name: str) -> SessionId:
        """Return the one id of a session that a user or a hook has named. It need not exist yet."""
        return name

    def to_shown(self, session: SessionId) -> str:
        """Return the name under which a user would find the session."""
        return session

    def to_stored(self, session: SessionId, project: Path) -> str:
        """Return the id in a form that stays right when the project's folder is moved."""
        return session

    def from_stored(self, stored: str, project: Path) -> SessionId:
        """Undo `to_stored`."""
        return stored

    def keeps_sessions_in(self, file: Path) -> bool:
        """Whether this file looks like one of the vendor's, which must never be overwritten."""
        return False

    def escape(self, text: str) -> str:
        """Rewrite a piece of text, before it is sealed, so that the agent passes it on unchanged.

        Text that has been rewritten is left as it is.
        """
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


def read_small_file(path: Path) -> str:
    """Return the text of a small file that a vendor keeps, or nothing if there is no such file."""
    try:
        return read_regular(str(path), _LARGEST_NOTE).decode("utf-8", "replace").strip()
    except (OSError, ValueError):
        return ""


def read_small_json(path: Path, *, trailing_commas: bool = False) -> object:
    """As `read_small_file`, for JSON that may have comments. Return None if it cannot be read."""
    text = plain(read_small_file(path).removeprefix("\ufeff"), trailing_commas=trailing_commas)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def value_at(settings: object, *keys: str) -> object:
    """Return what these keys lead to in nested objects, or None if they lead nowhere."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings
