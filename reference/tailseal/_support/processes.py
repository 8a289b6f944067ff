"""Running other programs so that none is left behind.

`serve` and the runner start their children in sessions of their own, so a signal that ends us does
not reach them. Two things see to them instead:

    ending_signals   each is made to act as Ctrl-C does, so that we stop our children in order
    Watchdog         a small process that kills them if we die in some other way, or during that

The watchdog is this file run as a script, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import signal
import sys
import time
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    from collections.abc import Iterator, Sequence
    from typing import Any

_SECONDS_TO_END = 2
# Each ends a process by default. Faults such as SIGSEGV are not here, since nothing can safely be
# done after a real one.
_ENDING = "TERM HUP QUIT USR1 USR2 ALRM VTALRM PROF XCPU IO PWR STKFLT BREAK"


def ending_signals() -> list[int]:
    """Return those that would end us now. One that is ignored, as under `nohup`, is not among them."""
    numbers = [
        getattr(signal, f"SIG{name}") for name in _ENDING.split() if hasattr(signal, f"SIG{name}")
    ]
    if hasattr(signal, "SIGRTMIN"):
        numbers += range(signal.SIGRTMIN, signal.SIGRTMAX + 1)
    return [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]


def fill_closed_streams() -> None:
    """Open the null device on each standard descriptor that is closed.

    Otherwise the next file to be opened gets that number, and is read or written as the stream.
    """
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def signal_session(leader: int, number: int) -> None:
    """Signal the process group of a session's leader and, where /proc lists them, its other members.

    `timeout`, and a shell with job control, put their commands in groups of their own.
    """
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
    with suppress(FileNotFoundError):
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(ProcessLookupError, PermissionError):
                if os.getsid(pid) == leader and os.getpgid(pid) != leader:
                    os.kill(pid, number)


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a command and wait for it after the block. If we end first, it and its descendants do too.

    It stays in our process group, so that it can use the terminal.
    """
    import subprocess

    watchdog = Watchdog()
    if sys.platform != "win32":
        # The child names itself, since we can be ended after it has started and before we know its id.
        options["preexec_fn"] = lambda: watchdog.watch(os.getpid())
    try:
        try:
            child = subprocess.Popen(command, **options)
        except OSError as error:
            error.filename = error.filename or command[0]  # Windows does not name it.
            raise
        with child:
            try:
                yield child
                child.wait()
            except BaseException:
                _end_with_descendants(child)
                raise
            finally:
                if child.returncode is not None:
                    watchdog.release(child.pid)
    finally:
        watchdog.close()


def _end_with_descendants(child: subprocess.Popen[bytes]) -> None:
    """Ask them to end, and kill those that have not after a moment."""
    descendants = _descendants(child.pid) if child.poll() is None else set()
    child.terminate()
    _signal_each(descendants, signal.SIGTERM)
    deadline = time.monotonic() + _SECONDS_TO_END
    while (child.poll() is None or descendants) and time.monotonic() < deadline:
        time.sleep(0.02)
        descendants &= _parents().keys()
    child.kill()
    if descendants:
        _signal_each(descendants, signal.SIGKILL)
    child.wait()


def _descendants(pid: int) -> set[int]:
    """Return the ids of a process's children, their children and so on."""
    parents, found, generation = _parents(), set[int](), {pid}
    while (
        generation := {child for child, parent in parents.items() if parent in generation} - found
    ):
        found |= generation
    return found


def _parents() -> dict[int, int]:
    """Return the parent of each live process, where /proc lists them."""
    parents = {}
    for pid in filter(str.isdigit, os.listdir("/proc")) if os.path.isdir("/proc") else ():
        with suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as file:
            # The name, in brackets, can hold anything. The state and the parent follow it.
            state, parent = file.read().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[int(pid)] = int(parent)
    return parents


def _signal_each(pids: set[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


class Watchdog:
    """A target is a process's id, or minus that of a session. On Windows it does nothing."""

    def __init__(self) -> None:
        import subprocess

        self._process: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _own_source()],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # So that what is sent to our whole group misses it.
            )

    def watch(self, target: int) -> None:
        self._tell(b"+%d\n" % target)

    def release(self, target: int) -> None:
        """Call this once it has ended, since its id can then be given to another process."""
        self._tell(b"-%d\n" % target)

    def close(self) -> None:
        """Kill whatever is still watched, and end."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
            self._process.wait()

    def _tell(self, line: bytes) -> None:
        """Send a line to the watchdog's process, if it still runs."""
        if self._process and self._process.stdin:
            with suppress(OSError, ValueError):  # It has ended, or we are ending.
                self._process.stdin.write(line)


def _own_source() -> str:
    """Return this module's text. In `tailseal.pyz` it is no file."""
    loader: Any = __spec__.loader
    return str(loader.get_source(__name__))


def _be_the_watchdog() -> None:
    """Read "+TARGET" and "-TARGET" until the input ends, which it does however our parent dies."""
    targets: set[int] = set()
    for line in sys.stdin:
        change = targets.add if line.startswith("+") else targets.discard
        change(int(line[1:]))
    for target in targets:
        if target < 0:
            signal_session(-target, signal.SIGKILL)
        else:
            _signal_each({target, *_descendants(target)}, signal.SIGKILL)


if __name__ == "__main__":
    _be_the_watchdog()
