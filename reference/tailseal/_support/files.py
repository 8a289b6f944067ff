"""The one way to write a file: whole and durably, or not at all."""

from __future__ import annotations

import os
import stat
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

StrPath = str | os.PathLike[str]

PRIVATE = 0o600
SCRATCH_PREFIX = (
    ".tmp_"  # agentchute skips such names in an inbox, and shells hide them everywhere.
)
_DESCRIPTORS = ("/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def atomic_writer(path: StrPath, mode: int = 0o666, *, replace: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that appears at `path` only if the block ends without an error.

    A replaced file keeps its mode. Without `replace`, a taken name raises FileExistsError.
    """
    path = os.fspath(path)
    folder = os.path.dirname(path) or "."
    scratch = os.path.join(folder, f"{SCRATCH_PREFIX}{int.from_bytes(os.urandom(8), 'big')}")
    try:
        with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                if replace and stat.S_ISREG(old_mode := os.lstat(path).st_mode):
                    os.chmod(scratch, stat.S_IMODE(old_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(scratch, path)
    except OSError as error:
        if error.errno and error.filename in (None, scratch):
            raise OSError(error.errno, error.strerror, path) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(scratch)
    sync_folder(folder)


def write_atomic(path: StrPath, data: bytes, mode: int = 0o666, *, replace: bool = True) -> None:
    with atomic_writer(path, mode, replace=replace) as file:
        file.write(data)


@contextmanager
def user_output(path: str) -> Iterator[BinaryIO]:
    """Yield the file for a path that a user named, which can be a link, a device or a pipe."""
    if path.startswith(_DESCRIPTORS) or (os.path.exists(path) and not os.path.isfile(path)):
        # A device, a pipe or an open descriptor is written to; renaming over it would destroy it.
        with open(path, "ab", buffering=0) as device:
            yield device
    else:
        with atomic_writer(os.path.realpath(path) if os.path.islink(path) else path) as file:
            yield file


def sync_folder(folder: StrPath) -> None:
    """Make the names in a folder durable."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:
        return  # Windows cannot open a folder, and nor can anyone open a write-only one.
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
