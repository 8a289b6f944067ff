"""Reaching the files below a pool's `loop/` without following a link, which could lead out of it."""

from __future__ import annotations

import errno
import os
import stat
from contextlib import suppress

from tailseal._support.clock import SECOND, format_time
from tailseal._support.files import locked, sync_folder
from tailseal._support.ids import is_id
from tailseal._support.reading import read_regular
from tailseal.mailbox._stores.protocol import Revision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

_AGENT_LOCK_SECONDS = 5
_LONGEST_FILE_NAME = 255


class Tree:
    def __init__(self, loop: str) -> None:
        self.loop = loop

    def folder(self, *names: str, create: bool = False) -> str:
        """Return a folder's path, refusing a link or a file on the way to it."""
        path = self.loop
        for name in names:
            parent, path = path, os.path.join(path, name)
            try:
                mode = os.lstat(path).st_mode
            except FileNotFoundError:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(path, 0o700)
                    sync_folder(parent)
                continue
            if not stat.S_ISDIR(mode):
                raise NotADirectoryError(
                    errno.ENOTDIR, "is a link or a file, and not a folder", path
                )
        return path

    def file(self, *names: str, create_folders: bool = False) -> str:
        return os.path.join(self.folder(*names[:-1], create=create_folders), names[-1])

    def entries(self, *names: str) -> list[str]:
        """List a folder that is made on demand, and so is empty if it is absent."""
        try:
            return os.listdir(self.folder(*names))
        except FileNotFoundError:
            return []

    def ids_in(self, folder: str, suffix: str = "") -> list[str]:
        entries = (entry for entry in self.entries(folder) if entry.endswith(suffix))
        return sorted(filter(is_id, (entry.removesuffix(suffix) for entry in entries)))

    def agent_lock(
        self, agent: str, wait: float = _AGENT_LOCK_SECONDS
    ) -> AbstractContextManager[None]:
        """Never take a second one meanwhile: two agents could each wait for the other's."""
        return locked(self.file("state", agent, ".lock", create_folders=True), wait)


def read_file(path: str, limit: int) -> bytes:
    return read_regular(path, limit, follow_link=False)


def revision_of(path: str) -> Revision | None:
    try:
        facts = os.lstat(path)
    except FileNotFoundError:
        return None
    tag = facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    return Revision(tag, facts.st_mtime_ns // 1000, facts.st_size)


def move_aside(source: str, target_folder: str, agent: str, moment: int) -> str:
    """Move a file into archive/ or malformed/, under a name that is free. The caller syncs."""
    while True:
        name = f"{time_in_name(moment)}_to-{agent}_{os.path.basename(source)}"
        target = os.path.join(target_folder, os.fsdecode(os.fsencode(name)[:_LONGEST_FILE_NAME]))
        if not os.path.lexists(target):
            os.rename(source, target)
            return target
        moment += SECOND


def time_in_name(moment: int) -> str:
    return format_time(moment).replace(":", "-")
