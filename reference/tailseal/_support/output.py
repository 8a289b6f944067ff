"""The one way to write to a path that a user named. What is there decides how:

    nothing, or a plain file        a new file takes its place, with its owner and its mode
    a symbolic link                 the link stays, and this table is applied to where it leads
    a device or a named pipe        it is written to, since a rename would destroy it
    an open descriptor's file       it is added to, since the descriptor would be left on a file
                                    that has no name
    a file with other hard links,   the finished output is copied into it, so that it stays the
    or whose owner we cannot keep   same file

A file is changed only once all of the output is there, so a failure leaves it as it was. A new file
gets no permission that one of its inputs lacks.
"""

from __future__ import annotations

import errno
import os
import re
import stat
import sys
from contextlib import contextmanager, suppress

from tailseal._support.files import PRIVATE, scratch_file, sync, sync_file, sync_folder
from tailseal.envelope import copy_span, write_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import BinaryIO

    from tailseal._support.files import StrPath

_MOST_LINKS = 40
_FOLDER_OF_DESCRIPTORS = r"/dev/fd|/proc/[0-9]+(?:/task/[0-9]+)?/fd"
_SPECIAL_BITS = stat.S_ISUID | stat.S_ISGID | stat.S_ISVTX


@contextmanager
def user_output(
    path: StrPath, mode: int = 0o666, *, copy_of: Sequence[os.stat_result] = ()
) -> Iterator[BinaryIO]:
    """Yield a file to write to. A new one gets `mode`, less what any file in `copy_of` lacks."""
    path = os.fspath(path)
    if (descriptor := _standard_stream_on(path)) is not None:
        with open(descriptor, "wb", buffering=0, closefd=False) as stream:
            yield stream
    elif (target := file_behind(path)) is None:
        with open(path, "ab", buffering=0) as device:
            yield device
    else:
        with _whole_file(target, mode & _mode_of_copy(copy_of, os.path.dirname(target))) as file:
            yield file


def write_user_output(path: StrPath, data: bytes, mode: int = 0o666) -> None:
    with user_output(path, mode) as file:
        write_all(file, data)


def make_output_folder(path: StrPath, copy_of: Sequence[os.stat_result]) -> None:
    """Create a folder for copies of these files, unless it exists. Only their readers can list it."""
    if not os.path.isdir(path):
        readers = _mode_of_copy(copy_of, os.path.dirname(os.path.abspath(path))) & 0o066
        os.makedirs(path, 0o700 | readers | (readers & 0o044) >> 2, exist_ok=True)


def _mode_of_copy(inputs: Sequence[os.stat_result], folder: str) -> int:
    """Return the permissions that all these files give. A pipe says nothing of who may read."""
    mode, group = 0o666, _group_of_new_files(folder)
    for facts in inputs:
        if stat.S_ISREG(facts.st_mode):
            mode &= facts.st_mode
            if facts.st_gid != group:  # The copy's group is other people than the input's.
                mode &= ~0o070 | (facts.st_mode & 0o007) << 3
    return mode


def _group_of_new_files(folder: str) -> int:
    """Return the group that a new file in this folder would get."""
    with suppress(OSError):
        facts = os.stat(folder or ".")
        if facts.st_mode & stat.S_ISGID or sys.platform != "linux":
            return facts.st_gid
    return os.getegid() if hasattr(os, "getegid") else 0


def file_behind(path: str) -> str | None:
    """Return the file whose content writing to `path` would replace. It need not exist yet."""
    if _standard_stream_on(path) is not None:
        return None
    place = path
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(place))
        if re.fullmatch(_FOLDER_OF_DESCRIPTORS, folder):
            return None
        if not os.path.islink(place):
            is_device = os.path.exists(place) and not os.path.isfile(place)
            return None if is_device else place
        place = os.path.join(folder, os.readlink(place))
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)


def _standard_stream_on(path: str) -> int | None:
    """Return 1 or 2 if a shell has sent that stream to this very file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            facts = os.fstat(descriptor)
            if stat.S_ISREG(facts.st_mode) and os.path.samestat(facts, os.stat(path)):
                return descriptor
    return None


@contextmanager
def _whole_file(path: str, mode: int) -> Iterator[BinaryIO]:
    """Give a scratch file to write to, and put it in place of `path` if the block succeeds."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    # Until it has the old file's owner and mode, nobody else may open it.
    with scratch_file(path, PRIVATE if old else mode) as (scratch, file):
        yield file
        file.flush()
        if old and _must_stay_the_same_file(path, old, scratch):
            _copy_into(path, file)
            return
        if old:
            _copy_permissions(path, old, scratch)
        sync_file(file)
        os.replace(scratch, path)
    sync_folder(os.path.dirname(path) or ".")


def _must_stay_the_same_file(path: str, old: os.stat_result, scratch: str) -> bool:
    """Say whether renaming over the file would break its hard links or change its owner."""
    if old.st_nlink > 1:
        return True
    if not _has_owner_of(old, scratch):
        with suppress(OSError):  # Only root can give a file away.
            os.chown(scratch, old.st_uid, old.st_gid)
    return not _has_owner_of(old, scratch) and os.access(path, os.W_OK)


def _has_owner_of(old: os.stat_result, path: str) -> bool:
    facts = os.stat(path)
    return (facts.st_uid, facts.st_gid) == (old.st_uid, old.st_gid)


def _copy_permissions(path: str, old: os.stat_result, scratch: str) -> None:
    """Give the scratch file the old file's mode and access lists."""
    if hasattr(os, "listxattr"):
        with suppress(OSError):  # Access lists are among these.
            for name in os.listxattr(path):
                if not name.startswith("security."):
                    os.setxattr(scratch, name, os.getxattr(path, name))
    mode = stat.S_IMODE(old.st_mode)
    if not _has_owner_of(old, scratch):
        mode &= ~_SPECIAL_BITS  # They would now lend our rights, and not the old owner's.
    os.chmod(scratch, mode)


def _copy_into(path: str, finished: BinaryIO) -> None:
    """Overwrite a file in place.

    The part past the old end goes first. If the disk fills, that can be taken off again.
    """
    size = finished.seek(0, os.SEEK_END)
    with open(os.open(path, os.O_WRONLY | getattr(os, "O_BINARY", 0)), "wb", buffering=0) as file:
        old_size = file.seek(0, os.SEEK_END)
        try:
            _copy_range(finished, file, old_size, size)
        except BaseException:
            file.truncate(old_size)
            raise
        try:
            _overwrite(finished, file, old_size, size)
        except KeyboardInterrupt:
            _overwrite(finished, file, old_size, size)  # There is no way back from here.
            raise


def _overwrite(finished: BinaryIO, file: BinaryIO, old_size: int, size: int) -> None:
    _copy_range(finished, file, 0, min(size, old_size))
    file.truncate(size)
    sync(file.fileno())


def _copy_range(source: BinaryIO, sink: BinaryIO, start: int, stop: int) -> None:
    sink.seek(start)
    copy_span(source, start, stop - start, sink)
