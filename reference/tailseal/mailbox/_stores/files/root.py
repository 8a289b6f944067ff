"""A pool's *root*: the folder that a user names. All else is in `loop/`, a folder below it."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.files import require_own, write_atomic
from tailseal._support.folders import POOL_MARKER
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._stores.files.tree import Tree

LOOP_VARIABLE = "AGENTCHUTE_LOOP_DIR"
_LOOP = os.path.join(".agentchute", "loop")
_STARTING_FILES = {
    POOL_MARKER: f"# {POOL_MARKER}\n\nThis folder is a mail pool. See `tailseal mail --help`.\n",
    os.path.join(".agentchute", ".gitignore"): "/loop/\n",
}
_STARTING_FOLDERS = ("agents", "inbox", "archive", "malformed")


def find_loop(root: str, *, ask_environment: bool) -> str:
    loop = (ask_environment and os.environ.get(LOOP_VARIABLE)) or _LOOP
    require_own_pool(root, loop)
    has_marker = os.path.isfile(os.path.join(root, POOL_MARKER))
    if not (has_marker and os.path.isdir(os.path.join(root, loop))):
        raise TailsealError(
            f"{escape(root)} is not a pool: it needs {POOL_MARKER} and {escape(loop)}. "
            "Run `tailseal mail init` there"
        )
    return os.path.join(root, loop)


def require_own_pool(root: str, loop: str = _LOOP) -> None:
    """Raise if another user owns the pool at `root`."""
    require_own(*(os.path.join(root, name) for name in (POOL_MARKER, os.path.dirname(_LOOP), loop)))


def create_pool(root: str) -> None:
    require_own_pool(root)
    os.makedirs(os.path.join(root, _LOOP), 0o700, exist_ok=True)
    for name, text in _STARTING_FILES.items():
        with suppress(FileExistsError):
            write_atomic(os.path.join(root, name), text.encode(), replace=False)
    tree = Tree(find_loop(root, ask_environment=False))
    for name in _STARTING_FOLDERS:
        tree.folder(name, create=True)


def remove_unused_pool(root: str) -> None:
    loop = os.path.join(root, _LOOP)
    if not os.path.isdir(loop) or any(files for _, _, files in os.walk(loop)):
        return
    with suppress(OSError):  # An agent that has just come keeps the rest.
        for folder, _, _ in os.walk(loop, topdown=False):
            os.rmdir(folder)
        for name, text in _STARTING_FILES.items():
            with open(os.path.join(root, name), "rb") as file:
                if file.read(len(text) + 1) == text.encode():
                    os.unlink(file.name)
        os.rmdir(os.path.dirname(loop))
