"""Where a pool's mail and state are kept. `protocol.py` says what a store has to do."""

from __future__ import annotations

import os

from tailseal._support.files import StrPath
from tailseal.mailbox._stores.address import find_address
from tailseal.mailbox._stores.files.root import create_pool, find_loop, remove_unused_pool
from tailseal.mailbox._stores.files.store import FileStore
from tailseal.mailbox._stores.protocol import Store


def open_store(given: StrPath | None) -> Store:
    """Return the store for a pool's address. So far, every address is a folder."""
    address = given or find_address()
    root = os.path.abspath(address)
    return FileStore(root, find_loop(root, ask_environment=not given))


def create_store(address: StrPath) -> Store:
    """Make a pool, or complete one. Nothing that is there is lost."""
    create_pool(os.fspath(address))
    return open_store(address)


def remove_unused_store(address: StrPath) -> None:
    """Undo `create_store`, unless any agent has left anything there."""
    remove_unused_pool(os.fspath(address))
