"""`Pool`: the user's handle on a store."""

from __future__ import annotations

from tailseal._support.errors import Notices
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal.mailbox import _presence
from tailseal.mailbox._context import Context
from tailseal.mailbox._stores import create_store, open_store, pinning_accounts
from tailseal.mailbox._stores.address import address_for_new_pool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Pool:
    """The pool at `root`, or else the one that the environment or the folders above name.

    `root` is a folder, or an address such as `nats://HOST:PORT/NAME`. The attribute of that name
    never holds a credential.
    """

    def __init__(self, root: StrPath | None = None) -> None:
        self._store = open_store(root)
        self._store.require_pool()
        self.root = self._store.address

    @classmethod
    def create(
        cls,
        root: StrPath | None = None,
        *,
        stale_after: str | None = None,
        register: Iterable[str] = (),
    ) -> Pool:
        """Make a pool, or complete one, and register these agents. Nothing that is there is lost.

        By default, it is the pool that the environment or a pointer names, or else this folder.
        """
        from tailseal.mailbox._service import Mailbox

        agents = [valid_id(agent) for agent in register]
        if stale_after is not None:
            _presence.require_duration(stale_after)
        root = address_for_new_pool(root)
        store = create_store(root)
        if stale_after is not None:
            _presence.change_setup(
                Context(store, store.now, None, Notices()), stale_after=stale_after
            )
        pool = cls(root)
        for agent in agents:
            Mailbox.from_environment(pool, agent).register()
        return pool


def nats_accounts(address: str | None, agents: Iterable[str]) -> str:
    """Return the accounts for a NATS server's configuration that pin one user to each of these ids."""
    return pinning_accounts(address, dict.fromkeys(map(valid_id, agents)))
