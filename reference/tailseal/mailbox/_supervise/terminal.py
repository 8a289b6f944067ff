"""Runs a command in a pseudo-terminal, which stands between it and the user's own terminal.

user's keys  -->  standard input   -->  +-----------------+  -->  the command
user's screen <-- standard output  <--  | pseudo-terminal |  <--
                  type(keys)       -->  +-----------------+
"""

from __future__ import annotations

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import threading
import time
import tty
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tailseal._support.processes import Watchdog, signal_session
from tailseal.envelope import write_all
from tailseal.mailbox._supervise.keyboard import Keyboard

_STDIN, _STDOUT = 0, 1
_GRACE_SECONDS = 5
_TICK_SECONDS = 0.1
_MOST_UNSENT_KEYS = 1 << 16
_MOST_LAST_READS = 64  # Once the command has ended. A grandchild can go on printing for ever.
_DEFAULT_SIZE = struct.pack("HHHH", 24, 80, 0, 0)  # For when there is no terminal to copy.


class Terminal:
    """Runs a command in a pseudo-terminal, and passes keys and output between it and the user."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._watchdog = Watchdog()
        self._our_side, child_side = os.openpty()
        self._resize()
        try:
            self._child = subprocess.Popen(
                command,
                stdin=child_side,
                stdout=child_side,
                stderr=child_side,
                env=env,
                start_new_session=True,
                preexec_fn=self._in_the_child,
            )
        except BaseException:
            self._watchdog.close()
            os.close(self._our_side)
            raise
        finally:
            os.close(child_side)
        self._has_ended_by_itself = self._was_stopped = False
        os.set_blocking(self._our_side, False)
        self._unsent_keys = b""
        self._has_input = self._has_output = True  # Each until it reaches its end.
        self.last_output = time.monotonic()
        self.keyboard = Keyboard(is_terminal=os.isatty(_STDIN))
        self.screen = Screen()

    def _in_the_child(self) -> None:
        self._watchdog.watch(-os.getpid())  # From here, so that it never runs unwatched.
        fcntl.ioctl(_STDIN, termios.TIOCSCTTY, 0)  # So that Ctrl-C in this terminal reaches it.

    def type(self, keys: bytes) -> None:
        self._unsent_keys += keys

    def show(self, output: bytes) -> None:
        """Write the agent's output to the user's terminal."""
        try:
            with open(_STDOUT, "wb", buffering=0, closefd=False) as screen:
                write_all(screen, output)
        except OSError as error:
            raise OSError(error.errno, error.strerror, "standard output") from None

    def relay(self, on_tick: Callable[[], None]) -> int:
        """Pass bytes both ways until the command ends, and return its exit code as a shell would."""
        with handling([signal.SIGWINCH], lambda *_: self._resize()), _raw_input():
            while self._child.poll() is None:
                self._pump()
                on_tick()
            self._has_ended_by_itself = not self._was_stopped
            for _ in range(_MOST_LAST_READS):
                if not self._show_output():
                    break
        code = self._child.returncode
        return code if code >= 0 else 128 - code

    def stop(self) -> None:
        """Ask the command to end. Then, or at a further signal, kill all that is left of its session."""
        self._was_stopped = True
        try:
            with suppress(subprocess.TimeoutExpired):
                signal_session(self._child.pid, signal.SIGTERM)
                self._child.wait(_GRACE_SECONDS)
        finally:
            with suppress(subprocess.TimeoutExpired):
                signal_session(self._child.pid, signal.SIGKILL)
                self._child.wait(_GRACE_SECONDS)

    def close(self) -> None:
        """Stop the command if it has not ended. What one that did has left running is its own affair."""
        try:
            if not self._has_ended_by_itself:
                self.stop()
            self._watchdog.release(-self._child.pid)
        finally:
            self._watchdog.close()
            os.close(self._our_side)

    def _pump(self) -> None:
        """Wait a moment for keys or output, and pass on what is ready."""
        sources, sinks = [], []
        if self._has_input and len(self._unsent_keys) < _MOST_UNSENT_KEYS:
            sources.append(_STDIN)
        if self._has_output:
            sources.append(self._our_side)
            if self._unsent_keys:
                sinks.append(self._our_side)
        readable, writable, _ = select.select(sources, sinks, [], _TICK_SECONDS)
        if self._our_side in readable:
            self._has_output = self._show_output()
        if _STDIN in readable:
            self._take_input()
        if writable:
            with suppress(OSError):
                sent = os.write(self._our_side, self._unsent_keys)
                self._unsent_keys = self._unsent_keys[sent:]

    def _show_output(self) -> bool:
        """Return whether there was any."""
        try:
            output = os.read(self._our_side, 1 << 16)
        except OSError:
            return False
        self.show(output)
        self.screen.take(output)
        self.last_output = time.monotonic()
        return bool(output)

    def _take_input(self) -> None:
        """Pass the user's keys on to the agent."""
        try:
            keys = os.read(_STDIN, 4096)
        except OSError:
            keys = b""  # It cannot be read, as under `nohup`.
        if not keys:
            self._has_input = False  # The agent stays, for the cues.
            return
        self.type(keys)
        self.keyboard.take(keys, time.monotonic())

    def _resize(self) -> None:
        """Give the agent's terminal the size of the user's."""
        size = _DEFAULT_SIZE
        with suppress(OSError):
            size = fcntl.ioctl(_STDIN, termios.TIOCGWINSZ, size)
        with suppress(OSError):
            fcntl.ioctl(self._our_side, termios.TIOCSWINSZ, size)


@contextmanager
def handling(signals: Iterable[int], handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Handle these signals for a while. Only the main thread can, so elsewhere this does nothing."""
    if threading.current_thread() is not threading.main_thread():
        signals = ()
    before = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, old_handler in before.items():
            signal.signal(number, old_handler)


@contextmanager
def _raw_input() -> Iterator[None]:
    """Have the user's terminal pass each key on untouched, since the command's own will act on it."""
    if not os.isatty(_STDIN):
        yield
        return
    saved = termios.tcgetattr(_STDIN)
    tty.setraw(_STDIN, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(_STDIN, termios.TCSADRAIN, saved)


# Follows what the agent prints, for the two things about its screen that a cue depends on.

_PASTE_MODE = re.compile(rb"\x1b\[\?2004([hl])")
_NOT_LETTERS = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|[^a-z]")
_LONGEST_SEQUENCE = 8
_MOST_WATCHED = 1 << 20


class Screen:
    """Follows the agent's output: whether it accepts pastes, and whether it has shown one."""

    def __init__(self) -> None:
        self.takes_pastes = (
            False  # It has asked the terminal to mark where a paste starts and ends.
        )
        self._end_of_last = b""
        self._watched: bytes | None = None

    def take(self, output: bytes) -> None:
        for switch in _PASTE_MODE.findall(self._end_of_last + output):
            self.takes_pastes = switch == b"h"
        self._end_of_last = output[-_LONGEST_SEQUENCE:]
        if self._watched is not None and len(self._watched) < _MOST_WATCHED:
            self._watched += output

    def watch(self) -> None:
        self._watched = b""

    def has_shown(self, words: bytes) -> bool:
        """Say whether the words have appeared since `watch`.

        Only letters count, since spaces and line ends can be drawn in any way.
        """
        return _NOT_LETTERS.sub(b"", words) in _NOT_LETTERS.sub(b"", self._watched or b"")
