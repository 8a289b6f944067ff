"""A supervisor's heartbeat: it renews the lease, and stops the agent if that is lost, or may be.

A pool on a server holds a lease for 30 seconds after its last renewal. A renewal can hang, so a
second thread keeps the time, from when the last one that succeeded was begun:

     4 to 13 s    a cluster has elected a new leader, and the heartbeat goes on
    22 s          the agent is asked to end
    27 s          it is killed
    30 s          another supervisor can take the lease
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from tailseal._support.clock import SECOND, running_seconds
from tailseal._support.errors import Trouble, describe_error
from tailseal.envelope import TailsealError
from tailseal.mailbox import _leases
from tailseal.mailbox._context import Context
from tailseal.mailbox._errors import LeaseError
from tailseal.mailbox._presence import refresh
from tailseal.mailbox._sweeping import sweep_in_passing

BEAT_SECONDS = 2
_SWEEP_SECONDS = 600
_SECONDS_TO_STOP = 8
# After a machine has slept, the lease may still be ours, and one more renewal can show that.
_LAST_CHANCE_SECONDS = 3


def refresh_row(context: Context, agent: str, vendor: str | None) -> None:
    """Refresh the agent's row, unless our lease has been ended."""
    refresh(context, agent, vendor, require=lambda: _leases.require_not_fenced(context, agent))


class Heartbeat:
    """The threads that renew a lease. `renewed_at` is by `running_seconds`, and no later than the lease was taken."""

    def __init__(
        self, context: Context, agent: str, renewed_at: float, stop_agent: Callable[[], None]
    ) -> None:
        self._context = context
        self._agent = agent
        self._renewed_at = renewed_at
        self._stop_agent = stop_agent
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._beat_until_ended, daemon=True)
        self.loss: LeaseError | None = None

    def start(self) -> None:
        self._heart.start()
        if held_for := self._context.store.lease_is_held_for:
            limit = held_for / SECOND - _SECONDS_TO_STOP - _LAST_CHANCE_SECONDS
            threading.Thread(target=self._keep_time, args=[limit], daemon=True).start()

    def stop(self) -> None:
        self._ended.set()
        if self._heart.is_alive():
            self._heart.join()

    def is_late(self) -> bool:
        """Whether a server seems not to answer just now."""
        is_on_server = self._context.store.lease_is_held_for is not None
        return is_on_server and self._seconds_since_renewal() > 2 * BEAT_SECONDS

    def _seconds_since_renewal(self) -> float:
        return running_seconds() - self._renewed_at

    def _beat_until_ended(self) -> None:
        """Renew the lease and refresh the row every two seconds, and sweep now and then."""
        next_sweep, trouble = time.monotonic(), Trouble(self._context.notices)
        while True:
            began = running_seconds()
            try:
                _leases.renew(self._context, self._agent)
                self._renewed_at = began
                refresh_row(self._context, self._agent, None)
                if time.monotonic() >= next_sweep:
                    next_sweep = time.monotonic() + _SWEEP_SECONDS
                    sweep_in_passing(self._context)
            except LeaseError as error:
                self._lose(error)
                return
            except (TailsealError, OSError) as error:
                if not self._ended.is_set():
                    cause = describe_error(error)
                    trouble.tell(f"a heartbeat failed, and will be tried again: {cause}")
            if self._ended.wait(max(BEAT_SECONDS - (running_seconds() - began), 0)):
                return

    def _keep_time(self, limit: float) -> None:
        """Stop the agent if the lease has not been renewed for `limit` seconds."""
        # Short waits, since a wait does not count the time for which the machine sleeps.
        while not self._ended.wait(0.25):
            if self._seconds_since_renewal() > limit:
                if self._ended.wait(_LAST_CHANCE_SECONDS):
                    return
                if (seconds := self._seconds_since_renewal()) > limit:
                    self._lose(
                        LeaseError(
                            f"{self._agent} was stopped: its lease could not be renewed for "
                            f"{seconds:.0f} seconds, so another `tailseal mail serve` may take it"
                        )
                    )

    def _lose(self, error: LeaseError) -> None:
        """Record that the lease is lost, and stop the agent."""
        self.loss = self.loss or error
        self._ended.set()
        self._stop_agent()
