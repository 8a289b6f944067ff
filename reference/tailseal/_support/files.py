"""Atomic writes and locks for Tailseal's own files. `output.py` writes to a path that a user named."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import contextmanager, suppress

from tailseal._support.text import escape
from tailseal.envelope import TailsealError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

StrPath = str | os.PathLike[str]

PRIVATE = 0o600
SCRATCH_PREFIX = (
    ".tmp_"  # agentchute skips such names in an inbox, and shells hide them everywhere.
)


def require_own(*paths: StrPath) -> None:
    """Raise if another user owns one of these paths, or what it links to. Absent ones pass.

    Anyone can put a file in a shared directory such as /tmp, where a search upwards would find it.
    """
    if not hasattr(os, "geteuid"):
        return
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            if {os.lstat(path).st_uid, os.stat(path).st_uid} != {os.geteuid()}:
                raise TailsealError(
                    f"{escape(os.fspath(path))} belongs to another user, so it is not used; "
                    "run as that user, or make it yours with chown"
                )


def write_atomic(path: StrPath, data: bytes, mode: int = 0o666, *, replace: bool = True) -> None:
    """Write a file whole or not at all.

    Without `replace`, a name that is taken raises FileExistsError.
    """
    with atomic_writer(path, mode, replace=replace) as file:
        file.write(data)


@contextmanager
def atomic_writer(path: StrPath, mode: int = 0o666, *, replace: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that appears at `path` only if the block ends without an error.

    A file that is replaced keeps its permissions, without the special bits.
    """
    path = os.fspath(path)
    with scratch_file(path, mode) as (scratch, file):
        with suppress(FileNotFoundError):
            if replace and stat.S_ISREG(old_mode := os.lstat(path).st_mode):
                os.chmod(scratch, old_mode & 0o777)
        yield file
        sync_file(file)
        (os.replace if replace else os.link)(scratch, path)
    sync_folder(os.path.dirname(path) or ".")


@contextmanager
def scratch_file(beside: str, mode: int) -> Iterator[tuple[str, BinaryIO]]:
    """Yield a new file's name, which is gone afterwards, and the file. Errors name `beside`."""
    name = f"{SCRATCH_PREFIX}{int.from_bytes(os.urandom(8), 'big')}"
    scratch = os.path.join(os.path.dirname(beside), name)
    try:
        with open(scratch, "xb+", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            yield scratch, file
    except OSError as error:
        if error.errno and error.filename in (None, scratch):
            raise OSError(error.errno, error.strerror, beside) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(scratch)


def sync_file(file: BinaryIO) -> None:
    """Make a file's content durable, and close it, as Windows needs before a rename."""
    file.flush()
    sync(file.fileno())
    file.close()


def sync(descriptor: int) -> None:
    """Make what was written durable. On macOS, `fsync` alone leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # A network disk may not have it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: StrPath) -> None:
    """Make the names in a folder durable."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return  # Windows cannot open a folder, and nor can anyone open a write-only one.
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: str, seconds: float, *, is_folder: bool = False) -> Iterator[None]:
    """Hold flock on `path`, as agentchute does. The system frees it if the process dies."""
    import fcntl

    flags = os.O_RDONLY if is_folder else os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(path, flags, 0o600)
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
