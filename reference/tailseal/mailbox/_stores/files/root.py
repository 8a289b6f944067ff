"""A pool's *root*: the folder that a user names. All else is in `loop/`, a folder below it."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.files import write_atomic
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._stores.files.tree import Tree

MARKER = "AGENTCHUTE.md"
LOOP_VARIABLE = "AGENTCHUTE_LOOP_DIR"
_LOOP = os.path.join(".agentchute", "loop")


def find_loop(root: str, *, ask_environment: bool) -> str:
    loop = (ask_environment and os.environ.get(LOOP_VARIABLE)) or _LOOP
    has_marker = os.path.isfile(os.path.join(root, MARKER))
    if not (has_marker and os.path.isdir(os.path.join(root, loop))):
        raise TailsealError(
            f"{escape(root)} is not a pool: it needs {MARKER} and {escape(loop)}. "
            "Run `tailseal mail init` there"
        )
    return os.path.join(root, loop)


def create_pool(root: str) -> None:
    os.makedirs(os.path.join(root, _LOOP), 0o700, exist_ok=True)
    starting_files = {
        MARKER: f"# {MARKER}\n\nThis folder is a mail pool. See `tailseal mail --help`.\n",
        os.path.join(".agentchute", ".gitignore"): "/loop/\n",
    }
    for name, text in starting_files.items():
        with suppress(FileExistsError):
            write_atomic(os.path.join(root, name), text.encode(), replace=False)
    tree = Tree(find_loop(root, ask_environment=False))
    for name in ("agents", "inbox", "archive", "malformed"):
        tree.folder(name, create=True)
