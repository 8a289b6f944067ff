"""`Pool`: the user's handle on a store."""

from __future__ import annotations

from tailseal._support.files import StrPath
from tailseal._support.notices import Notices
from tailseal.mailbox import _setup
from tailseal.mailbox._context import Context
from tailseal.mailbox._stores import create_store, open_store


class Pool:
    """The pool at `root`, or else the one that the environment or the folders above name."""

    def __init__(self, root: StrPath | None = None) -> None:
        self._store = open_store(root)
        self.root = self._store.address

    @classmethod
    def create(cls, root: StrPath, *, stale_after: str | None = None) -> Pool:
        """Make a pool, or complete one. Nothing that is there is lost."""
        if stale_after is not None:
            _setup.require_duration(stale_after)
        store = create_store(root)
        if stale_after is not None:
            _setup.set_stale_after(Context(store, store.now, None, Notices()), stale_after)
        return cls(root)
