"""Where a pool's mail and state are kept. `protocol.py` says what a store has to do."""

from __future__ import annotations

from tailseal._support.files import StrPath
from tailseal.mailbox._stores.files.locate import create_pool, find_pool
from tailseal.mailbox._stores.files.store import FileStore
from tailseal.mailbox._stores.protocol import Store


def open_store(address: StrPath | None) -> Store:
    """Return the store of the pool at `address`, or of the one that the surroundings name."""
    return FileStore(*find_pool(address))


def create_store(address: StrPath) -> Store:
    """Make a pool, or complete one. Nothing that is there is lost."""
    create_pool(address)
    return open_store(address)
