"""Run a command that nobody has vouched for: it may hang, flood, fork or never read."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO

from tailseal._support.processes import Watchdog, signal_session
from tailseal._support.text import escape
from tailseal.envelope import write_all
from tailseal_conformance._catalog import CannotScore

_FLOOD_BYTES = 16 << 20
_KEPT_STDERR = 4096
_FITS_ANY_PIPE = 512
_GRACE_SECONDS = 2
_POLL_SECONDS = 0.005
_running: set[subprocess.Popen[bytes]] = set()
_is_ending = threading.Event()
_starting_watchdog = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """What a command did. With a `fault`, its exit code means nothing."""

    exit_code: int
    stdout: bytes = b""
    stderr: bytes = b""
    fault: str | None = None


@dataclass(frozen=True)
class Pause:
    """Among the pieces of an input: keep the pipe open until the output so far satisfies this."""

    is_over: Callable[[bytes], bool]


Input = bytes | Iterable[bytes | Pause]


@dataclass(frozen=True)
class Adapter:
    """An implementation in one role."""

    command: Sequence[str]
    timeout: float = 10

    @property
    def takes_path(self) -> bool:
        return any("{}" in word for word in self.command)

    def run(
        self,
        stdin: Input = b"",
        arguments: Sequence[str] = (),
        *,
        env: Mapping[str, str] | None = None,
        wanted_bytes: int = 0,
        patience: float = 1,
    ) -> Outcome:
        limits = self.timeout * patience, wanted_bytes + _FLOOD_BYTES
        if not self.takes_path:
            return _Child([*self.command, *arguments], env).finish(stdin, *limits)
        # A copy, so that no command can change a committed vector.
        with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
            path = Path(folder, "input")
            with path.open("wb") as file:
                file.writelines(piece for piece in _pieces(stdin) if not isinstance(piece, Pause))
            command = [word.replace("{}", str(path)) for word in self.command]
            return _Child([*command, *arguments], env).finish(b"", *limits)


def in_role(command: Sequence[str], role: str) -> list[str]:
    """A role such as open-stream is two words of a command line: `open --stream`."""
    words = role.replace("-", " --").split()
    filled = []
    for word in command:
        filled += words if word == "{role}" else [word.replace("{role}", " ".join(words))]
    return filled


def watchdog() -> Watchdog:
    with _starting_watchdog:
        return _the_watchdog()


@cache
def _the_watchdog() -> Watchdog:
    started = Watchdog()
    atexit.register(started.close)
    return started


@contextmanager
def ending_all() -> Iterator[None]:
    """End every command that is running, and any that a thread starts meanwhile.

    They have their own sessions, so Ctrl-C misses them.
    """
    _is_ending.set()
    try:
        for process in list(_running):
            _end_group(process)
        yield
    finally:
        _is_ending.clear()


def _end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        signal_session(process.pid, signal.SIGKILL)


@dataclass
class _Child:
    command: list[str]
    env: Mapping[str, str] | None
    _fault: str | None = None
    _threads: list[threading.Thread] = field(default_factory=list)

    def finish(self, stdin: Input, timeout: float, flood: int) -> Outcome:
        guard = watchdog()
        process = self._start()
        guard.watch(-process.pid)
        assert process.stdin and process.stdout and process.stderr
        stdout, stderr = bytearray(), bytearray()
        _running.add(process)

        def output_so_far() -> bytes | None:
            return bytes(stdout) if process.returncode is None else None

        timer = threading.Timer(timeout, self._abort, (process, f"a time-out after {timeout:g} s"))
        try:
            if _is_ending.is_set():
                _end_group(process)
            if isinstance(stdin, bytes) and len(stdin) <= _FITS_ANY_PIPE:
                feed(process.stdin, stdin, output_so_far)
            else:
                feeding = process.stdin, stdin, output_so_far
                self._spawn(threading.Thread(target=feed, args=feeding))
            for pipe, kept, keep in (
                (process.stdout, stdout, flood),
                (process.stderr, stderr, _KEPT_STDERR),
            ):
                self._spawn(
                    threading.Thread(target=self._drain, args=(process, pipe, kept, keep, flood))
                )
            self._spawn(timer)
            process.wait()
        finally:
            timer.cancel()
            _end_group(process)
            _running.discard(process)
            guard.release(-process.pid)
        for thread in self._threads:
            thread.join(_GRACE_SECONDS)  # A child that left the group can hold a pipe for ever.
        if process.returncode < 0:
            self._fault = self._fault or f"a crash by signal {-process.returncode}"
        return Outcome(process.returncode, bytes(stdout), bytes(stderr), self._fault)

    def _start(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                self.command,
                0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env=self.env,
                start_new_session=True,
            )
        except OSError as error:
            advice = "; give each word of the command as its own argument" * (
                " " in self.command[0]
            )
            if os.sep not in self.command[0] and os.path.isfile(self.command[0]):
                advice = f"; for the file in this folder, write ./{escape(self.command[0])}"
            raise CannotScore(
                f"cannot start {escape(self.command[0])}: {error.strerror}{advice}"
            ) from None

    def _spawn(self, thread: threading.Thread) -> None:
        thread.daemon = True
        thread.start()
        self._threads.append(thread)

    def _abort(self, process: subprocess.Popen[bytes], fault: str) -> None:
        self._fault = self._fault or fault
        _end_group(process)

    def _drain(
        self,
        process: subprocess.Popen[bytes],
        pipe: IO[bytes],
        kept: bytearray,
        keep: int,
        flood: int,
    ) -> None:
        seen = 0
        with pipe:
            while chunk := pipe.read(1 << 16):
                kept += chunk[: keep - len(kept)]
                seen += len(chunk)
                if seen > flood:
                    self._abort(process, "a flood of output")
                    del kept[_KEPT_STDERR:]
                    return


def feed(pipe: IO[bytes], stdin: Input, output_so_far: Callable[[], bytes | None]) -> None:
    """Write the input and close the pipe. `output_so_far` gives None once the command has ended."""
    with suppress(OSError), pipe:  # A command may stop reading once its verdict is certain.
        for piece in _pieces(stdin):
            if not isinstance(piece, Pause):
                write_all(pipe, piece)
                continue
            while (output := output_so_far()) is not None and not piece.is_over(output):
                time.sleep(_POLL_SECONDS)


def _pieces(stdin: Input) -> Iterable[bytes | Pause]:
    return [stdin] if isinstance(stdin, bytes) else stdin
