"""One line on a terminal's standard error, which shows that work of over a second is going on.

A thread draws it, so the work itself needs no callbacks: how far it has come is the offset of the
file that it reads. Whatever else prints to the terminal does so inside `paused`.
"""

from __future__ import annotations

import os
import stat
import time
from _thread import RLock  # `threading` is slow to import, and is needed only on a terminal.

TYPE_CHECKING = False
if TYPE_CHECKING:
    import threading

_FIRST_SECONDS, _THEN_EVERY_SECONDS = 1.0, 0.25
_STANDARD_ERROR = 2


class Progress:
    """A context manager that shows the line. It does nothing without a terminal, or when nested."""

    def __init__(self) -> None:
        self.files_done = self.files_in_all = 0
        self.input: int | None = None  # The descriptor that is being read.
        self.paused = RLock()  # Nothing is drawn while it is held.
        self._depth = 0
        self._ended: threading.Event | None = None
        self._drawn = 0

    def __enter__(self) -> Progress:
        self._depth += 1
        if self._depth == 1 and is_capable_terminal(_STANDARD_ERROR):
            import threading

            self._ended = threading.Event()
            threading.Thread(target=self._draw_until, args=[self._ended], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.stop()

    def stop(self) -> None:
        """Erase the line, and draw no more."""
        if self._ended:
            self._ended.set()
            self.erase()

    def erase(self) -> None:
        """Erase the line, if it is on the screen."""
        with self.paused:
            if self._drawn:
                self._write(" " * self._drawn + "\r")
                self._drawn = 0

    def _draw_until(self, ended: threading.Event) -> None:
        """Redraw the progress line at intervals, until the work has ended."""
        started, pause = time.monotonic(), _FIRST_SECONDS
        while not ended.wait(pause):
            pause = _THEN_EVERY_SECONDS
            with self.paused:
                if not (ended.is_set() or _is_in_background()):
                    self._draw(time.monotonic() - started)

    def _draw(self, seconds: float) -> None:
        facts = [f"{seconds:.0f} s"]
        if self.files_in_all > 1:
            facts.append(f"file {self.files_done + 1:,} of {self.files_in_all:,}")
        if (share := self._share_read()) is not None:
            facts.append(f"{share:.0%} read")
        line = f"working: {', '.join(facts)}".ljust(self._drawn)
        self._drawn = len(line)
        self._write(line)

    def _share_read(self) -> float | None:
        """Return the fraction of the current file that has been read, if it is a regular file."""
        descriptor = self.input
        try:
            if descriptor is not None and stat.S_ISREG((facts := os.fstat(descriptor)).st_mode):
                return min(os.lseek(descriptor, 0, os.SEEK_CUR) / max(facts.st_size, 1), 1)
        except OSError:
            pass
        return None

    def _write(self, text: str) -> None:
        try:  # noqa: SIM105 (contextlib is slow to import)
            os.write(_STANDARD_ERROR, f"\r{text}".encode())
        except OSError:
            pass


def is_capable_terminal(descriptor: int) -> bool:
    return os.isatty(descriptor) and os.environ.get("TERM") != "dumb"


def _is_in_background() -> bool:
    """Say whether the shell has put this process in the background."""
    try:
        return os.tcgetpgrp(_STANDARD_ERROR) != os.getpgrp()
    except (OSError, AttributeError):
        return False  # It is not this process's own terminal, so it has no jobs.


progress = Progress()
