"""Which pool a project's agents share, and the pool that `setup` makes if there is none."""

from __future__ import annotations

from pathlib import Path

from tailseal._support.files import StrPath
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool
from tailseal.mailbox._stores import remove_unused_store
from tailseal.mailbox._stores.address import address_from
from tailseal.setup._plan import identities

# An empty file. A pool that the user made is never removed, since other projects may count on it.
_MADE_BY_SETUP = ".tailseal/pool-made-by-setup"


def choose(project: Path, given: StrPath | None) -> tuple[str, bool]:
    """Return the pool's address, and whether it is yet to be made."""
    address = given or _pool_given_earlier(project) or address_from(str(project)) or project
    try:
        return Pool(address).root, False
    except TailsealError:
        if given or Path(address) != project:
            raise
    return str(project), True  # Or completed: a clone has the pool's marker, but not its mail.


def _pool_given_earlier(project: Path) -> str | None:
    """One that was in the project or above it has moved with it, and is looked for anew."""
    for other in identities(project):
        if not Path(other.project).is_relative_to(other.pool):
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
