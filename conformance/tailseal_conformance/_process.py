"""Run a command that nobody has vouched for: it may hang, flood, fork or never read."""

from __future__ import annotations

import atexit
import errno
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from tailseal._support.processes import Watchdog, signal_session
from tailseal._support.text import escape
from tailseal_conformance._catalog import CannotScore
from tailseal_conformance._conditions import (
    SIGNALS,
    USUAL,
    WIDE_PIPE,
    Conditions,
    NotRun,
    Pause,
    Streams,
    Trouble,
)
from tailseal_conformance._table import EXIT_CODES, FAILED

FLOOD, TIME_OUT = "a flood of output", "a time-out"
KEPT_STDERR = 4096
_FLOOD_BYTES = 16 << 20
_FITS_ANY_PIPE = 512
_GRACE_SECONDS = 2
_TOO_LONG_ON_WINDOWS = 206
_running: set[subprocess.Popen[bytes]] = set()
_is_ending = threading.Event()
_starting_watchdog = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """What a command did. With a `fault`, its exit code means nothing.

    `unmet` is the pause at which it timed out without having handed on what was due. `left_early` says
    that it ended before it met the read error or the signal that was to come.
    """

    exit_code: int
    stdout: bytes = b""
    stderr: bytes = b""
    fault: str | None = None
    unmet: Pause | None = None
    left_early: bool = False


@dataclass(frozen=True)
class Call:
    """One run of a command. `handed_on` finds the data in its output, for a pause to wait on."""

    stdin: bytes | Iterable[bytes]
    arguments: Sequence[str]
    conditions: Conditions
    handed_on: Callable[[bytes], bytes]
    env: Mapping[str, str] | None
    seconds: float
    most_output: int

    @property
    def time_out(self) -> str:
        return f"{TIME_OUT} after {self.seconds:g} s"


@dataclass(frozen=True)
class Command:
    """An implementation in one role. A subclass can answer a call without starting a process."""

    words: Sequence[str]
    timeout: float = 10

    @property
    def takes_path(self) -> bool:
        return any("{}" in word for word in self.words)

    def run(
        self,
        stdin: bytes | Iterable[bytes] = b"",
        arguments: Sequence[str] = (),
        *,
        conditions: Conditions = USUAL,
        handed_on: Callable[[bytes], bytes] = bytes,
        env: Mapping[str, str] | None = None,
        wanted_bytes: int = 0,
        patience: float = 1,
    ) -> Outcome:
        """Run it once. Raises NotRun if the conditions cannot be set up."""
        limits = self.timeout * patience, wanted_bytes + _FLOOD_BYTES
        return self.answer(Call(stdin, arguments, conditions, handed_on, env, *limits))

    def answer(self, call: Call) -> Outcome:
        if not self.takes_path:
            return _through_stdin([*self.words, *call.arguments], call)
        # A copy, so that no command can change a committed vector.
        with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
            path = Path(folder, "input")
            call = _with_input_in(path, call)
            words = [word.replace("{}", str(path)) for word in self.words]
            return _Child([*words, *call.arguments], call).finish()


def _through_stdin(words: list[str], call: Call) -> Outcome:
    outcome = _Child(words, call).finish()
    has_failed_sooner = outcome.left_early and outcome.exit_code == FAILED and not outcome.fault
    if not (call.conditions.trouble is Trouble.READ_ERROR and has_failed_sooner):
        return outcome
    # A command cannot open /dev/stdin if that is a socket, and can if it is a directory.
    if call.stdin:
        raise NotRun("the command fails before the read that does, as when it opens /dev/stdin")
    return _Child(words, replace(call, conditions=Conditions(trouble=Trouble.DIRECTORY))).finish()


def _with_input_in(path: Path, call: Call) -> Call:
    """Move a call's input into a file."""
    if call.conditions.trouble is Trouble.READ_ERROR and not call.stdin:
        path.mkdir()
        return replace(call, conditions=USUAL)
    if call.conditions.is_about_stdin:
        raise NotRun("this case needs standard input, and the command takes a path", applies=False)
    with path.open("wb") as file:
        file.writelines([call.stdin] if isinstance(call.stdin, bytes) else call.stdin)
    return replace(call, stdin=b"", conditions=replace(call.conditions, pauses=()))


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
            end_group(process)
        yield
    finally:
        _is_ending.clear()


def end_group(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        signal_session(process.pid, signal.SIGKILL)


@contextmanager
def started(words: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command in a session of its own, and end all of that session after the block."""
    guard = watchdog()
    try:
        process = subprocess.Popen(words, 0, start_new_session=True, **options)
    except OSError as error:
        if error.errno == errno.E2BIG or getattr(error, "winerror", 0) == _TOO_LONG_ON_WINDOWS:
            raise NotRun("this system does not allow a command line of this length") from None
        advice = "; give each word of the command as its own argument" * (" " in words[0])
        if os.sep not in words[0] and os.path.isfile(words[0]):
            advice = f"; for the file in this folder, write ./{escape(words[0])}"
        raise CannotScore(f"cannot start {escape(words[0])}: {error.strerror}{advice}") from None
    guard.watch(-process.pid)
    _running.add(process)
    try:
        if _is_ending.is_set():
            end_group(process)
        yield process
    finally:
        end_group(process)
        process.wait()
        _running.discard(process)
        guard.release(-process.pid)


@dataclass
class _Child:
    """One process, with the threads that feed it, read it and time it."""

    words: list[str]
    call: Call
    _fault: str | None = None
    _was_stopped: bool = False
    _output_has_ended: threading.Event = field(default_factory=threading.Event)
    _stdout: bytearray = field(default_factory=bytearray)
    _stderr: bytearray = field(default_factory=bytearray)
    _threads: list[threading.Thread] = field(default_factory=list)

    def finish(self) -> Outcome:
        conditions = self.call.conditions
        with ExitStack() as stack:
            streams = Streams(conditions, stack)
            if not isinstance(self.call.stdin, bytes) or len(self.call.stdin) > WIDE_PIPE:
                streams.widen_input()
            with started(
                self.words,
                stdin=streams.stdin_descriptor,
                stdout=streams.stdout,
                stderr=subprocess.PIPE,
                env=self.call.env,
                preexec_fn=streams.prepare_child if conditions.trouble else None,
            ) as process:
                streams.hand_over()
                self._attend(process, streams)
            streams.require_full_disk()
            left_early = streams.has_unmet_error() or (
                conditions.trouble in SIGNALS and not self._was_stopped
            )
        for thread in self._threads:
            thread.join(_GRACE_SECONDS)  # A child that left the group can hold a pipe for ever.
        exit_code = process.returncode
        is_verdict = exit_code in EXIT_CODES.values()
        if conditions.explains(exit_code) or (self._was_stopped and not is_verdict):
            exit_code = FAILED  # The case brought this end about, so it is no crash.
        elif exit_code < 0:
            self._fault = self._fault or f"a crash by signal {-exit_code}"
        unmet = streams.unmet if self._fault == self.call.time_out else None
        output = bytes(self._stdout), bytes(self._stderr)
        return Outcome(exit_code, *output, self._fault, unmet, left_early)

    def _attend(self, process: subprocess.Popen[bytes], streams: Streams) -> None:
        """Feed the process and read its output, until it ends."""
        call = self.call

        def is_running() -> bool:
            return process.returncode is None

        def handed_on() -> int:
            return len(call.handed_on(bytes(self._stdout)))

        def feed() -> None:
            streams.feed(call.stdin, handed_on, is_running, partial(self._stop, process))

        def read_output() -> None:
            streams.wait_until_output_is_full(is_running)
            self._drain(process, streams.output, self._stdout, call.most_output)
            self._output_has_ended.set()

        if (
            isinstance(call.stdin, bytes)
            and len(call.stdin) <= _FITS_ANY_PIPE
            and not call.conditions
        ):
            feed()
        else:
            self._spawn(threading.Thread(target=feed))
        self._spawn(threading.Thread(target=read_output))
        errors = process, process.stderr, self._stderr, KEPT_STDERR
        self._spawn(threading.Thread(target=self._drain, args=errors))
        self._spawn(timer := threading.Timer(call.seconds, self._abort, (process, call.time_out)))
        try:
            process.wait()
            if self._was_stopped:  # A launcher can die at once, while its child tidies up.
                self._output_has_ended.wait(_GRACE_SECONDS)
        finally:
            timer.cancel()

    def _spawn(self, thread: threading.Thread) -> None:
        thread.daemon = True
        thread.start()
        self._threads.append(thread)

    def _stop(self, process: subprocess.Popen[bytes], number: int) -> None:
        """Send a signal, as a terminal would, and kill a command that outlives it."""
        if process.returncode is not None:
            return  # Its id may be another's by now.
        self._was_stopped = True
        signal_session(process.pid, number)
        patience = min(_GRACE_SECONDS, self.call.seconds / 4)
        with suppress(subprocess.TimeoutExpired):
            if self._output_has_ended.wait(patience):
                process.wait(patience)
                return
        end_group(process)  # Before the input is closed, which it would take for the end.

    def _abort(self, process: subprocess.Popen[bytes], fault: str) -> None:
        self._fault = self._fault or fault
        end_group(process)

    def _drain(
        self, process: subprocess.Popen[bytes], pipe: IO[bytes] | None, kept: bytearray, keep: int
    ) -> None:
        """Read a pipe to its end, and keep its first bytes."""
        if pipe is None:
            return
        seen = 0
        with pipe:
            while chunk := pipe.read(1 << 16):
                kept += chunk[: keep - len(kept)]
                seen += len(chunk)
                if seen > self.call.most_output:
                    self._abort(process, FLOOD)
                    del kept[KEPT_STDERR:]
                    return
