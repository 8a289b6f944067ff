"""Standard streams: the one way to print text, JSON and errors."""

from __future__ import annotations

import errno
import sys

from tailseal._command.progress import progress
from tailseal._support.errors import describe_error
from tailseal._support.text import escape, json_pieces
from tailseal.envelope import CHUNK_BYTES, FragmentWarning, TailsealError, write_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import BinaryIO, TextIO


def raw(stream: TextIO | None, name: str) -> BinaryIO:
    """Return a standard stream without its buffers, so that a failed write fails at once."""
    if stream is None:
        raise OSError(errno.EBADF, "is closed", name)
    return getattr(stream.buffer, "raw", stream.buffer)


def write_stdout(data: bytes) -> None:
    """Write bytes to standard output. An error names it as the file."""
    try:
        _write_clear_of_progress(raw(sys.stdout, "standard output"), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None


def say(text: str) -> None:
    """Print lines on standard output, as UTF-8 in every locale."""
    write_stdout(escape(text, multiline=True).encode() + b"\n")


def print_or_report_partial(text: str) -> None:
    """As `say`, but OSError means that nothing was printed, and TailsealError that some was."""
    data = escape(text, multiline=True).encode() + b"\n"
    try:
        written = raw(sys.stdout, "standard output").write(data) or 0
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None
    try:
        write_stdout(data[written:])
    except OSError as error:
        raise TailsealError(describe_error(error)) from None


def say_pieces(pieces: Iterable[str]) -> None:
    """Print a text that can be too long to copy. Whoever made its pieces has escaped them."""
    waiting = bytearray()
    for piece in pieces:
        waiting += piece.encode()
        if len(waiting) >= CHUNK_BYTES:
            write_stdout(bytes(waiting))
            waiting.clear()
    write_stdout(bytes(waiting) + b"\n")


def warn(text: str) -> None:
    """Print lines on standard error."""
    write_stderr(escape(_without_logins(text), multiline=True).encode() + b"\n")


def _without_logins(text: str) -> str:
    """Hide the logins of pool addresses on the command line.

    A pool's address can hold a password, and an error repeats a word that is out of place.
    """
    for word in sys.argv if "@" in text else ():
        before, at, _ = word.rpartition("@")
        if at and any(scheme in before.lower() for scheme in ("nats:", "tls:")):
            login = before.partition(":")[2].lstrip("/")
            for spelling in (login, escape(login), repr(login)[1:-1]):
                text = text.replace(f"{spelling}@", "...@")
    return text


def write_stderr(data: bytes) -> None:
    """Write bytes to standard error. A failure is ignored, since it must not change an exit code."""
    try:  # noqa: SIM105 (contextlib is slow to import)
        _write_clear_of_progress(raw(sys.stderr, "standard error"), data)
    except OSError:
        pass


def _write_clear_of_progress(stream: BinaryIO, data: bytes) -> None:
    """Erase the progress line, and then write."""
    with progress.paused:
        if stream.isatty():
            progress.erase()
        write_all(stream, data)


def print_notice(text: str) -> None:
    warn(f"tailseal: {text}")


def print_fragment_warnings() -> None:
    """Show FragmentWarning as one of the command's notices, whatever PYTHONWARNINGS says."""
    import warnings

    warnings.simplefilter("always", FragmentWarning)
    warnings.showwarning = lambda message, *_, **__: print_notice(f"warning: {message}")


def print_result(result: Mapping[str, object]) -> None:
    """Print a service's result as JSON. Its notices are left out: they went to standard error."""
    say_pieces(json_pieces({field: value for field, value in result.items() if field != "notices"}))


def run_reporting_errors(program: str, job: Callable[[], int]) -> int:
    """Run a command, and turn an expected failure into one line and an exit code."""
    try:
        return job()
    except (OSError, TailsealError) as error:
        warn(f"{program}: {describe_error(error)}")
        return getattr(error, "exit_code", 1)
    except MemoryError:
        warn(f"{program}: out of memory")
        return 1
    except KeyboardInterrupt as interrupt:
        warn(f"{program}: interrupted{': ' if str(interrupt) else ''}{interrupt}")
        return 130


def keep_exit_codes_of_children() -> None:
    """Restore SIGCHLD's default.

    SIGCHLD can be inherited as ignored. Python then reports exit code 0 for every child.
    """
    import signal

    if hasattr(signal, "SIGCHLD") and signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def interrupt_on_signals() -> None:
    """Let `kill`, a closed terminal and their like clean up as Ctrl-C does."""
    import signal

    from tailseal._support.processes import ending_signals

    for number in ending_signals():
        signal.signal(number, signal.default_int_handler)
