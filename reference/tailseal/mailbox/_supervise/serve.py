"""`serve`: run an agent, keep it reachable, and tell it when mail waits.

An agent that sits idle at its prompt never looks at its inbox. So its command runs in a terminal of
ours, and is given a *cue*: a line that asks it to run `check`. Two threads share the work:

    the main thread   relays keys and output, and gives the cue when that is safe (`cueing.py`)
    the heartbeat     renews the lease, refreshes the row, and notes what mail waits

They are apart so that a user's terminal which has stopped reading cannot stop the heartbeat.
"""

from __future__ import annotations

import os
import shutil
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tailseal._support.errors import describe_error
from tailseal._support.processes import ending_signals, fill_closed_streams
from tailseal.agents.commands import Command
from tailseal.agents.cues import CUE
from tailseal.envelope import TailsealError
from tailseal.mailbox import _leases
from tailseal.mailbox._context import Context
from tailseal.mailbox._errors import LeaseError
from tailseal.mailbox._presence import refresh
from tailseal.mailbox._stores.address import ADDRESS_VARIABLE
from tailseal.mailbox._supervise import AGENT_VARIABLE, TOKEN_VARIABLE
from tailseal.mailbox._supervise.cueing import Cuer
from tailseal.mailbox._supervise.terminal import Terminal, handling
from tailseal.mailbox._supervise.turns import read_turns
from tailseal.mailbox._sweeping import sweep_in_passing

_BEAT_SECONDS = 2
_SWEEP_SECONDS = 600


def serve(
    context: Context, agent: str, words: Sequence[str], vendor: str | None, *, cues: bool
) -> int:
    """Return the agent's exit code."""
    fill_closed_streams()
    # As Ctrl-C does, these then stop the agent and release the lease on the way out.
    with handling(ending_signals(), signal.default_int_handler):
        context.token = _leases.take(context, agent)
        try:
            _refresh_row(context, agent, vendor)
            command = Command(words, vendor)
            missing_option = command.give_own_environment()
            if shutil.which(words[0]):  # Otherwise the one thing to say is that it is missing.
                _warn_of_limits(context, command, missing_option, cues)
            return _Supervisor(context, agent, command, cues).run()
        finally:
            _leases.release(context, agent)


def _refresh_row(context: Context, agent: str, vendor: str | None) -> None:
    refresh(context, agent, vendor, require=lambda: _leases.require_not_fenced(context, agent))


def _warn_of_limits(context: Context, command: Command, option: str | None, cues: bool) -> None:
    if option:
        context.notices.add(
            f"unless this command runs {command.vendor} with {option}, "
            "that can read and send as another agent"
        )
    if cues and command.vendor is None:
        context.notices.add(
            "this is no known agent, so its dialogs cannot be seen, and the cue that is typed "
            "for mail could answer one; give --vendor, or --cue none"
        )


class _Supervisor:
    def __init__(self, context: Context, agent: str, command: Command, cues: bool) -> None:
        self._context = context
        self._agent = agent
        self._waiting: set[str] = set()  # The names of the messages that wait.
        with suppress(TailsealError, OSError):  # The first heartbeat reports that.
            self._waiting = _waiting_for(context, agent)
        # No hook can show that an agent which is starting takes keys, but it can take a prompt.
        starts_with_cue = cues and self._waiting and command.give_first_prompt(CUE)
        identity = {
            ADDRESS_VARIABLE: context.store.address,
            AGENT_VARIABLE: agent,
            TOKEN_VARIABLE: context.token or "",
        }
        self._terminal = Terminal(
            command.words, {**os.environ, **context.store.environment(), **identity}
        )
        self._ended = threading.Event()
        self._fenced: LeaseError | None = None
        self._cuer = None
        if cues:
            turns = partial(read_turns, context, agent)
            self._cuer = Cuer(self._terminal, agent, command, turns, context.notices)
            if starts_with_cue:
                self._cuer.note_cue(self._waiting)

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
        self._waiting = _waiting_for(self._context, self._agent)

    def _cue_if_due(self) -> None:
        if self._cuer:
            self._cuer.cue_if_due(self._waiting)


def _waiting_for(context: Context, agent: str) -> set[str]:
    listing = context.store.inbox(agent).listing()
    return {name.file for name in (*listing.unread, *listing.claimed)}
