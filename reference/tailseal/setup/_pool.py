"""Which pool a project's agents share, and the pool that `setup` makes if there is none."""

from __future__ import annotations

from contextlib import suppress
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
    if given:
        return Pool(given).root, False
    # A pool that was in the project has moved with it. One that was elsewhere stays the pool.
    earlier = [other.pool for other in identities(project) if other.pool != other.project]
    for address in earlier:
        with suppress(TailsealError):
            return Pool(address).root, False
    found = address_from(str(project)) or next(iter(earlier), None)
    if found and Path(found) != project:
        return Pool(found).root, False
    try:
        return Pool(project).root, False
    except TailsealError:
        return str(project), True  # Or completed: a clone has the pool's marker, but not its mail.


def make(project: Path) -> None:
    if address_from(str(project)) is None:
        (project / _MADE_BY_SETUP).touch()
    Pool.create(project)


def remove_if_made_and_unused(project: Path) -> None:
    if (project / _MADE_BY_SETUP).exists():
        remove_unused_store(project)
        (project / _MADE_BY_SETUP).unlink()
