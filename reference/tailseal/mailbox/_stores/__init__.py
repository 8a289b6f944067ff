"""Where a pool's mail and state are kept. `protocol.py` says what a store has to do.

The store on NATS is imported only for an address that needs it, since that takes long.
"""

from __future__ import annotations

import os

from tailseal._support.errors import UsageError, require_posix
from tailseal._support.files import StrPath
from tailseal.mailbox._stores.address import ProjectAddress, find_address, is_given, is_url
from tailseal.mailbox._stores.files.store import FileStore
from tailseal.mailbox._stores.files.tree import LOOP_VARIABLE as LOOP_VARIABLE
from tailseal.mailbox._stores.files.tree import create_pool, find_loop
from tailseal.mailbox._stores.files.tree import is_pool as is_pool
from tailseal.mailbox._stores.files.tree import remove_unused_pool as remove_unused_pool
from tailseal.mailbox._stores.files.tree import require_own_pool as require_own_pool
from tailseal.mailbox._stores.protocol import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from tailseal.mailbox._stores.nats.store import NatsStore


def open_store(given: StrPath | None, *, remember: bool = True) -> Store:
    """Return the store for a pool's address. It needs no server until it is used.

    With `remember`, a server that the user names and logs in to counts as named from then on.
    """
    require_posix("the mailbox")
    place = given or find_address()
    address = os.fspath(place)
    if is_url(address):
        store = _nats_store(place)
        if remember and store.has_credential:
            store.remember_server()
        return store
    root = os.path.abspath(address)
    return FileStore(root, find_loop(root, ask_environment=not is_given(given)))


def create_store(given: StrPath) -> Store:
    """Make a pool, or complete one. Nothing that is there is lost."""
    require_posix("the mailbox")
    address = os.fspath(given)
    if is_url(address):
        store = _nats_store(given)
        store.create()
        store.remember_server()
        return store
    create_pool(address)
    return open_store(address)


def credential_variables(address: str | None) -> Sequence[str]:
    """Return the variables from which a process takes its credentials for this pool, or for any."""
    from tailseal.mailbox._stores.nats.address import VARIABLES

    return VARIABLES if address is None or is_url(address) else ()


def pinning_accounts(given: str | None, agents: Iterable[str]) -> str:
    """Return a NATS server's accounts that let each user act only as one agent."""
    from tailseal.mailbox._stores.nats.accounts import accounts
    from tailseal.mailbox._stores.nats.address import parse_address

    address = given or os.fspath(find_address())
    if not is_url(address):
        raise UsageError("only a pool on NATS has accounts; give --pool nats://HOST:PORT/NAME")
    return accounts(parse_address(address).pool, agents)


def _nats_store(address: StrPath) -> NatsStore:
    """Open a pool on NATS. Its code is imported only now."""
    from tailseal.mailbox._stores.nats.address import parse_address
    from tailseal.mailbox._stores.nats.store import NatsStore

    is_named = not isinstance(address, ProjectAddress)
    return NatsStore(parse_address(os.fspath(address), is_named=is_named))
