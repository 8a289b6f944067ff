"""Which pool a command means, when it is not told: as in agentchute, the first of these.

1. the variable AGENTCHUTE_CONTROL_REPO, which `serve` sets
2. a *pointer* file, here or above, by which a project names a pool that is somewhere else
3. a pool's own folder, here or above

A linked git worktree that has neither of its own uses what the main worktree does.

The variable is the user's word. A pointer is the project's, which may be a stranger's.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from tailseal._support.files import StrPath, require_own
from tailseal._support.folders import POOL_MARKER, POOL_POINTER
from tailseal._support.reading import read_regular
from tailseal._support.repository import main_counterpart, shared_root, top_of, upwards
from tailseal._support.text import decode_saved, escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._stores.files.tree import is_pool

ADDRESS_VARIABLE = "AGENTCHUTE_CONTROL_REPO"
NO_SSH = "agentchute's ssh:// is not supported; across machines, use nats://HOST:PORT/NAME"
_LIKE_A_URL = (
    r"^\s*[A-Za-z][\w+.-]+:/",  # It starts with a scheme,
    r"(?i)\b(?:nats|tls):/",  # or has one of ours, as in quotes,
    r"@[\w.\[\]:-]+:[0-9]+(?![\w.:-])",  # or has LOGIN@HOST:PORT,
    r"^(?:\w*//)?[^/]*:.*@[^/]+/",  # or is USER:PASSWORD@HOST/NAME,
    r"^[^/]+:[0-9]{4,5}/[^/]+$",  # or HOST:PORT/NAME.
)
_LARGEST_POINTER = 1 << 16


class ProjectAddress(os.PathLike[str]):
    """A pool's address that comes from a project's files, and not from the user.

    Its server is sent a credential only if the user has named that server before.
    """

    def __init__(self, address: StrPath | None) -> None:
        """Wrap an address. None stands for the pool that is found at first use."""
        self._address = address

    def __fspath__(self) -> str:
        return os.fspath(self._address or find_address())

    @property
    def is_given(self) -> bool:
        return bool(self._address)


def is_given(address: StrPath | None) -> bool:
    """Whether the caller gave an address, and did not leave the pool to be found."""
    return address.is_given if isinstance(address, ProjectAddress) else bool(address)


def is_url(address: str) -> bool:
    """Whether an address is meant as a server's.

    Even one that is mistyped counts, since as a path it would be printed, password and all.
    """
    looks_like_one = ":" in address and any(re.search(sign, address) for sign in _LIKE_A_URL)
    return looks_like_one and not os.path.isdir(address)


def whole_address(given: str) -> str:
    """Return a pool's address in a form that means the same from any folder."""
    return given if is_url(given) else os.path.abspath(given)


def find_address() -> StrPath:
    """Return the address of the pool that this folder uses. Raise if there is none."""
    if address := address_from(os.curdir):
        return address
    raise TailsealError(
        "there is no pool here or above; give --pool DIR, or run `tailseal mail init`"
    )


def address_from(folder: str) -> StrPath | None:
    """Return the address of the pool that commands in `folder` use, if there is one."""
    return os.environ.get(ADDRESS_VARIABLE) or address_in_files(folder)


def address_in_files(folder: str, *, own_only: bool = False) -> StrPath | None:
    """As `address_from`, without the variable. With `own_only`, a linked worktree does not ask the main one."""
    folder = os.path.realpath(folder)
    pointer, pool = _pointer_above(folder), _nearest_folder_with(POOL_MARKER, folder)
    if (main := _nearest_shared(folder)) != folder:
        inside = f"{top_of(folder)}{os.sep}"
        if pointer and pointer.startswith(inside) and not _is_checked_out_twice(pointer):
            return _read_pointer(pointer)
        if pool and f"{pool}{os.sep}".startswith(inside) and is_pool(pool):
            return pool
        if own_only or (address := address_in_files(main)):
            return None if own_only else address
    return _read_pointer(pointer) if pointer else pool


def _nearest_shared(folder: str) -> str:
    """Return the folder from which the main worktree looks for a folder's pool."""
    top, main = top_of(folder), main_counterpart(folder)
    for project in (one for one in upwards(folder) if top and len(one) > len(top)):
        root = shared_root(project)
        if root != main_counterpart(project) and os.path.isdir(f"{root}/.tailseal"):
            return root
    return main


def _is_checked_out_twice(pointer: str) -> bool:
    """Whether the main worktree has the same pointer. A path in it is then meant from there."""
    with suppress(OSError, ValueError):
        theirs = os.path.join(main_counterpart(os.path.dirname(pointer)), POOL_POINTER)
        return read_regular(pointer, _LARGEST_POINTER) == read_regular(theirs, _LARGEST_POINTER)
    return False


def address_for_new_pool(given: StrPath | None) -> StrPath:
    """Return where `init` makes a pool. It never makes one that a pointer would hide."""
    if not given:
        return _stated_address(os.curdir) or os.getcwd()
    folder = os.fspath(given)
    if is_url(folder) or os.path.exists(os.path.join(folder, POOL_MARKER)):
        return given
    if pointer := _pointer_above(folder):
        target = os.fspath(_read_pointer(pointer))
        if os.path.realpath(target) != os.path.realpath(folder):
            raise TailsealError(
                f"no command in {escape(os.path.abspath(folder))} would use a pool there, since "
                f"{escape(pointer)} names another; change or remove that file first"
            )
    return given


def _stated_address(folder: str) -> StrPath | None:
    """Return the address that the environment or a pointer file gives, if either does."""
    if address := os.environ.get(ADDRESS_VARIABLE):
        return address
    pointer = _pointer_above(folder)
    return _read_pointer(pointer) if pointer else None


def _pointer_above(folder: str) -> str | None:
    """Return the path of the nearest pointer file, here or above."""
    project = _nearest_folder_with(POOL_POINTER, folder)
    return project and os.path.join(project, POOL_POINTER)


def folder_that_names_the_pool() -> str:
    """Return the nearest folder, here or above, that is a pool or points to one, or else this one."""
    found = filter(None, map(_nearest_folder_with, (POOL_POINTER, POOL_MARKER)))
    return max(found, key=len, default=os.curdir)


def _nearest_folder_with(name: str, start: str = os.curdir) -> str | None:
    """Return the nearest folder, from `start` upwards, that has an entry of this name."""
    folder = os.path.abspath(start)
    while not os.path.exists(os.path.join(folder, name)):
        if os.path.dirname(folder) == folder:
            return None
        folder = os.path.dirname(folder)
    return folder


def _read_pointer(path: str) -> ProjectAddress:
    """Return the address in a pointer file."""
    require_own(path)
    try:
        data = read_regular(path, _LARGEST_POINTER)
    except ValueError as cause:
        raise TailsealError(f"{escape(path)} is no pointer to a pool: {cause}") from None
    text = decode_saved(data, escape(path))
    lines = (line.strip() for line in text.splitlines())
    targets = [line for line in lines if line and not line.startswith("#")]
    if len(targets) != 1:
        raise TailsealError(f"{escape(path)} has to hold one line: the path or address of a pool")
    if targets[0].startswith("ssh://"):
        raise TailsealError(f"{escape(path)} has to name a local pool, or one on NATS: {NO_SSH}")
    is_server = is_url(targets[0])
    return ProjectAddress(
        targets[0] if is_server else os.path.join(os.path.dirname(path), targets[0])
    )
