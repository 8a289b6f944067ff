"""One line on a terminal's standard error, which shows that work of over a second is going on.

A timer's signal draws it, so the work itself needs no hooks: how far it has come is the offset of
the file that it reads. Whatever prints must first call `erase`.
"""

from __future__ import annotations

import os
import signal
import stat
import time

_FIRST_SECONDS, _THEN_EVERY_SECONDS = 1.0, 0.25
_STANDARD_ERROR = 2


class Progress:
    """A context manager. Inside another, or without a terminal, entering it does nothing."""

    def __init__(self) -> None:
        self.files_done = self.files_in_all = 0
        self.input: int | None = None  # The descriptor that is being read.
        self.is_paused = False
        self._depth = 0
        self._started: float | None = None
        self._drawn = 0

    def __enter__(self) -> Progress:
        self._depth += 1
        if (
            self._depth == 1
            and hasattr(signal, "setitimer")
            and is_capable_terminal(_STANDARD_ERROR)
        ):
            try:
                self._old_handler = signal.signal(signal.SIGALRM, lambda *_: self._draw())
            except ValueError:
                return self  # Only the main thread can have signals.
            self._started = time.monotonic()
            signal.setitimer(signal.ITIMER_REAL, _FIRST_SECONDS, _THEN_EVERY_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.stop()

    def stop(self) -> None:
        if self._started is not None:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, self._old_handler)
            self._started = None
            self.erase()

    @property
    def is_drawn(self) -> bool:
        return self._drawn > 0

    def erase(self) -> None:
        if self._drawn:
            self._write(" " * self._drawn + "\r")
            self._drawn = 0

    def _draw(self) -> None:
        if self._started is None or self.is_paused or _is_in_background():
            return
        facts = [f"{time.monotonic() - self._started:.0f} s"]
        if self.files_in_all > 1:
            facts.append(f"file {self.files_done + 1:,} of {self.files_in_all:,}")
        if (share := self._share_read()) is not None:
            facts.append(f"{share:.0%} read")
        line = f"working: {', '.join(facts)}".ljust(self._drawn)
        self._drawn = len(line)
        self._write(line)

    def _share_read(self) -> float | None:
        try:
            if self.input is not None and stat.S_ISREG((facts := os.fstat(self.input)).st_mode):
                return min(os.lseek(self.input, 0, os.SEEK_CUR) / max(facts.st_size, 1), 1)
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
    try:
        return os.tcgetpgrp(_STANDARD_ERROR) != os.getpgrp()
    except OSError:
        return False  # It is not this process's own terminal, so it has no jobs.


progress = Progress()
