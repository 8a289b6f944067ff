"""Errors that several layers raise, and the one way to put an error into words."""

from tailseal._support.text import escape
from tailseal.envelope import TailsealError


class UsageError(TailsealError, ValueError):
    """The caller asked for something that can never work, whatever the state of the files."""

    exit_code = 2


def describe_error(error: OSError | TailsealError) -> str:
    """Return one line for a person. Python's own wording of an OSError starts with a number."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if isinstance(error.filename, str):
        return f"{escape(error.filename)}: {error.strerror}"
    return error.strerror
