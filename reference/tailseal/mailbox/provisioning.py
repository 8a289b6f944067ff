"""What `tailseal setup` needs of the mailbox: finding, checking, leaving and removing a project's pool."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress

from tailseal._support.errors import Notices
from tailseal._support.files import StrPath
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._obligations import move_ledger
from tailseal.mailbox._sessions.record import base_of, stored_record
from tailseal.mailbox._sessions.watching import waiting_for
from tailseal.mailbox._stores import (
    LOOP_VARIABLE,
    credential_variables,
    is_pool,
    open_store,
    remove_unused_pool,
    require_own_pool,
)
from tailseal.mailbox._stores.address import (
    ADDRESS_VARIABLE,
    ProjectAddress,
    address_from,
    address_in_files,
    is_url,
)
from tailseal.mailbox._stores.protocol import Key, Kind
from tailseal.sessions.register import AGENT_VARIABLE, TOKEN_VARIABLE

__all__ = [
    "VARIABLES_OF_SERVE",
    "address_from",
    "address_in_files",
    "describe_pool",
    "ids_with_mail",
    "is_same_pool",
    "is_url",
    "known_as",
    "move_mail",
    "remove_unused_pool",
    "require_own_pool",
    "secret_variables",
]

VARIABLES_OF_SERVE = (AGENT_VARIABLE, ADDRESS_VARIABLE, LOOP_VARIABLE)


def describe_pool(given: StrPath, *, remember: bool) -> tuple[str, str | None]:
    """Return a pool's full address, and what its user has to do before hooks can reach it.

    Raise if there is no such pool. With `remember`, its server counts as named by this user.
    """
    store = open_store(given, remember=remember)
    store.require_pool()
    if remember:
        store.remember_server()
    return store.address, store.advice_for_hooks()


def known_as(address: str) -> str:
    """Return an address in full, and without any credential. No server is asked."""
    if not is_url(address):
        return os.path.abspath(address)
    return open_store(ProjectAddress(address), remember=False).address


def is_same_pool(one: StrPath, other: str) -> bool:
    """Whether two addresses mean one pool."""
    if not is_url(os.fspath(one)):
        return os.path.realpath(one) == os.path.realpath(other)
    with suppress(TailsealError):
        return known_as(os.fspath(one)) == other
    return False


def secret_variables(address: str | None = None) -> list[str]:
    """Return the variables with secrets that an MCP server needs for a pool, by default for any."""
    return [TOKEN_VARIABLE, *credential_variables(address)]


def ids_with_mail(pool: str, *, base: str | None = None) -> list[str]:
    """Return the ids for which mail waits in a pool, or only those of one agent's sessions."""
    if not (is_url(pool) or is_pool(pool)):
        return []
    context = _context_of(pool)
    ids = (one for one in context.store.agents_with_inbox() if waiting_for(context, one))
    return [one for one in ids if base in (None, base_of(context, one))]


def move_mail(old: str, new: str, bases: Collection[str]) -> None:
    """Move these agents' waiting mail and owed replies to another pool, and unregister them in the old one.

    A message leaves the old pool only once the new one has it. Whoever checks there is told where it went.
    """
    if not (is_url(old) or is_pool(old)):
        return
    source, target = _context_of(old), _context_of(new)
    for agent in source.store.agents_with_inbox():
        if (base := base_of(source, agent)) in bases:
            source.remove(Key(Kind.ROW, agent))
            _move_inbox(source, target, agent)
            move_ledger(source, target, agent)
            record = {"v": 1, "base": base}
            source.write_json(Key(Kind.SESSION, agent), record | {"moved_to": new})
            if not stored_record(target, agent).get("state"):
                target.write_json(Key(Kind.SESSION, agent), record)


def _context_of(pool: str) -> Context:
    store = open_store(ProjectAddress(pool), remember=False)
    return Context(store, store.now, None, Notices())


def _move_inbox(source: Context, target: Context, agent: str) -> None:
    old, new = source.store.inbox(agent), target.store.inbox(agent)
    with old.reader_turn():
        listing = old.queue(source.now())
        claimed, unread = list(listing.claimed), list(listing.unread)
        new.create(target.now())
        old.claim(unread)
        for name in (*claimed, *unread):
            try:
                message = old.read(name, claimed=True)
            except ValueError as cause:
                raise TailsealError(f"{name.file} is no mail: {cause}") from None
            if message is not None:
                new.deliver(name, message, target.now(), lambda: None)
        old.archive([*claimed, *unread], source.now())
