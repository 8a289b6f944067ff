"""What `tailseal setup` needs of the mailbox: finding, checking and removing a project's pool."""

from __future__ import annotations

from tailseal._support.files import StrPath
from tailseal.mailbox._stores import (
    credential_variables,
    open_store,
    remove_unused_pool,
    require_own_pool,
)
from tailseal.mailbox._stores.address import address_from, is_url
from tailseal.mailbox._supervise import TOKEN_VARIABLE

__all__ = [
    "address_from",
    "describe_pool",
    "is_url",
    "remove_unused_pool",
    "require_own_pool",
    "variables_for_server",
]


def describe_pool(given: StrPath, *, remember: bool) -> tuple[str, str | None]:
    """Return a pool's full address, and what its user has to do before hooks can reach it.

    Raise if there is no such pool. With `remember`, its server counts as named by this user.
    """
    store = open_store(given, remember=remember)
    store.require_pool()
    if remember:
        store.remember_server()
    return store.address, store.advice_for_hooks()


def variables_for_server(address: str) -> list[str]:
    """Return the names of the variables that an MCP server needs: the lease's token, and credentials."""
    return [TOKEN_VARIABLE, *credential_variables(address)]
