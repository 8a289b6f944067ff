"""`serve`: run an agent, keep it reachable, and tell it when mail waits.

An agent that sits idle at its prompt never looks at its inbox. So its command runs in a terminal of
ours, and is given a *cue*: a line that asks it to run `check`. Threads share the work:

    the main thread   relays keys and output, and gives the cue when that is safe (`cueing.py`)
    the heartbeat     renews the lease and refreshes the row (`heartbeat.py`)
    another           notes what mail waits, whenever the inbox may have changed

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

from tailseal._support.clock import running_seconds
from tailseal._support.errors import Trouble, describe_error
from tailseal._support.processes import ending_signals, fill_closed_streams
from tailseal.agents.commands import Command
from tailseal.agents.tools import CUE
from tailseal.envelope import TailsealError
from tailseal.mailbox import _leases
from tailseal.mailbox._context import Context
from tailseal.mailbox._stores.address import ADDRESS_VARIABLE
from tailseal.mailbox._supervise.cueing import Cuer
from tailseal.mailbox._supervise.heartbeat import BEAT_SECONDS, Heartbeat, refresh_row
from tailseal.mailbox._supervise.terminal import Terminal, handling
from tailseal.mailbox._supervise.turns import read_turns
from tailseal.sessions.register import AGENT_VARIABLE, TOKEN_VARIABLE

_REST_FOR_EACH_SECOND = 4


def serve(context: Context, agent: str, words: Sequence[str], vendor: str | None, cue: str) -> int:
    """Take the agent's lease, run its command until that ends, and return its exit code."""
    fill_closed_streams()
    # As Ctrl-C does, these then stop the agent and release the lease on the way out.
    with handling(ending_signals(), signal.default_int_handler):
        renewed_at = running_seconds()
        context.token = _leases.take(context, agent)
        try:
            refresh_row(context, agent, vendor)
            command = Command(words, vendor)
            missing_option = command.give_own_environment()
            # Of a command that is missing, that is the one thing to say.
            if missing_option and shutil.which(words[0]):
                context.notices.add(
                    f"unless this command runs {command.vendor} with {missing_option}, "
                    "that can read and send as another agent"
                )
            return _Supervisor(context, agent, command, cue, renewed_at).run()
        finally:
            _release(context, agent)


def _release(context: Context, agent: str) -> None:
    """Release the lease.

    A server's trouble must not hide how the agent ended. The lease there runs out by itself.
    """
    try:
        _leases.release(context, agent)
    except OSError:
        if context.store.lease_is_held_for is None:
            raise


class _Supervisor:
    def __init__(
        self, context: Context, agent: str, command: Command, cue: str, renewed_at: float
    ) -> None:
        cues = cue != "none"
        self._context = context
        self._agent = agent
        self._waiting: set[str] = set()  # The names of the messages that wait.
        with suppress(TailsealError, OSError):  # `_follow_inbox` reports that.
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
        self._heartbeat = Heartbeat(context, agent, renewed_at, self._terminal.stop)
        self._ended = threading.Event()
        self._cuer = None
        if cues:
            turns = partial(read_turns, context, agent)
            self._cuer = Cuer(
                self._terminal, agent, command, turns, context.notices, may_type_blind=cue == "type"
            )
            if starts_with_cue:
                self._cuer.note_cue(self._waiting)

    def run(self) -> int:
        """Relay the terminal until the agent exits, and return its exit code. Raise if the lease was lost."""
        try:
            self._heartbeat.start()
            threading.Thread(target=self._follow_inbox, daemon=True).start()
            exit_code = self._terminal.relay(self._cue_if_due)
        finally:
            try:
                self._terminal.close()
            finally:
                self._ended.set()
                self._heartbeat.stop()  # Only now, so that the lease holds until the agent has gone.
        if self._heartbeat.loss:
            raise self._heartbeat.loss
        return exit_code

    def _follow_inbox(self) -> None:
        """Keep the list of waiting mail up to date, until the agent ends."""
        trouble = Trouble(self._context.notices)
        while not self._ended.is_set():
            try:
                with self._context.store.inbox(self._agent).watch(BEAT_SECONDS) as has_changed:
                    while not self._ended.is_set():
                        if has_changed(BEAT_SECONDS) and not self._ended.is_set():
                            self._note_what_waits()
            except (TailsealError, OSError) as error:
                if not self._ended.is_set():
                    cause = describe_error(error)
                    trouble.tell(f"the inbox could not be read, and will be tried again: {cause}")
                self._ended.wait(BEAT_SECONDS)

    def _note_what_waits(self) -> None:
        """Read the list of waiting mail again, and then rest in proportion to the time that took."""
        began = time.monotonic()
        self._waiting = _waiting_for(self._context, self._agent)
        # A long inbox that keeps changing must not keep a processor busy.
        self._ended.wait(min(_REST_FOR_EACH_SECOND * (time.monotonic() - began), BEAT_SECONDS))

    def _cue_if_due(self) -> None:
        # The cuer reads from the store, and no key would be relayed while it waited for that.
        if self._cuer and not self._heartbeat.is_late():
            self._cuer.cue_if_due(self._waiting)


def _waiting_for(context: Context, agent: str) -> set[str]:
    """Return the names of the agent's unread and unacknowledged messages."""
    listing = context.store.inbox(agent).listing()
    return {name.file for name in (*listing.unread, *listing.claimed)}
