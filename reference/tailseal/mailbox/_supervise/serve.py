"""`serve`: run an agent, keep it reachable, and tell it when mail waits.

An agent that sits idle at its prompt never looks at its inbox. So its command runs in a terminal of
ours, into which we can type a *cue*: a line that asks it to run `check`. Two threads share the work:

    the main thread   relays keys and output, and types the cue when the agent is quiet
    the heartbeat     renews the lease, refreshes the row, and notes what mail waits

They are apart so that a user's terminal which has stopped reading cannot stop the heartbeat.
"""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Sequence

from tailseal._support.errors import describe_error
from tailseal._support.processes import ending_signals, fill_closed_streams
from tailseal.agents import VENDORS, vendor_named
from tailseal.envelope import TailsealError
from tailseal.mailbox import _leases
from tailseal.mailbox._context import Context
from tailseal.mailbox._errors import LeaseError
from tailseal.mailbox._presence import refresh
from tailseal.mailbox._stores.address import ADDRESS_VARIABLE
from tailseal.mailbox._supervise import AGENT_VARIABLE, TOKEN_VARIABLE
from tailseal.mailbox._supervise.terminal import Terminal, handling
from tailseal.mailbox._sweeping import sweep_in_passing

_CUE = b"[tailseal] mail waits: run tailseal mail check"
_BEAT_SECONDS = 2
_SWEEP_SECONDS = 600
_QUIET_SECONDS = 2
_PATIENCE_SECONDS = 30
_REPEAT_SECONDS = 60


def serve(context: Context, agent: str, command: Sequence[str], vendor: str | None) -> int:
    """Return the agent's exit code."""
    fill_closed_streams()
    # As Ctrl-C does, these then stop the agent and release the lease on the way out.
    with handling(ending_signals(), signal.default_int_handler):
        context.token = _leases.take(context, agent)
        try:
            _refresh_row(context, agent, vendor)
            return _Supervisor(context, agent, command).run()
        finally:
            _leases.release(context, agent)


def _refresh_row(context: Context, agent: str, vendor: str | None) -> None:
    refresh(context, agent, vendor, require=lambda: _leases.require_not_fenced(context, agent))


def _cue_keys(agent: str, command: Sequence[str]) -> bytes:
    """The vendor is guessed from the command's name, or else from the agent's id."""
    for name in (os.path.basename(command[0]), agent):
        if name in VENDORS:
            return vendor_named(name).keys_to_submit(_CUE)
    return _CUE + b"\r"


class _Supervisor:
    def __init__(self, context: Context, agent: str, command: Sequence[str]) -> None:
        self._context = context
        self._agent = agent
        self._cue = _cue_keys(agent, command)
        identity = {
            ADDRESS_VARIABLE: context.store.address,
            AGENT_VARIABLE: agent,
            TOKEN_VARIABLE: context.token or "",
        }
        self._terminal = Terminal(
            command, {**os.environ, **context.store.environment(), **identity}
        )
        self._ended = threading.Event()
        self._fenced: LeaseError | None = None
        self._waiting: set[str] = set()  # The names of the messages that wait,
        self._cued: set[str] = set()  # and of those that waited at the last cue.
        self._cued_at = self._cue_due_since = time.monotonic()

    def run(self) -> int:
        heart = threading.Thread(target=self._beat_until_ended, daemon=True)
        try:
            heart.start()
            exit_code = self._terminal.relay(self._cue_if_due)
        finally:
            try:
                self._terminal.close()
            finally:
                self._ended.set()  # Only now, so that the lease holds until the agent has gone.
                if heart.is_alive():
                    heart.join()
        if self._fenced:
            raise self._fenced
        return exit_code

    def _beat_until_ended(self) -> None:
        next_sweep, last_trouble = time.monotonic(), ""
        while True:
            try:
                self._beat()
                if time.monotonic() >= next_sweep:
                    sweep_in_passing(self._context)
                    next_sweep = time.monotonic() + _SWEEP_SECONDS
            except LeaseError as error:
                self._fenced = error
                self._terminal.stop()
                return
            except (TailsealError, OSError) as error:
                trouble = f"a heartbeat failed, and will be tried again: {describe_error(error)}"
                if trouble != last_trouble:
                    self._context.notices.add(trouble)
                last_trouble = trouble
            if self._ended.wait(_BEAT_SECONDS):
                return

    def _beat(self) -> None:
        _leases.renew(self._context, self._agent)
        _refresh_row(self._context, self._agent, None)
        listing = self._context.store.inbox(self._agent).listing()
        self._waiting = {name.file for name in (*listing.unread, *listing.claimed)}

    def _cue_if_due(self) -> None:
        moment, waiting = time.monotonic(), self._waiting
        was_told_lately = waiting <= self._cued and moment - self._cued_at < _REPEAT_SECONDS
        if not waiting or was_told_lately:
            self._cue_due_since = moment
        elif self._may_interrupt(moment):
            self._terminal.type(self._cue)
            self._cued, self._cued_at = waiting, moment

    def _may_interrupt(self, moment: float) -> bool:
        terminal = self._terminal
        # A cue would be mixed into a line that the user has half typed.
        user_needs = _PATIENCE_SECONDS if terminal.line_begun else _QUIET_SECONDS
        if moment - terminal.last_input < user_needs:
            return False
        # Some agents never stop printing, since they draw a clock or a spinner.
        agent_is_quiet = moment - terminal.last_output >= _QUIET_SECONDS
        return agent_is_quiet or moment - self._cue_due_since > _PATIENCE_SECONDS
