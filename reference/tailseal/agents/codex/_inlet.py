"""Gives a message to a thread of Codex's that is open, through `codex queue`.

Codex takes it up between turns, within about ten seconds. It leaves alone a dialog that is open and
a line that is half typed.
"""

from __future__ import annotations

import fcntl
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tailseal._support.reading import open_regular
from tailseal._support.text import escape
from tailseal.envelope import TailsealError

_PATIENCE_SECONDS = 60


def is_open(thread: str, home: Path) -> bool:
    """Whoever writes a thread holds a lock on it."""
    try:
        descriptor, _ = open_regular(str(home / "thread-writer-locks" / f"{thread}.lock"))
    except (OSError, ValueError):
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def send(thread: str, text: str, program: Sequence[str]) -> None:
    command = [*program, "queue", "--thread", thread, "--message", text]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise TailsealError(f"`codex queue` did not end in {_PATIENCE_SECONDS} seconds") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:]
        raise TailsealError(f"`codex queue` exited with {done.returncode}: {escape(cause)}")
