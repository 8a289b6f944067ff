"""When a message was sent, for `check` and `status` alike."""

from __future__ import annotations

from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.protocol import Inbox


def sent_at(inbox: Inbox, name: Name, *, claimed: bool) -> int | None:
    """Return None if that cannot be known, because a reader has just moved the message."""
    if name.time is not None:
        return name.time
    return inbox.arrived_at(name, claimed=claimed)
