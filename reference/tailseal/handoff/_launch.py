"""`launch`: give a delivery to its target as a prompt, through the vendor's own command.

A vendor limits a prompt's size, so a long delivery goes in *rounds*, each of as many parts as fit.
The next round starts only once the transcript shows the last one. A session that is open is not
resumed, but given each round at its *endpoint*: a socket or a command by which it takes messages.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tailseal._support.errors import Notices
from tailseal._support.processes import running
from tailseal._support.text import count, escape, is_file_name
from tailseal.agents.vendor import LONGEST_ARGUMENT, PROMPT, PROMPT_FILE, SessionId, Vendor
from tailseal.envelope import TailsealError
from tailseal.handoff._compare import Comparison
from tailseal.handoff._delivery import Record
from tailseal.handoff._evidence import (
    Sighting,
    look_in_transcripts,
    most_shown,
    take_back_abandoned,
)
from tailseal.handoff._marks import Mark, read_mark
from tailseal.handoff._pair import Pair
from tailseal.handoff._prepare import mask_if_need_be, prepare, tell_of_problems
from tailseal.handoff._project import Project
from tailseal.handoff._states import Move, State

# An open session takes a message up when it is ready, and it may be at work on something else.
_PATIENCE_SECONDS = 30
_SECONDS_BETWEEN_LOOKS = 0.5


class Outcome(NamedTuple):
    """What came of a launch."""

    command: list[str]  # The last that was run.
    exit_code: int
    delivered: bool
    pending: bool


def refuse_if_open_unseen(pair: Pair) -> None:
    """Raise if the target may be open in a terminal that would not see a launch. "Delivered" could then be false."""
    link = pair.links.of(pair.target)
    if link.exists and link.vendor.may_be_open_unseen(pair.project.root):
        raise TailsealError(
            f"{link.vendor_name} is open in this project, and would not see what is launched; "
            f"close it, or run `tailseal handoff hook install --vendor {link.vendor_name}`"
        )


def begin_launch(pair: Pair, notices: Notices, now: int) -> tuple[list[str], Comparison]:
    """Record the launch. Return its parts, which are none if nothing is unseen, and the delta."""
    look_in_transcripts(pair)
    mask_if_need_be(pair, notices, now)
    delivery, vendor = pair.delivery, pair.links.of(pair.target).vendor
    has_lost_some = take_back_abandoned(pair, notices)
    is_ready = delivery.can(Move.LAUNCH) and delivery.parts_are_intact() and not has_lost_some
    is_ready = is_ready and delivery.options == pair.options
    if not (is_ready and all(_arrives_whole(part, vendor) for part in delivery.parts())):
        is_cap_too_large = delivery.is_pending and delivery.record.cap > vendor.longest_prompt
        prepare(pair, notices, now, vendor.cap if is_cap_too_large else None, new_tokens=True)
    unseen = pair.unseen()
    tell_of_problems(pair, unseen, notices)
    if not pair.delivery.is_pending:
        return [], unseen
    if later := pair.unseen(besides=pair.delivery.carries()).changes:
        notices.add(
            f"this delivery was prepared before {count(len(later), 'more message')} of "
            f"{pair.source}'s; launch again for the rest"
        )
    parts = list(pair.delivery.parts())
    pair.delivery.launch()
    return parts, unseen


def _arrives_whole(part: str, vendor: Vendor) -> bool:
    """Whether the vendor would pass a part on unchanged. A stored one can be too large, or escaped less."""
    return len(part.encode()) <= vendor.longest_prompt and vendor.escape(part) == part


class Launch:
    """One launch of a delivery. Make it under the project's lock, and call `send` without it: the agent may run `ack`."""

    def __init__(self, pair: Pair, parts: list[str], notices: Notices) -> None:
        link = pair.links.of(pair.target)
        self._project, self._ids = pair.project, (pair.source, pair.target)
        self._record = pair.delivery.record
        self._parts = parts
        self._notices = notices
        self._vendor = link.vendor
        self._session: SessionId | None = link.session if link.exists else None
        self._shown: Sighting = most_shown([])
        self._is_delivered, self._is_pending, self._is_over = False, True, False

    @property
    def _folder(self) -> Path:
        """Return the worktree's folder in which the target's session was held."""
        session, project = self._session, self._project
        own = (one for one in project.folders if session and self._vendor.belongs_to(session, one))
        return next(own, project.root)

    def send(self, command: Sequence[str], stdout: int | None) -> Outcome:
        """Give the target its parts, in as many rounds as it takes. A `command` of the caller's is run once, with all."""
        if command:
            exit_code = _run_command(self._project, self._folder, command, self._parts, stdout)
            self._refresh_status()
            return Outcome(list(command), exit_code, self._is_delivered, self._is_pending)
        unsent = list(range(len(self._parts)))
        while True:
            command, exit_code, sent = self._send_round(unsent, stdout)
            unsent = [index for index in range(len(self._parts)) if index not in self._shown.held]
            if exit_code or self._is_over or not (unsent and self._shown.answered >= sent):
                return Outcome(command, exit_code, self._is_delivered, self._is_pending)
            self._session = self._shown.session

    def _send_round(self, unsent: list[int], stdout: int | None) -> tuple[list[str], int, set[int]]:
        """Send as many parts as fit one prompt. Return the command, its exit code, and the parts' indexes."""
        address = self._vendor.address_of_open_session(self._session) if self._session else None
        room = LONGEST_ARGUMENT if address else self._vendor.longest_prompt
        parts = _first_that_fit([self._parts[index] for index in unsent], room)
        sent = set(unsent[: len(parts)])
        if address:
            self._vendor.send_to_open_session(address, "".join(parts))
            self._notices.add(f"the session of {self._ids[1]} is open, so it was sent there")
            self._wait_for(sent)
            if not (self._is_over or self._shown.held >= sent):
                self._notices.add(
                    "it has not taken that up: it may be at work, or asking your approval"
                )
            return [], 0, sent
        command = self._vendor.resume_command(self._session)
        exit_code = _run_command(self._project, self._folder, command, parts, stdout)
        self._refresh_status()
        return command, exit_code, sent

    def _wait_for(self, sent: set[int]) -> None:
        """Wait until the target has answered these parts, or the time is up."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (self._is_over or self._shown.answered >= sent) and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            self._refresh_status()

    def _refresh_status(self) -> None:
        """Refresh the delivery's status. Not pending does not imply delivered: a relink or damage can end it too."""
        with self._project.lock():
            pair = Pair(self._project, *self._ids, self._notices)
            delivery = pair.delivery
            is_same_delivery = delivery.is_pending and delivery.record.id == self._record.id
            self._shown = most_shown(look_in_transcripts(pair))
            self._is_pending = delivery.is_pending
            self._is_over = not (is_same_delivery and delivery.is_pending)
            if is_same_delivery:
                self._is_delivered = delivery.state is State.DELIVERED
            else:
                self._is_delivered = _was_proved_meanwhile(pair, self._record)


def _was_proved_meanwhile(pair: Pair, launched: Record) -> bool:
    """Whether `ack` or a hook has proved the delivery, so that the mark has all that it carried."""
    carried = Mark.from_stored(launched.carries)
    mark, _ = read_mark(pair.delivery.mark_file, carried.vendor)
    return bool(carried.keys()) and mark.includes(carried)


def _run_command(
    project: Project, folder: Path, command: Sequence[str], parts: list[str], stdout: int | None
) -> int:
    """Give the parts to a command: as an argument or a file if it asks, and else on its input."""
    if odd := [word for word in command if not is_file_name(word)]:
        raise TailsealError(f"'{escape(odd[0][:80])}' cannot be a word of a command")
    with tempfile.NamedTemporaryFile(dir=project.state, suffix=".prompt") as file:
        file.writelines(map(str.encode, parts))
        file.flush()
        file.seek(0)
        placeholders = {
            PROMPT_FILE: file.name,
            PROMPT: "".join(_first_that_fit(parts, LONGEST_ARGUMENT)),
        }
        has_placeholder = any(word in placeholders for word in command)
        words = [placeholders.get(word, word) for word in command]
        stdin = None if has_placeholder else file
        with running(words, stdin=stdin, stdout=stdout, cwd=folder) as agent:
            return agent.wait()


def _first_that_fit(parts: list[str], room: int) -> list[str]:
    """Return the first parts that fit in `room` bytes, and at least one."""
    taken: list[str] = []
    for part in parts:
        room -= len(part.encode())
        if taken and room < 0:
            break
        taken.append(part)
    return taken
