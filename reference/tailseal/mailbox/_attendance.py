"""Keeping an agent reachable for as long as some process acts for it, and no longer.

An *attendant* is such a process, as an MCP server is while its client is connected. It refreshes the
agent's row at every heartbeat, and takes the row away when it leaves. An agent can have several,
so they are listed in a record, and only the last to leave does that.

Even then the row stays, to go stale as any other does, if

    the agent has asked for a reply that is not yet overdue     or the reply could not be sent
    the agent is served                                         its supervisor speaks for it
    the row describes the agent                                 another tool wrote that, and needs it
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tailseal._support.clock import SECOND, format_time, parse_time
from tailseal._support.errors import describe_error
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._leases import may_be_served, require_no_other_holder
from tailseal.mailbox._obligations import owed_to
from tailseal.mailbox._presence import read_row, refresh, remove_row, stale_after
from tailseal.mailbox._sessions.record import session_status
from tailseal.mailbox._stores.protocol import Edit, Key, Kind

_HEARTBEAT = 5 * SECOND
_BEATS_MISSED = 3  # An attendant that has missed this many was killed.


@contextmanager
def attend(
    new_context: Callable[[], Context],
    agent: str,
    vendor: str | None,
    tell: Callable[[str], object],
) -> Iterator[None]:
    """Keep an agent reachable during a `with` block.

    Trouble is told, and tried again at the next heartbeat: the pool may not even exist yet.
    """
    attendant = _Attendant(new_context, agent, vendor, tell)
    is_over = threading.Event()

    def beat_until_over(pause: float) -> None:
        while not is_over.wait(pause):
            pause = attendant.beat()

    heart = threading.Thread(target=beat_until_over, args=[attendant.beat()], daemon=True)
    heart.start()
    try:
        yield
    finally:
        is_over.set()
        heart.join()
        attendant.leave()


def is_attended_elsewhere(context: Context, agent: str) -> bool:
    """Whether some process keeps the agent reachable, and is not known to have been killed."""
    session = session_status(context, agent)
    return bool(_attendants(context, agent)) and not (session and session["state"] == "ended")


def _attendants(context: Context, agent: str) -> dict[str, str]:
    """Return when each live attendant was last seen. A list that cannot be read is empty."""
    with suppress(TailsealError, ValueError, AttributeError):
        record = context.read_json(Key(Kind.ATTENDANTS, agent)) or {}
        return {
            name: seen
            for name, seen in record.get("last_seen", {}).items()
            if abs(context.now() - parse_time(str(seen))) < _BEATS_MISSED * _HEARTBEAT
        }
    return {}


class _Attendant:
    def __init__(
        self,
        new_context: Callable[[], Context],
        agent: str,
        vendor: str | None,
        tell: Callable[[str], object],
    ) -> None:
        self._new_context = new_context
        self._agent = agent
        self._vendor = vendor
        self._tell = tell
        self._name = os.urandom(8).hex()
        self._last_trouble = ""

    def beat(self) -> float:
        """Refresh the agent's row. Return the seconds until the next heartbeat."""
        pause = _HEARTBEAT
        with self._reporting_trouble("cannot be kept reachable"):
            context, agent = self._new_context(), self._agent
            pause = max(min(pause, stale_after(context) // _BEATS_MISSED), SECOND // 10)
            # The list comes first, so that another who is just leaving keeps the row.
            self._update_list(context, is_present=True)
            refresh(context, agent, self._vendor, lambda: require_no_other_holder(context, agent))
        return pause / SECOND

    def leave(self) -> None:
        """Take this process off the list, and remove the agent's row if nothing else needs it."""
        with self._reporting_trouble("may still seem reachable"):
            context = self._new_context()
            self._update_list(context, is_present=False)
            if self._row_can_go(context):
                remove_row(context, self._agent, context.now(), lambda: self._row_can_go(context))

    @contextmanager
    def _reporting_trouble(self, consequence: str) -> Iterator[None]:
        """Turn an error into a notice, unless it is the same as the last."""
        try:
            yield
            self._last_trouble = ""
        except (TailsealError, OSError) as error:
            if (trouble := describe_error(error)) != self._last_trouble:
                self._tell(f"{self._agent} {consequence}: {trouble}")
            self._last_trouble = trouble

    def _update_list(self, context: Context, *, is_present: bool) -> None:
        """Put this process on the agent's list of attendants, or take it off."""

        def updated() -> Edit:
            listed = self._others(context)
            if is_present:
                listed[self._name] = format_time(context.now())
            return Edit(as_json({"v": 1, "last_seen": listed}) if listed else None)

        context.store.update(Key(Kind.ATTENDANTS, self._agent), updated)

    def _others(self, context: Context) -> dict[str, str]:
        """Return the other attendants that are still alive."""
        listed = _attendants(context, self._agent)
        return {name: seen for name, seen in listed.items() if name != self._name}

    def _row_can_go(self, context: Context) -> bool:
        """Whether nothing else needs the agent's row: no attendant, supervisor, awaited reply or other tool."""
        try:
            row = read_row(context, self._agent)
        except ValueError:
            return False  # No send trusts it anyway.
        if row is None or row.bio.strip() or row.working_repos:
            return False
        awaits_reply = any(not owed["expired"] for owed in owed_to(context, self._agent))
        return not (awaits_reply or self._others(context) or may_be_served(context, self._agent))
