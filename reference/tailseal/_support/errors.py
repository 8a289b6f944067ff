"""Errors that several layers raise, how to put one into words, and notices.

A *notice* is something that a user should hear of, though the operation goes on. A library never
prints one. It returns it in its result, under `notices`. A front end that wants each one at once,
before a long wait or an error, also passes a listener.
"""

from __future__ import annotations

import errno
import os

from tailseal._support.text import escape
from tailseal.envelope import TailsealError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Listener = Callable[[str], object]


class UsageError(TailsealError, ValueError):
    """The caller asked for something that can never work, whatever the state of the files."""

    exit_code = 2


def require_posix(what: str) -> None:
    """Raise on Windows, which lacks the locks, permissions and shell that the profiles rest on."""
    if os.name != "posix":
        raise TailsealError(f"{what} needs a POSIX system, such as Linux, macOS or WSL")


def describe_error(error: OSError | TailsealError) -> str:
    """Return one line for a person. Python's own wording of an OSError starts with a number."""
    if isinstance(error, OSError) and error.strerror and isinstance(error.filename, str):
        return f"{escape(error.filename)}: {describe_cause(error)}"
    return describe_cause(error)


def describe_cause(error: OSError | TailsealError) -> str:
    """Return an error's cause without the file's name, for a caller that names the file itself."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return _cause_on_windows(error) if os.name == "nt" else error.strerror


def _cause_on_windows(error: OSError) -> str:
    """Return an error's cause, where Windows gives another one's number."""
    if (
        isinstance(error, PermissionError)
        and isinstance(error.filename, str)
        and os.path.isdir(error.filename)
    ):
        return "Is a directory"
    if error.errno == errno.EINVAL and error.filename in (None, "standard output"):
        return "Broken pipe"
    if error.errno == errno.EINVAL and {"*", "?"}.intersection(str(error.filename)):
        return "No file has such a name"
    if isinstance(error, FileNotFoundError) and getattr(error, "winerror", None):
        return os.strerror(errno.ENOENT)
    return str(error.strerror)


def describe_ending(program: str, exit_code: int) -> str:
    """Say how a program ended. `exit_code` is as subprocess gives it: negative for a signal."""
    how = f"was ended by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"
    return f"{escape(program)} {how}"


class Notices:
    """The notices of one operation."""

    def __init__(self, listener: Listener | None = None) -> None:
        self.texts: list[str] = []
        self._listener = listener

    def add(self, text: str) -> None:
        self.texts.append(text)
        if self._listener:
            self._listener(text)


class Trouble:
    """For work that is tried again and again: a trouble is told when it is not the same as the last."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self._last = ""

    def tell(self, text: str) -> None:
        if text != self._last:
            self._notices.add(text)
        self._last = text
