"""Input and output that are slow or that fail, and how to set those up for a command."""

from __future__ import annotations

import os
import signal
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from tailseal.envelope import write_all

if sys.platform != "win32":
    import fcntl
    import resource
    import termios

FULL_AT = 2 << 20  # On a disk that is full, no file can grow past this size.
WIDE_PIPE = 1 << 20
_POLL_SECONDS = 0.001
_SETTLE_SECONDS = 0.05  # Enough for a command that has just read or written to try again.


class NotRun(Exception):
    """A case cannot be set up here. If it does not apply to the command, the run is whole without it."""

    def __init__(self, reason: str, *, applies: bool = True) -> None:
        super().__init__(reason)
        self.applies = applies


class Trouble(Enum):
    """What goes wrong with a command's input or output. Each value is how a report says it."""

    READ_ERROR = "then the next read fails"
    DIRECTORY = "the input is a directory, so the first read fails"
    SIGTERM = "then the command gets SIGTERM, while the input is open"
    SIGINT = "then the command gets SIGINT, while the input is open"
    SIGHUP = "then the command gets SIGHUP, while the input is open"
    DISK_FULL = "the disk is full"
    OUTPUT_CLOSED = "standard output is a pipe that nobody reads"
    NON_BLOCKING_INPUT = "standard input is non-blocking"
    NON_BLOCKING_OUTPUT = "standard output is non-blocking, and is read late"


SIGNALS = (Trouble.SIGTERM, Trouble.SIGINT, Trouble.SIGHUP)
CUTS_INPUT = (Trouble.READ_ERROR, *SIGNALS)
FAILS_OUTPUT = (Trouble.DISK_FULL, Trouble.OUTPUT_CLOSED)


class Pause(NamedTuple):
    """After `at` bytes of input, wait until the command has read them and has handed on `until`."""

    at: int
    until: bytes = b""


@dataclass(frozen=True)
class Conditions:
    """How a command's input and output behave. `room` is how much output fits on a full disk."""

    pauses: tuple[Pause, ...] = ()
    trouble: Trouble | None = None
    room: int = 0

    def __bool__(self) -> bool:
        return bool(self.pauses or self.trouble)

    def __str__(self) -> str:
        places = [f"{pause.at:,}" for pause in self.pauses]
        places[6:-1] = ["..."] * (len(places) > 7)
        notes = [f"with a pause after byte {', '.join(places)}"] * bool(places)
        if self.trouble:
            notes.append(self.trouble.value + f" after {self.room:,} bytes" * bool(self.room))
        return "; ".join(notes)

    @property
    def is_about_stdin(self) -> bool:
        return self.trouble in (*CUTS_INPUT, Trouble.NON_BLOCKING_INPUT) or bool(
            self.pauses and not self.trouble
        )

    def explains(self, exit_code: int) -> bool:
        """Whether this is how the system ends a command that meets the trouble, or a shell reports that."""
        if self.trouble not in FAILS_OUTPUT:
            return False
        number = signal.SIGXFSZ if self.trouble is Trouble.DISK_FULL else signal.SIGPIPE
        return exit_code in (-number, 128 + number)


USUAL = Conditions()


class Unreadable(Enum):
    """A path that cannot be read. Each value is how a report says it."""

    ABSENT = "a path with no file"
    LOOP = "a symbolic link to itself"
    READ_ERROR = "a file that opens, and whose first read fails"

    def create(self, path: Path) -> None:
        """Make `path` such a path. Raises NotRun."""
        if self is Unreadable.ABSENT:
            return
        # Linux maps nothing at a process's address 0, so reading there gives an I/O error.
        target = "/proc/self/mem" if self is Unreadable.READ_ERROR else path.name
        if sys.platform == "win32" or (self is Unreadable.READ_ERROR and not Path(target).exists()):
            raise NotRun(f"this system cannot make {self.value}")
        path.symlink_to(target)


class Streams:
    """The standard input and output of one command, as its conditions ask. Raises NotRun.

    `stdin` and `stdout` are the command's ends, and `output` is ours, if there is one to read.
    """

    def __init__(self, conditions: Conditions, stack: ExitStack) -> None:
        self._conditions = conditions
        self.unmet: Pause | None = None  # The pause whose output is awaited.
        trouble = conditions.trouble
        if sys.platform == "win32" and (trouble or not all(p.until for p in conditions.pauses)):
            raise NotRun("this case needs POSIX")
        if trouble is Trouble.READ_ERROR and not _can_fail_a_read():
            raise NotRun("this system cannot make a read fail")
        self.stdin, self._input = _failing_pipe() if trouble is Trouble.READ_ERROR else _pipe()
        stack.enter_context(self.stdin)
        self.stdin_descriptor = self.stdin.fileno()
        if trouble is Trouble.DIRECTORY:
            self.stdin_descriptor = os.open(tempfile.gettempdir(), os.O_RDONLY)
            stack.callback(os.close, self.stdin_descriptor)
        self.output: IO[bytes] | None = None
        if trouble is Trouble.DISK_FULL:
            self.stdout: IO[bytes] = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
            self.stdout.seek(FULL_AT - conditions.room)
        else:
            self.output, self.stdout = _pipe()
            stack.enter_context(self.stdout)
        if self.output and trouble is Trouble.OUTPUT_CLOSED:
            self.output.close()
            self.output = None
        if trouble is Trouble.NON_BLOCKING_INPUT:
            os.set_blocking(self.stdin.fileno(), False)
        if trouble is Trouble.NON_BLOCKING_OUTPUT:
            os.set_blocking(self.stdout.fileno(), False)

    def widen_input(self) -> None:
        """Let one read return 1 MiB, where the system can, so that a large buffer is filled too."""
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self.stdin, fcntl.F_SETPIPE_SZ, WIDE_PIPE)

    def prepare_child(self) -> None:
        """Set the limit and the signals of the command's process, just before it starts."""
        if self._conditions.trouble is Trouble.DISK_FULL:
            resource.setrlimit(resource.RLIMIT_FSIZE, (FULL_AT, FULL_AT))
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)  # So that the write fails instead.
        for trouble in SIGNALS:  # A job in the background inherits some as ignored.
            signal.signal(getattr(signal, trouble.name), signal.SIG_DFL)

    def hand_over(self) -> None:
        """Close our copies of the command's ends, but for those that we still have to look at."""
        if self._conditions.trouble is not Trouble.DISK_FULL:
            self.stdout.close()
        if not self._conditions:
            self.stdin.close()

    def require_full_disk(self) -> None:
        """Raise NotRun if the command got around a full disk by opening /dev/stdout anew."""
        is_on_disk = self._conditions.trouble is Trouble.DISK_FULL
        if is_on_disk and os.pread(self.stdout.fileno(), 1, 0).strip(b"\0"):
            raise NotRun("the command reopens its standard output, so that never fills")

    def has_unmet_error(self) -> bool:
        """Whether the command, which has ended, never made the read that fails."""
        if self._conditions.trouble is not Trouble.READ_ERROR:
            return False
        os.set_blocking(self.stdin.fileno(), False)
        with suppress(OSError):
            return self.stdin.read(1) != b""  # The error is reported once, and then the end is.
        return True

    def feed(
        self,
        data: bytes | Iterable[bytes],
        handed_on: Callable[[], int],
        is_running: Callable[[], bool],
        stop: Callable[[int], None],
    ) -> None:
        """Write the input with its pauses, and end it. `stop` ends the command with a signal."""
        trouble = self._conditions.trouble
        # A command may stop reading once its verdict is certain.
        with suppress(OSError, ValueError), self._input:
            for piece in self._pieces(data):
                if isinstance(piece, Pause):
                    self._wait(piece, handed_on, is_running)
                else:
                    write_all(self._input, piece)
            if trouble in SIGNALS:
                stop(getattr(signal, trouble.name))

    def wait_until_output_is_full(self, is_running: Callable[[], bool]) -> None:
        """Return once a non-blocking output has stopped growing, or at once for any other."""
        if self.output and self._conditions.trouble is Trouble.NON_BLOCKING_OUTPUT:
            before = 0
            while is_running() and ((now := _unread(self.output)) != before or not now):
                before = now
                time.sleep(_SETTLE_SECONDS)

    def _pieces(self, data: bytes | Iterable[bytes]) -> Iterator[bytes | Pause]:
        if not isinstance(data, bytes):
            yield from data
            return
        start = 0
        for pause in self._conditions.pauses:
            yield from (data[start : pause.at], pause)
            start = pause.at
        yield data[start:]
        if self._conditions.trouble in CUTS_INPUT:
            yield Pause(len(data))

    def _wait(
        self, pause: Pause, handed_on: Callable[[], int], is_running: Callable[[], bool]
    ) -> None:
        """Wait out one pause, or until the command ends."""

        def wait_while(condition: Callable[[], object]) -> None:
            while condition():
                if not is_running():
                    raise BrokenPipeError
                time.sleep(_POLL_SECONDS)

        wait_while(lambda: _unread(self.stdin))
        self.unmet = pause
        wait_while(lambda: pause.until and handed_on() < len(pause.until))
        self.unmet = None
        time.sleep(_SETTLE_SECONDS if self._conditions.trouble else _POLL_SECONDS)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return open(reading, "rb", 0), open(writing, "wb", 0)


def _failing_pipe() -> tuple[IO[bytes], IO[bytes]]:
    """Return a pipe whose reader gets an error, and not the end of input, when its writer closes."""
    reading, writing = socket.socketpair()
    reading.send(b"x")  # Closing a socket that has unread data resets the connection.
    return open(reading.detach(), "rb", 0), open(writing.detach(), "wb", 0)


@cache
def _can_fail_a_read() -> bool:
    reading, writing = _failing_pipe()
    writing.close()
    with reading, suppress(OSError):
        reading.read(1)
        return False
    return True


def _unread(pipe: IO[bytes]) -> int:
    """Return how many bytes wait in a pipe. On Windows that is not known, and is taken as none."""
    if sys.platform == "win32":
        return 0
    return int(struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0])
