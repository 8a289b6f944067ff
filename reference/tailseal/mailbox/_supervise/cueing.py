"""When and how a supervisor tells its agent that mail waits.

A key that is typed into a dialog answers it, and could approve a command that nobody has seen. The
screen cannot be trusted to show whether one is open. So a known agent gets the first of these:

    its endpoint    a socket or a command by which it takes messages; that needs no keys
    keys            only if its own hooks have shown that its turn ended, and nothing happened since
    the bell        otherwise; its hooks still tell it at its next prompt, and at the end of a turn

A few dialogs open just after a turn has ended. So the cue is typed as a paste, which a dialog passes
over, and Enter is pressed only once the agent has shown those words, as its input box does.

Any other program gets no keys, even if an agent inside it has run our hooks, since that agent may
have exited. Only `--cue type` has it typed into: once it is quiet, and never over a line that the
user has begun.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from tailseal._support.errors import Notices, describe_error
from tailseal.agents import VENDORS, vendor_named
from tailseal.agents.commands import Command
from tailseal.agents.tools import CUE
from tailseal.envelope import TailsealError
from tailseal.mailbox._supervise.keyboard import END_PASTE, START_PASTE
from tailseal.mailbox._supervise.terminal import Terminal
from tailseal.mailbox._supervise.turns import Turn, Turns

_QUIET_SECONDS = 2
_PATIENCE_SECONDS = 30
_REPEAT_SECONDS = 60
_SECONDS_BETWEEN_TRIES = 0.5
_SECONDS_FOR_ECHO = 5
_SECONDS_BEFORE_ENTER = 0.3  # Agents take keys that come together for a paste, Enter and all.


class Cuer:
    """Tells one agent that mail waits, by the safest route. `read_turns` returns what its hooks have reported."""

    def __init__(
        self,
        terminal: Terminal,
        agent: str,
        command: Command,
        read_turns: Callable[[], Turns | None],
        notices: Notices,
        *,
        may_type_blind: bool,
    ) -> None:
        self._may_type_blind = may_type_blind
        self._terminal = terminal
        self._agent = agent
        self._command = command
        self._read_turns = read_turns
        self._notices = notices
        self._cued: set[str] = set()  # The names of the messages that waited at the last cue,
        self._rung: set[str] = set()  # and at the last bell.
        self._cued_at = self._due_since = self._next_try = time.monotonic()
        self._reported_before_cue: float | None = None
        self._typed_at: float | None = None  # Set while a cue waits for its Enter.
        self._sent_at = 0.0  # To its endpoint.
        self._has_sending_failed = self._has_advised = False

    def note_cue(self, waiting: set[str]) -> None:
        """Record that the agent has just been told of these messages."""
        self._cued, self._cued_at = waiting, time.monotonic()

    def cue_if_due(self, waiting: set[str]) -> None:
        """Tell the agent of the mail that waits, unless it was told lately."""
        moment = time.monotonic()
        if self._typed_at is not None:
            self._press_enter(self._typed_at, moment)
            return
        was_told_lately = waiting <= self._cued and moment - self._cued_at < _REPEAT_SECONDS
        if not waiting or was_told_lately:
            self._due_since = moment
        elif moment >= self._next_try:
            self._next_try = moment + _SECONDS_BETWEEN_TRIES
            if turns := self._read_turns():
                self._cue_agent_with_hooks(turns, waiting, moment)
            elif self._command.vendor:
                self._ring(waiting)
                self._advise(self._command.vendor)
            else:
                self._cue_other_command(waiting, moment)

    def _cue_other_command(self, waiting: set[str], moment: float) -> None:
        """Cue a program that is no known agent: ring the bell, or type if `--cue type` allows it."""
        if not self._may_type_blind:
            self._refuse_keys(waiting)
        elif self._terminal.keyboard.is_line_begun:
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

    def _cue_agent_with_hooks(self, turns: Turns, waiting: set[str], moment: float) -> None:
        """Cue an agent whose hooks report: at its session's address, by keys if it is idle, or by the bell."""
        turn = turns.on_screen(self._terminal.keyboard.last_slash_command)
        reported_at = turns.sessions[-1].reported_at
        if reported_at == self._reported_before_cue:
            self._ring(waiting)  # It has not taken up the last cue, and more would only pile up.
        elif address := self._address_for_cue(turn, moment):
            self._reported_before_cue, self._sent_at = reported_at, moment
            self.note_cue(waiting)
            threading.Thread(target=self._send, args=(turn.vendor, address), daemon=True).start()
        elif not (self._command.is_only(turn.vendor) or self._may_type_blind):
            self._refuse_keys(waiting)
        elif not self._is_proved_idle(turn):
            self._ring(waiting)
            if not turns.has_any_ended and moment - self._due_since > _PATIENCE_SECONDS:
                self._advise(turn.vendor)
        elif self._is_quiet(moment):
            self._reported_before_cue, self._typed_at = reported_at, moment
            self.note_cue(waiting)
            screen, line = self._terminal.screen, CUE.encode()
            screen.watch()
            self._terminal.type(START_PASTE + line + END_PASTE if screen.takes_pastes else line)

    def _address_for_cue(self, turn: Turn, moment: float) -> str | None:
        """Return the address of the open session, if a cue should go there now.

        A busy turn is told as it ends; but no hook runs after an interrupt, so one that has gone
        silent is cued.
        """
        is_at_work = turn.is_busy and moment - self._terminal.last_output < _PATIENCE_SECONDS
        if is_at_work or self._has_sending_failed or self._command.holds_messages:
            return None
        return (
            vendor_named(turn.vendor).address_of_open_session(turn.transcript)
            if turn.transcript
            else None
        )

    def _send(self, vendor: str, address: str) -> None:
        """Send the cue to an open session. It runs in a thread, since it can take seconds."""
        program = self._command.program if vendor == self._command.vendor else ()
        try:
            vendor_named(vendor).send_to_open_session(address, CUE, program)
        except (TailsealError, OSError) as error:
            self._notices.add(f"the agent could not be told of its mail: {describe_error(error)}")
            self._has_sending_failed = True
            self._cued, self._reported_before_cue, self._sent_at = set(), None, 0

    def _is_proved_idle(self, turn: Turn) -> bool:
        """Whether the turn has ended, and the user has typed nothing that could have opened a dialog."""
        keyboard = self._terminal.keyboard
        return (
            keyboard.last_key < turn.ended_at
            # What is typed during a turn is a draft, a queued prompt, or a command with a menu.
            and keyboard.last_text < turn.began_at
            and not keyboard.is_line_begun
            and self._sent_at < turn.began_at  # What was sent could start a turn at any moment.
        )

    def _press_enter(self, typed_at: float, moment: float) -> None:
        """Submit a pasted cue once the agent shows it, or ring the bell if it does not."""
        screen, waited = self._terminal.screen, moment - typed_at
        is_in_input_box = not screen.takes_pastes or screen.has_shown(CUE.encode())
        if waited < (_SECONDS_BEFORE_ENTER if is_in_input_box else _SECONDS_FOR_ECHO):
            return
        self._typed_at, turns = None, self._read_turns()
        is_unchanged = turns and turns.sessions[-1].reported_at == self._reported_before_cue
        if is_in_input_box and is_unchanged and self._terminal.keyboard.last_key < typed_at:
            self._terminal.type(b"\r")
        else:
            self._ring(self._cued)

    def _is_quiet(self, moment: float) -> bool:
        """Whether neither the user nor the agent has been active for a moment."""
        if moment - self._terminal.keyboard.last_key < _QUIET_SECONDS:
            return False
        # Some agents never stop printing, since they draw a clock or a spinner.
        agent_is_quiet = moment - self._terminal.last_output >= _QUIET_SECONDS
        return agent_is_quiet or moment - self._due_since > _PATIENCE_SECONDS

    def _ring(self, waiting: set[str]) -> None:
        """Ring the terminal's bell, once for each new message."""
        if not waiting <= self._rung:
            self._rung = waiting
            self._terminal.show(b"\a")

    def _refuse_keys(self, waiting: set[str]) -> None:
        """Ring the bell, and say once why nothing is typed into this program."""
        self._ring(waiting)
        if not self._has_advised:
            self._has_advised = True
            self._notices.add(
                "mail waits; run `tailseal mail check`. Nothing is typed into this program, since it "
                "is no known agent and a key could answer a question. If it is one, give --vendor; "
                "if it asks no questions, give --cue type"
            )

    def _advise(self, vendor: str) -> None:
        """Say once why a known agent gets no keys, and what to install."""
        if self._has_advised:
            return
        self._has_advised = True
        hooks = vendor_named(vendor).hooks
        advice = (
            f"mail waits; ask {vendor} to run `tailseal mail check`. It is sent no keys, since "
        )
        if hooks is None or "mail" not in hooks.parts:
            self._notices.add(advice + "it has no hooks for mail, to show that no dialog is open")
            return
        step = f", {hooks.step_after_install}" if hooks.step_after_install else ""
        self._notices.add(
            f"{advice}it has not yet ended a turn with our hooks on. If they are not installed, run "
            f"`tailseal mail hooks install --vendor {vendor}`{step}, and start it again"
        )
