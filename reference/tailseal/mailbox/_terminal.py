"""Run a command in a pseudo-terminal, between the user's own terminal and it."""

from __future__ import annotations

import fcntl
import os
import select
import signal
import subprocess
import termios
import time
import tty
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from tailseal._command.console import write_stdout

_GRACE_SECONDS = 5
_MOST_PENDING = 1 << 16


class Terminal:
    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._master, child_side = os.openpty()
        self._resize()
        try:
            self._child = subprocess.Popen(
                command,
                stdin=child_side,
                stdout=child_side,
                stderr=child_side,
                env=env,
                start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        finally:
            os.close(child_side)
        os.set_blocking(self._master, False)
        self._pending = b""
        self._sources = [0, self._master]
        self.last_output = self.last_input = time.monotonic()
        self.line_begun = False

    def type(self, keys: bytes) -> None:
        self._pending += keys

    def relay(self, on_turn: Callable[[], None]) -> int:
        """Pass bytes both ways until the command ends, and return its exit code."""
        signal.signal(signal.SIGWINCH, lambda *_: self._resize())
        try:
            with _raw_input():
                while self._child.poll() is None:
                    self._pump()
                    on_turn()
                for _ in range(64):  # Bounded, since a grandchild can print for ever.
                    if not self._show_output():
                        break
        finally:
            self.stop()
            os.close(self._master)
        return (
            self._child.returncode if self._child.returncode >= 0 else 128 - self._child.returncode
        )

    def stop(self) -> None:
        for sign in (signal.SIGTERM, signal.SIGKILL):
            if self._child.poll() is None:
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(self._child.pid, sign)
                    self._child.wait(_GRACE_SECONDS)

    def _pump(self) -> None:
        sources = [s for s in self._sources if s != 0 or len(self._pending) < _MOST_PENDING]
        sinks = [self._master] if self._pending and self._master in self._sources else []
        readable, writable, _ = select.select(sources, sinks, [], 0.1)
        if self._master in readable and not self._show_output():
            self._sources.remove(self._master)
        if 0 in readable:
            self._take_input()
        if writable:
            with suppress(OSError):
                self._pending = self._pending[os.write(self._master, self._pending) :]

    def _show_output(self) -> bool:
        try:
            output = os.read(self._master, 1 << 16)
        except OSError:
            return False
        write_stdout(output)
        self.last_output = time.monotonic()
        return bool(output)

    def _take_input(self) -> None:
        keys = os.read(0, 4096)
        if not keys:
            self._sources.remove(0)  # The agent stays, for the cues.
            return
        self.type(keys)
        self.last_input = time.monotonic()
        self.line_begun = keys[-1:] not in b"\r\n\x03\x15"

    def _resize(self) -> None:
        size = b"\x18\0\x50\0\0\0\0\0"  # 24 by 80, where there is no terminal to copy.
        with suppress(OSError):
            size = fcntl.ioctl(0, termios.TIOCGWINSZ, size)
        with suppress(OSError):
            fcntl.ioctl(self._master, termios.TIOCSWINSZ, size)


@contextmanager
def _raw_input() -> Iterator[None]:
    if not os.isatty(0):
        yield
        return
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSADRAIN, saved)
