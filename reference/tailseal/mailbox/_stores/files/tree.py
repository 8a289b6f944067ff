"""Reaching the files below a pool's `loop/` without following a link, which could lead out of it."""

from __future__ import annotations

import errno
import os
import stat
from contextlib import suppress

from tailseal._support.clock import SECOND, format_time
from tailseal._support.files import locked, require_own, sync_folder, write_atomic
from tailseal._support.folders import POOL_MARKER
from tailseal._support.ids import is_id
from tailseal._support.reading import read_regular
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._stores.protocol import Revision

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager

_AGENT_LOCK_SECONDS = 5
_LONGEST_FILE_NAME = 255


class Tree:
    """Finds the paths in a pool's folder, and takes its locks."""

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
        """Lock one agent's records.

        Never take a second one meanwhile: two agents could each wait for the other's.
        """
        return locked(self.file("state", agent, ".lock", create_folders=True), wait)


def read_file(path: str, limit: int) -> bytes:
    return read_regular(path, limit, follow_link=False)


def revision_of(path: str) -> Revision | None:
    """Return a file's revision, or None if it does not exist."""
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


# A pool's *root*: the folder that a user names. All else is in `loop/`, a folder below it.

LOOP_VARIABLE = "AGENTCHUTE_LOOP_DIR"
_LOOP = os.path.join(".agentchute", "loop")
_STARTING_FILES = {
    POOL_MARKER: f"# {POOL_MARKER}\n\nThis folder is a mail pool. See `tailseal mail --help`.\n",
    os.path.join(".agentchute", ".gitignore"): "/loop/\n",
}
_STARTING_FOLDERS = ("agents", "inbox", "archive", "malformed")


def find_loop(root: str, *, ask_environment: bool) -> str:
    """Return the folder that holds a pool's data, which agentchute calls its loop."""
    loop = (ask_environment and os.environ.get(LOOP_VARIABLE)) or _LOOP
    require_own_pool(root, loop)
    if not is_pool(root, loop):
        raise TailsealError(
            f"{escape(root)} is not a pool: it needs {POOL_MARKER} and {escape(loop)}. "
            "Run `tailseal mail init` there"
        )
    return os.path.join(root, loop)


def is_pool(root: str, loop: str = _LOOP) -> bool:
    """Whether a folder is a whole pool. A clone or a worktree can have the marker alone."""
    return os.path.isfile(os.path.join(root, POOL_MARKER)) and os.path.isdir(
        os.path.join(root, loop)
    )


def require_own_pool(root: str, loop: str = _LOOP) -> None:
    """Raise if another user owns the pool at `root`."""
    require_own(*(os.path.join(root, name) for name in (POOL_MARKER, os.path.dirname(_LOOP), loop)))


def create_pool(root: str) -> None:
    """Make a pool's folders and starting files, keeping any that exist."""
    require_own_pool(root)
    os.makedirs(os.path.join(root, _LOOP), 0o700, exist_ok=True)
    for name, text in _STARTING_FILES.items():
        with suppress(FileExistsError):
            write_atomic(os.path.join(root, name), text.encode(), replace=False)
    tree = Tree(find_loop(root, ask_environment=False))
    for name in _STARTING_FOLDERS:
        tree.folder(name, create=True)


def remove_unused_pool(root: str) -> bool:
    """Remove a pool that holds no file but those that it started with. Return whether it has gone."""
    loop = os.path.join(root, _LOOP)
    if not os.path.isdir(loop) or any(files for _, _, files in os.walk(loop)):
        return not os.path.isdir(loop)
    with suppress(OSError):  # An agent that has just come keeps the rest.
        for folder, _, _ in os.walk(loop, topdown=False):
            os.rmdir(folder)
        for name, text in _STARTING_FILES.items():
            with open(os.path.join(root, name), "rb") as file:
                if file.read(len(text) + 1) == text.encode():
                    os.unlink(file.name)
        os.rmdir(os.path.dirname(loop))
    return not os.path.isdir(loop)
