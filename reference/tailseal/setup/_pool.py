"""Which pool a project's agents share, and the pool that `setup` makes if there is none."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from tailseal._support.files import StrPath
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool, ProjectAddress
from tailseal.mailbox.provisioning import (
    address_from,
    describe_pool,
    is_url,
    remove_unused_pool,
    require_own_pool,
)
from tailseal.setup._plan import identities

# An empty file. A pool that the user made is never removed, since other projects may count on it.
_MADE_BY_SETUP = ".tailseal/pool-made-by-setup"


class Choice(NamedTuple):
    address: str
    advice: str | None  # What the user has to do before hooks can reach it.
    is_new: bool


def choose(project: Path, vendor: str, given: StrPath | None, *, dry_run: bool) -> Choice:
    address = given or _pool_in_use(project, vendor) or address_from(str(project)) or project
    try:
        return Choice(*describe_pool(address, remember=not dry_run), is_new=False)
    except TailsealError as error:
        if given or Path(address) != project:
            raise TailsealError(f"{error}, or name another with --pool") from None
    require_own_pool(str(project))
    # Or completed: a clone has the pool's marker, but not its mail.
    return Choice(str(project), None, is_new=True)


def _pool_in_use(project: Path, vendor: str) -> ProjectAddress | None:
    """Return this vendor's pool, or else another's here, unless that may have moved with the project."""
    for other in sorted(identities(project), key=lambda other: other.vendor != vendor):
        if other.project == str(project) or is_url(other.pool):
            return ProjectAddress(other.pool)
        if os.path.exists(other.pool) and not Path(other.project).is_relative_to(other.pool):
            return ProjectAddress(other.pool)
    return None


def make(project: Path) -> None:
    if address_from(str(project)) is None:
        (project / _MADE_BY_SETUP).touch()
    Pool.create(project)


def remove_if_made_and_unused(project: Path) -> None:
    if (project / _MADE_BY_SETUP).exists():
        remove_unused_pool(str(project))
        (project / _MADE_BY_SETUP).unlink()
