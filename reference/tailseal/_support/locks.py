"""The lock that the profiles' processes take turns by. It needs POSIX."""

from __future__ import annotations

import os
import time
from contextlib import contextmanager

from tailseal._support.text import escape
from tailseal.envelope import TailsealError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


@contextmanager
def locked(path: str, seconds: float) -> Iterator[None]:
    """Hold flock on `path`, as agentchute does. The system frees it if the process dies."""
    try:
        import fcntl
    except ImportError:
        raise TailsealError(
            "this command needs a POSIX system, such as Linux, macOS or WSL"
        ) from None
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    deadline, pause = time.monotonic() + seconds, 0.001
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise TailsealError(
                        f"another process has held {escape(path)} for {seconds:g} seconds"
                    ) from None
                time.sleep(pause)
                pause = min(pause * 2, 0.01)
        yield
    finally:
        os.close(descriptor)
