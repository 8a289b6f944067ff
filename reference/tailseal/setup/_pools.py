"""Which pool a project's agents share, how its commands find that, and the pool that `setup` makes."""

from __future__ import annotations

import os
import shlex
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tailseal._support.errors import describe_error
from tailseal._support.files import StrPath
from tailseal._support.folders import POOL_POINTER
from tailseal._support.repository import counterparts, main_counterpart, shared_root
from tailseal._support.text import escape
from tailseal.agents.git_privacy import POINTER_HEADING
from tailseal.agents.settings_file import ProjectSettings
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool, ProjectAddress
from tailseal.mailbox.provisioning import (
    address_from,
    address_in_files,
    describe_pool,
    ids_with_mail,
    is_same_pool,
    is_url,
    move_mail,
    remove_unused_pool,
    require_own_pool,
)
from tailseal.setup._plan import identities

# An empty file. A pool that the user made is never removed, since other projects may count on it.
_MADE_BY_SETUP = ".tailseal/pool-made-by-setup"


class Choice(NamedTuple):
    """The pool that the agents will use."""

    address: str
    advice: str | None  # What the user has to do before hooks can reach it.
    is_new: bool
    passed_over: Collection[str]  # The pools in linked worktrees.


def choose_pool(project: Path, vendor: str, given: StrPath | None, *, dry_run: bool) -> Choice:
    """Choose the pool: the one given, another agent's, one here or above, or else a new one."""
    main = shared_root(str(project))
    folders = dict.fromkeys([main, *counterparts(str(project))])
    found = [*(_pool_in_use(Path(one), vendor) for one in folders), address_from(str(project))]
    # A pool in a linked worktree would be deleted with that worktree.
    linked = folders.keys() - {
        main,
        os.fspath(address_in_files(main) or ""),
    }  # Unless it was chosen.
    address = given or next((one for one in found if one and os.fspath(one) not in linked), main)
    passed_over = {os.fspath(one) for one in found if one} & linked
    try:
        return Choice(*describe_pool(address, remember=not dry_run), False, passed_over)
    except TailsealError as error:
        if given or os.fspath(address) not in folders:
            raise TailsealError(f"{error}, or name another with --pool") from None
    require_own_pool(main)
    # Or completed: a clone has the pool's marker, but not its mail.
    return Choice(main, None, True, passed_over)


def _pool_in_use(project: Path, vendor: str) -> ProjectAddress | None:
    """Return this vendor's pool, or else another's here, unless that may have moved with the project."""
    for other in sorted(identities(project), key=lambda other: other.vendor != vendor):
        is_unmoved = other.project == str(project) == main_counterpart(str(project))
        if is_unmoved or is_url(other.pool):
            return ProjectAddress(other.pool)
        if os.path.exists(other.pool) and not Path(other.project).is_relative_to(other.pool):
            return ProjectAddress(other.pool)
    return None


def make_pool(folder: Path) -> None:
    """Create a pool in the project, and note that `setup` made it."""
    if address_from(str(folder)) is None:
        (folder / _MADE_BY_SETUP).touch()
    Pool.create(folder)


def note_use(project: Path, pool: str) -> None:
    """Keep a pool that another project's `setup` made from ever being removed, now that this one uses it."""
    if not is_same_pool(shared_root(str(project)), pool):
        with suppress(OSError):
            (Path(pool) / _MADE_BY_SETUP).unlink()


def point_to(files: ProjectSettings, choice: Choice) -> None:
    """Give each worktree in which commands would find another pool, or none, a pointer. Nothing is saved."""
    main = shared_root(str(files.project))
    for one in files.worktrees():
        folder, pointer = str(one.project), one.text(POOL_POINTER)
        is_ours = pointer.text.startswith(POINTER_HEADING)
        found = address_in_files(folder, own_only=folder != main)
        is_right = is_same_pool(found, choice.address) if found else folder != main or choice.is_new
        if is_ours and folder == choice.address:
            pointer.text = ""
        elif not is_right and pointer.text and not is_ours:
            raise pointer.refusal(
                f"it names another pool than {escape(choice.address)}; change or remove it first"
            )
        elif not is_right:
            pointer.text = f"{POINTER_HEADING}{choice.address}\n"


def remove_pointers(files: ProjectSettings) -> None:
    """Take out the pointers that `setup` wrote. Nothing is saved."""
    for one in files.worktrees():
        if one.text(POOL_POINTER).text.startswith(POINTER_HEADING):
            one.text(POOL_POINTER).text = ""


def leave(old: str, new: str, bases: Collection[str]) -> list[str]:
    """Move the agents' waiting mail out of a pool that they no longer use. Return what is left to the user."""
    try:
        remove_if_unused(Path(old), keeps_note=True)
        move_mail(old, new, bases)
        others = ids_with_mail(old)
    except (TailsealError, OSError) as error:
        return [f"mail may still wait in {old}: {describe_error(error)}"]
    return [_to_read(agent, old) for agent in others]


def mail_of_former_id(agent: str, old: str, new: str) -> list[str]:
    """Return how to read the mail that waits for an id which no agent has any more."""
    with suppress(TailsealError, OSError):
        return [_to_read(one, new) for one in ids_with_mail(old, base=agent)]
    return []


def _to_read(agent: str, pool: str) -> str:
    command = shlex.join(["tailseal", "mail", "check", "--as", agent, "--pool", pool])
    return f"mail waits for {agent}, who is no agent of this project: read it with `{command}`"


def remove_if_unused(folder: Path, *, keeps_note: bool = False) -> None:
    """Remove a pool that `setup` made, if nobody has used it."""
    if (folder / _MADE_BY_SETUP).exists() and (remove_unused_pool(str(folder)) or not keeps_note):
        with suppress(FileNotFoundError):
            (folder / _MADE_BY_SETUP).unlink()
