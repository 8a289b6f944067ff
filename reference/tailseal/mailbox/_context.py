"""What every rule works with: a store, a clock and the caller's lease token."""

from __future__ import annotations

import json

from tailseal._support.clock import is_future
from tailseal._support.errors import Notices
from tailseal._support.text import to_json
from tailseal.envelope import TailsealError
from tailseal.mailbox._errors import damaged
from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.protocol import Edit, Inbox, Key, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


class Context:
    """What one operation works with. No rule reads the environment or the system's clock itself."""

    def __init__(
        self, store: Store, now: Callable[[], int], token: str | None, notices: Notices
    ) -> None:
        self.store = store
        self.now = now
        self.token = token  # None unless the caller runs under `serve`.
        self.notices = notices

    def read_json(self, key: Key) -> dict[str, Any] | None:
        """Read a record as a JSON object. Return None if it is absent or empty."""
        try:
            data = self.store.read(key)
            value = json.loads(data) if data and data.strip() else None
        except (ValueError, RecursionError) as error:
            raise self.damaged(key, error) from None
        if value is not None and not isinstance(value, dict):
            raise self.damaged(key, "it is not a JSON object")
        return value

    def write_json(self, key: Key, value: Mapping[str, object]) -> None:
        """Write a record whatever it held before."""
        self.store.update(key, lambda: Edit(as_json(value)))

    def remove(self, key: Key) -> None:
        self.store.update(key, lambda: Edit(None))

    def damaged(self, key: Key, cause: object) -> TailsealError:
        """Return the error for a record that cannot be read."""
        return damaged(self.store.describe(key), cause)


def as_json(value: Mapping[str, object]) -> bytes:
    """Encode a record."""
    return to_json(value, indent=2).encode() + b"\n"


# Times that a wrong clock has written.
#
# A clock that was ahead leaves times in the future: on a row, a lease, and the stamp of every later
# message from that sender, since stamps only rise. Taken at their word, they would make an agent
# that has gone look present, and old mail look fresh, until the real time catches up.


def sent_at(inbox: Inbox, name: Name, now: int, *, claimed: bool) -> int | None:
    """Return the time of the stamp or, if there is none to believe, the store's time for it.

    Return None if a reader has just moved the message.
    """
    revision = inbox.revision(name, claimed=claimed)
    if revision is None:
        return None
    if name.time is None or is_future(name.time, now):
        return revision.written_at
    # A stamp that was in the future on arrival is still wrong once the real time has passed it.
    if is_future(name.time, revision.written_at) and inbox.is_by_clock(revision, now):
        return revision.written_at
    return name.time
