"""Times that a wrong clock has written.

A clock that was ahead leaves times in the future: on a row, a lease, and the stamp of every later
message from that sender, since stamps only rise. Taken at their word, they would make an agent
that has gone look present, and old mail look fresh, until the real time catches up.
"""

from __future__ import annotations

from tailseal._support.clock import SECOND
from tailseal.mailbox._names import Name
from tailseal.mailbox._stores.protocol import Inbox

_CLOCK_SLACK = 2 * SECOND  # Clocks that are right can differ by this much.


def is_future(moment: int, now: int) -> bool:
    return moment > now + _CLOCK_SLACK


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
