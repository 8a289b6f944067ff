"""Printing verdicts: in colour on a terminal, and counted when there are many."""

from __future__ import annotations

import os
import sys

from tailseal._command.console import say, warn, write_stderr, write_stdout
from tailseal._command.progress import is_capable_terminal
from tailseal._support.folders import describe_left_out
from tailseal._support.text import count, escape

_GREEN, _RED, _YELLOW, _PLAIN = "\x1b[32m", "\x1b[1;31m", "\x1b[33m", "\x1b[0m"
_COLOURS = {
    "intact": _GREEN,
    "truncated": _RED,
    "altered": _RED,
    "unsealed": _YELLOW,
    "unsupported": _YELLOW,
}
_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2
_HEEDS_CODES = 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING
UNREADABLE = "could not be read"


def say_verdicts(reports: list[tuple[str, str]]) -> None:
    """Print verdicts, in colour on a terminal.

    Each report is a name, and a text that starts with a verdict.
    """
    if _wants_colour(_STANDARD_OUTPUT):
        write_stdout(b"".join(_coloured(name, text) for name, text in reports))
    elif reports:
        say("\n".join([f"{name}: {text}" for name, text in reports]))


def warn_of_verdict(name: str, text: str) -> None:
    """Print one verdict on standard error."""
    if _wants_colour(_STANDARD_ERROR):
        write_stderr(_coloured(name, text))
    else:
        warn(f"{name}: {text}")


def warn_of_left_out(paths: list[str]) -> None:
    """Say how many of a folder's entries were not read."""
    if paths:
        warn(f"tailseal: {describe_left_out(paths)}")


def _wants_colour(descriptor: int) -> bool:
    is_wanted = is_capable_terminal(descriptor) and not os.environ.get("NO_COLOR")
    return is_wanted and _switch_colour_on(descriptor)


def _switch_colour_on(descriptor: int) -> bool:
    """Have a Windows console heed the codes for colour, and return whether it does. Any other terminal does."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        system, mode = ctypes.windll.kernel32, ctypes.c_ulong()
        console = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        is_console = system.GetConsoleMode(console, ctypes.byref(mode))
        return bool(is_console and system.SetConsoleMode(console, mode.value | _HEEDS_CODES))
    return True


def _coloured(name: str, text: str) -> bytes:
    """Make a line with its verdict in colour."""
    # The colour is added after escaping, so it is the only code that reaches the terminal.
    text = escape(text, multiline=True)
    for verdict, colour in _COLOURS.items():
        if text.startswith(verdict):
            text = colour + verdict + _PLAIN + text.removeprefix(verdict)
    return f"{escape(name)}: {text}\n".encode()


class Tally:
    """The outcomes of a run over files, and the exit code that they give."""

    def __init__(self) -> None:
        self.counts = dict.fromkeys([*_COLOURS, UNREADABLE], 0)
        self._first_failure = 0

    def add(self, verdict: str, exit_code: int) -> None:
        self.counts[verdict] += 1
        self._first_failure = self._first_failure or exit_code

    @property
    def exit_code(self) -> int:
        return 1 if self.counts[UNREADABLE] else self._first_failure

    def print_if_many(self) -> None:
        """Print the count of each verdict, if there was more than one file."""
        if (total := sum(self.counts.values())) > 1:
            each = (f"{number:,} {outcome}" for outcome, number in self.counts.items() if number)
            warn(f"{count(total, 'file')}: {', '.join(each)}")
