"""The supervisor: it holds the lease, keeps the row fresh, and cues the agent when mail waits."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections.abc import Sequence

from tailseal._command.console import warn
from tailseal._support.errors import describe_error
from tailseal.envelope import TailsealError
from tailseal.mailbox import _lease
from tailseal.mailbox._errors import LeaseError
from tailseal.mailbox._inbox import list_claimed, list_unread
from tailseal.mailbox._pool import Pool, agent_lock, folder
from tailseal.mailbox._rows import lazy_sweep, refresh
from tailseal.mailbox._terminal import Terminal

_CUE = b"[tailseal] mail waits: run tailseal mail check"
_BEAT_SECONDS = 2
_SWEEP_SECONDS = 600
_QUIET_SECONDS = 2
_BUSY_GRACE_SECONDS = 30
_REPEAT_SECONDS = 60


def serve(pool: Pool, agent: str, command: Sequence[str], vendor: str | None) -> int:
    for sign in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(sign, signal.default_int_handler)
    with agent_lock(pool, agent):
        token = _lease.take(pool, agent)
    try:
        with agent_lock(pool, agent):
            refresh(pool, agent, vendor)
        return _Supervisor(pool, agent, token, command).run()
    finally:
        with agent_lock(pool, agent):
            _lease.release(pool, agent, token)


class _Supervisor:
    def __init__(self, pool: Pool, agent: str, token: str, command: Sequence[str]) -> None:
        self._pool, self._agent, self._token = pool, agent, token
        session = {
            "AGENTCHUTE_AGENT_ID": agent,
            "AGENTCHUTE_CONTROL_REPO": pool.root,
            "AGENTCHUTE_LOOP_DIR": folder(pool),
            _lease.TOKEN_VARIABLE: token,
        }
        self._terminal = Terminal(command, {**os.environ, **session})
        # Codex takes quick typing for a paste, in which CR does not submit.
        is_codex = "codex" in (agent, os.path.basename(command[0]))
        self._cue = b"\x1b[200~%b\x1b[201~\x1b[13;1u" % _CUE if is_codex else _CUE + b"\r"
        self._ended = threading.Event()
        self._fenced: LeaseError | None = None
        self._waiting: set[str] = set()
        self._cued: set[str] = set()
        self._cued_at = self._due_since = time.monotonic()

    def run(self) -> int:
        # On a thread, so that a terminal that has stopped reading cannot stop the heartbeat.
        heart = threading.Thread(target=self._beat_until_ended, daemon=True)
        heart.start()
        try:
            exit_code = self._terminal.relay(self._cue_if_due)
        finally:
            self._ended.set()
            heart.join()
        if self._fenced:
            raise self._fenced
        return exit_code

    def _beat_until_ended(self) -> None:
        swept_at, last_trouble = -float("inf"), ""
        while True:
            try:
                self._beat()
                if time.monotonic() - swept_at > _SWEEP_SECONDS:
                    lazy_sweep(self._pool)
                    swept_at = time.monotonic()
            except LeaseError as error:
                self._fenced = error
                self._terminal.stop()
                return
            except (TailsealError, OSError) as error:
                if (trouble := describe_error(error)) != last_trouble:
                    warn(f"tailseal: a heartbeat failed, and will be tried again: {trouble}")
                last_trouble = trouble
            if self._ended.wait(_BEAT_SECONDS):
                return

    def _beat(self) -> None:
        with agent_lock(self._pool, self._agent):
            _lease.renew(self._pool, self._agent, self._token)
            refresh(self._pool, self._agent, None)
        listings = list_unread(self._pool, self._agent), list_claimed(self._pool, self._agent)
        self._waiting = {name.file for listing in listings for name in listing.names}

    def _cue_if_due(self) -> None:
        moment, waiting, terminal = time.monotonic(), self._waiting, self._terminal
        if not waiting or (waiting <= self._cued and moment - self._cued_at < _REPEAT_SECONDS):
            self._due_since = moment
            return
        # A half-typed line is left alone for longer than busy output is waited for.
        if moment - terminal.last_input < (
            _BUSY_GRACE_SECONDS if terminal.line_begun else _QUIET_SECONDS
        ):
            return
        if (
            moment - terminal.last_output >= _QUIET_SECONDS
            or moment - self._due_since > _BUSY_GRACE_SECONDS
        ):
            terminal.type(self._cue)
            self._cued, self._cued_at = waiting, moment
