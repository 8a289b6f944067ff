"""When and how a supervisor tells its agent that mail waits.

A key that is typed into a dialog answers it, and could approve a command that nobody has seen. The
screen cannot be trusted to show whether one is open. So a known agent gets the first of these:

    its inlet       if it has one; that takes no keys, so it is safe at any time
    keys            only if its own hooks have shown that its turn ended, and nothing happened since
    the bell        otherwise; its hooks still tell it at its next prompt, and at the end of a turn

Any other command gets keys once it is quiet, but never over a line that the user has begun.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from tailseal._support.errors import describe_error
from tailseal._support.notices import Notices
from tailseal.agents import VENDORS, vendor_named
from tailseal.agents.cues import CUE
from tailseal.envelope import TailsealError
from tailseal.mailbox._supervise.terminal import Terminal
from tailseal.mailbox._supervise.turns import Turn

_QUIET_SECONDS = 2
_PATIENCE_SECONDS = 30
_REPEAT_SECONDS = 60
_SECONDS_BETWEEN_TRIES = 0.5
_SECONDS_BEFORE_ENTER = 0.3  # Agents take keys that come together for a paste, Enter and all.


class Cuer:
    """`vendor` is None for a command that is no known agent. `read_turn` asks the store."""

    def __init__(
        self,
        terminal: Terminal,
        agent: str,
        vendor: str | None,
        read_turn: Callable[[], Turn | None],
        notices: Notices,
    ) -> None:
        self._terminal = terminal
        self._agent = agent
        self._vendor = vendor
        self._read_turn = read_turn
        self._notices = notices
        self._cued: set[str] = set()  # The names of the messages that waited at the last cue,
        self._rung: set[str] = set()  # and at the last bell.
        self._cued_at = self._due_since = self._next_try = time.monotonic()
        self._reported_before_cue: float | None = None
        self._typed_at: float | None = None  # Set while a cue waits for its Enter.
        self._has_used_inlet = self._has_inlet_failed = self._has_advised = False

    def note_cue(self, waiting: set[str]) -> None:
        self._cued, self._cued_at = waiting, time.monotonic()

    def cue_if_due(self, waiting: set[str]) -> None:
        moment = time.monotonic()
        if self._typed_at is not None:
            self._press_enter(self._typed_at, moment)
            return
        was_told_lately = waiting <= self._cued and moment - self._cued_at < _REPEAT_SECONDS
        if not waiting or was_told_lately:
            self._due_since = moment
        elif moment >= self._next_try:
            self._next_try = moment + _SECONDS_BETWEEN_TRIES
            turn = self._read_turn()
            if vendor := (turn.vendor if turn else self._vendor):
                self._cue_known_agent(vendor, turn, waiting, moment)
            else:
                self._cue_other_command(waiting, moment)

    def _cue_other_command(self, waiting: set[str], moment: float) -> None:
        if self._terminal.keyboard.is_line_begun:
            self._ring(waiting)
        elif self._is_quiet(moment):
            line = CUE.encode()
            is_named_as_vendor = self._agent in VENDORS
            self._terminal.type(
                vendor_named(self._agent).keys_to_submit(line)
                if is_named_as_vendor
                else line + b"\r"
            )
            self.note_cue(waiting)

    def _cue_known_agent(
        self, vendor: str, turn: Turn | None, waiting: set[str], moment: float
    ) -> None:
        if turn is None:
            self._ring(waiting)
            self._advise(vendor)
        elif turn.reported_at == self._reported_before_cue:
            self._ring(waiting)  # It has not taken up the last cue, and more would only pile up.
        elif inlet := self._inlet(turn, moment):
            self._has_used_inlet = True
            self._reported_before_cue = turn.reported_at
            self.note_cue(waiting)
            threading.Thread(target=self._send, args=(vendor, inlet), daemon=True).start()
        elif not self._is_proved_idle(turn):
            self._ring(waiting)
            if not turn.has_ever_ended and moment - self._due_since > _PATIENCE_SECONDS:
                self._advise(vendor)
        elif self._is_quiet(moment):
            self._reported_before_cue, self._typed_at = turn.reported_at, moment
            self.note_cue(waiting)
            self._terminal.type(CUE.encode())

    def _inlet(self, turn: Turn, moment: float) -> str | None:
        """A turn at work is told as it ends. But no hook runs after an interrupt or an error."""
        is_at_work = turn.busy and moment - self._terminal.last_output < _PATIENCE_SECONDS
        if is_at_work or not turn.session or self._has_inlet_failed:
            return None
        return vendor_named(turn.vendor).inlet_of(turn.session)

    def _send(self, vendor: str, inlet: str) -> None:
        """It can take seconds, so it has a thread of its own."""
        try:
            vendor_named(vendor).send_to_inlet(inlet, CUE)
        except (TailsealError, OSError) as error:
            self._notices.add(f"the agent could not be told of its mail: {describe_error(error)}")
            self._has_inlet_failed, self._has_used_inlet = True, False
            self._cued, self._reported_before_cue = set(), None

    def _is_proved_idle(self, turn: Turn) -> bool:
        keyboard = self._terminal.keyboard
        return (
            turn.has_ended
            and keyboard.last_key < turn.ended_at
            # What is typed during a turn is a draft, a queued prompt, or a command with a menu.
            and keyboard.last_text < turn.began_at
            and not keyboard.is_line_begun
            and not self._has_used_inlet  # What was sent there can start a turn at any moment.
        )

    def _press_enter(self, typed_at: float, moment: float) -> None:
        if moment - typed_at < _SECONDS_BEFORE_ENTER:
            return
        self._typed_at, turn = None, self._read_turn()
        is_unchanged = turn and turn.reported_at == self._reported_before_cue
        if is_unchanged and self._terminal.keyboard.last_key < typed_at:
            self._terminal.type(b"\r")

    def _is_quiet(self, moment: float) -> bool:
        if moment - self._terminal.keyboard.last_key < _QUIET_SECONDS:
            return False
        # Some agents never stop printing, since they draw a clock or a spinner.
        agent_is_quiet = moment - self._terminal.last_output >= _QUIET_SECONDS
        return agent_is_quiet or moment - self._due_since > _PATIENCE_SECONDS

    def _ring(self, waiting: set[str]) -> None:
        if not waiting <= self._rung:
            self._rung = waiting
            self._terminal.show(b"\a")

    def _advise(self, vendor: str) -> None:
        if self._has_advised:
            return
        self._has_advised = True
        hooks = vendor_named(vendor).hooks
        advice = (
            f"mail waits; ask {vendor} to run `tailseal mail check`. It is sent no keys, since "
        )
        if hooks is None:
            self._notices.add(advice + "it has no hooks to show that no dialog is open")
            return
        step = f", {hooks.step_after_install}" if hooks.step_after_install else ""
        self._notices.add(
            f"{advice}no hook has yet shown the end of a turn. If they are not installed, run "
            f"`tailseal mail hooks install --vendor {vendor}`{step}, and start it again"
        )
