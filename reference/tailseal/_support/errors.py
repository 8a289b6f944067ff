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


def describe_ending(program: str, exit_code: int) -> str:
    """`exit_code` is as subprocess gives it: negative for a signal."""
    how = f"was ended by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"
    return f"{escape(program)} {how}"
