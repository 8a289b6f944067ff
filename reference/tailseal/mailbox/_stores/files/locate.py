"""Finding a pool's folder, and making one."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.files import StrPath, write_atomic
from tailseal._support.text import decode_saved, escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._stores.files.tree import Tree

ROOT_VARIABLE, LOOP_VARIABLE = "AGENTCHUTE_CONTROL_REPO", "AGENTCHUTE_LOOP_DIR"
_MARKER = "AGENTCHUTE.md"
_POINTER = ".agentchute-control-repo"  # A project that holds this uses a pool somewhere else.
_LOOP = os.path.join(".agentchute", "loop")
_LARGEST_POINTER = 1 << 16


def find_pool(given: StrPath | None) -> tuple[str, str]:
    """Return the pool's root, and the folder below it that holds all else."""
    if given:
        root, loop = os.path.abspath(given), _LOOP
    else:
        root = os.path.abspath(os.environ.get(ROOT_VARIABLE) or _search_upward())
        loop = os.environ.get(LOOP_VARIABLE) or _LOOP
    has_marker = os.path.isfile(os.path.join(root, _MARKER))
    if not (has_marker and os.path.isdir(os.path.join(root, loop))):
        raise TailsealError(
            f"{escape(root)} is not a pool: it needs {_MARKER} and {escape(loop)}. "
            "Run `tailseal mail init` there"
        )
    return root, os.path.join(root, loop)


def create_pool(root: StrPath) -> None:
    os.makedirs(os.path.join(root, _LOOP), 0o700, exist_ok=True)
    starting_files = {
        _MARKER: f"# {_MARKER}\n\nThis folder is a mail pool. See `tailseal mail --help`.\n",
        os.path.join(".agentchute", ".gitignore"): "/loop/\n",
    }
    for name, text in starting_files.items():
        with suppress(FileExistsError):
            write_atomic(os.path.join(root, name), text.encode(), replace=False)
    _, loop = find_pool(root)
    for name in ("agents", "inbox", "archive", "malformed"):
        Tree(loop).folder(name, create=True)


def _search_upward() -> str:
    """As in agentchute, a pointer anywhere above wins over a nearer pool."""
    places = [os.getcwd()]
    while os.path.dirname(places[-1]) != places[-1]:
        places.append(os.path.dirname(places[-1]))
    for place in places:
        if os.path.exists(pointer := os.path.join(place, _POINTER)):
            return os.path.join(place, _read_pointer(pointer))
    for place in places:
        if os.path.exists(os.path.join(place, _MARKER)):
            return place
    raise TailsealError(
        "there is no pool here or above; give --pool DIR, or run `tailseal mail init`"
    )


def _read_pointer(path: str) -> str:
    with open(path, "rb") as file:
        text = decode_saved(file.read(_LARGEST_POINTER), escape(path))
    lines = (line.strip() for line in text.splitlines())
    targets = [line for line in lines if line and not line.startswith("#")]
    if len(targets) != 1 or targets[0].startswith("ssh://"):
        raise TailsealError(f"{escape(path)} has to hold one line: the path of a local pool")
    return targets[0]
