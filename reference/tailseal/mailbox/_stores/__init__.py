"""Where a pool's mail and state are kept. `protocol.py` says what a store has to do.

The store on NATS is imported only for an address that needs it, since that takes long.
"""

from __future__ import annotations

import os

from tailseal._support.errors import UsageError
from tailseal._support.files import StrPath
from tailseal.mailbox._stores.address import find_address, is_url
from tailseal.mailbox._stores.files.root import create_pool, find_loop, remove_unused_pool
from tailseal.mailbox._stores.files.store import FileStore
from tailseal.mailbox._stores.protocol import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tailseal.mailbox._stores.nats.store import NatsStore


def open_store(given: StrPath | None) -> Store:
    """Return the store for a pool's address. It needs no server until it is used."""
    address = os.fspath(given or find_address())
    if is_url(address):
        return _nats_store(address)
    root = os.path.abspath(address)
    return FileStore(root, find_loop(root, ask_environment=not given))


def create_store(given: StrPath) -> Store:
    """Make a pool, or complete one. Nothing that is there is lost."""
    address = os.fspath(given)
    if is_url(address):
        store = _nats_store(address)
        store.create()
        return store
    create_pool(address)
    return open_store(address)


def remove_unused_store(address: StrPath) -> None:
    """Undo `create_store` for a folder, unless any agent has left anything there."""
    remove_unused_pool(os.fspath(address))


def credential_variables(address: str) -> Sequence[str]:
    """Return the variables from which a process takes its credentials for this pool."""
    from tailseal.mailbox._stores.nats.address import VARIABLES

    return VARIABLES if is_url(address) else ()


def pinning_accounts(given: str | None, agents: Iterable[str]) -> str:
    from tailseal.mailbox._stores.nats.accounts import accounts
    from tailseal.mailbox._stores.nats.address import parse_address

    address = given or find_address()
    if not is_url(address):
        raise UsageError("only a pool on NATS has accounts; give --pool nats://HOST:PORT/NAME")
    return accounts(parse_address(address).pool, agents)


def _nats_store(address: str) -> NatsStore:
    from tailseal.mailbox._stores.nats.address import parse_address
    from tailseal.mailbox._stores.nats.store import NatsStore

    return NatsStore(parse_address(address))
