"""Which pool a project's agents share, and the pool that `setup` makes if there is none."""

from __future__ import annotations

import os
from pathlib import Path

from tailseal._support.files import StrPath
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool
from tailseal.mailbox._stores import remove_unused_store
from tailseal.mailbox._stores.address import address_from
from tailseal.setup._plan import identities

# An empty file. A pool that the user made is never removed, since other projects may count on it.
_MADE_BY_SETUP = ".tailseal/pool-made-by-setup"


def choose(project: Path, vendor: str, given: StrPath | None) -> tuple[str, bool]:
    """Return the pool's address, and whether it is yet to be made."""
    address = given or _pool_in_use(project, vendor) or address_from(str(project)) or project
    try:
        return Pool(address).root, False
    except TailsealError as error:
        if given or Path(address) != project:
            raise TailsealError(f"{error}, or name another with --pool") from None
    return str(project), True  # Or completed: a clone has the pool's marker, but not its mail.


def _pool_in_use(project: Path, vendor: str) -> str | None:
    """Return this vendor's pool, or else another's here, unless that may have moved with the project."""
    for other in sorted(identities(project), key=lambda other: other.vendor != vendor):
        if other.project == str(project):
            return other.pool
        if os.path.exists(other.pool) and not Path(other.project).is_relative_to(other.pool):
            return other.pool
    return None


def make(project: Path) -> None:
    if address_from(str(project)) is None:
        (project / _MADE_BY_SETUP).touch()
    Pool.create(project)


def remove_if_made_and_unused(project: Path) -> None:
    if (project / _MADE_BY_SETUP).exists():
        remove_unused_store(project)
        (project / _MADE_BY_SETUP).unlink()
