"""A bounded search for the chain of undos that the digest proves.

A chain has up to three stages. Take a message that was indented, after a tool had turned its "<"
into "&lt;" and trimmed one of its lines:

1. Undos on the whole text, until both lines of the envelope are sound. That gives a *frame*, and with
   it the length and the digest to aim for. Here, the indentation goes.
2. Undos on the frame's body. Here, "&lt;" becomes "<", and the body is two bytes short.
3. One guess, which tries many bodies. Here, two spaces go at the end of each line in turn.

Guesses are costly, so they wait until no chain of the first two stages is left to try.

A message can quote another, and the quotation must never come out in its place. So no undo may
destroy a trace, and a frame has to enclose every trace that there is.
"""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from tailseal._support.limits import SEARCH_LIMIT
from tailseal.damage._budget import Budget, work_for_repair, work_of
from tailseal.damage._disguises import count_traces
from tailseal.damage._frame import Frame, find_frame
from tailseal.damage._undos import BODY_UNDOS, GUESSES, LINE_UNDOS
from tailseal.damage._undos.kinds import Guess, Undo
from tailseal.envelope import BOM, PAD_BYTES, Bytes, NotIntactError, seal, unseal, verify

_LONGEST_CHAIN = 4  # In each of the first two stages.
_HELD_BYTES = 32 << 20
_MOST_LEADS = 6
_GUESS_OVERHEAD = 1024


@dataclass(frozen=True)
class Repair:
    """A proved envelope, the steps that led to it, and the text around it that was dropped."""

    envelope: bytes
    steps: tuple[str, ...] = ()
    cause: str | None = None
    dropped_before: bytes = b""
    dropped_after: bytes = b""


class _Step(NamedTuple):
    cause: str
    text: str


_Steps = tuple[_Step, ...]


class _Lead(NamedTuple):
    """A frame that guesses can start from. The more promising of two leads sorts first."""

    body_undos: int
    distance: int  # From the declared length.
    steps: _Steps
    frame: Frame


def repair(data: Bytes) -> Repair:
    """Undo what a channel did to an envelope, or raise NotIntactError. Nothing is made up."""
    report = verify(data)
    if report:
        return Repair(seal(unseal(data)))
    found = search(bytes(data))
    if found is None:
        raise NotIntactError(report)
    return found


def search(data: bytes) -> Repair | None:
    """Search with a budget that grows with the input."""
    if len(data) > SEARCH_LIMIT:
        return None
    return Search(data, Budget(work_for_repair(len(data)), is_strict=False)).run()


class Search:
    def __init__(self, data: bytes, budget: Budget) -> None:
        self._data = data
        self._budget = budget
        self._held_bytes = _HELD_BYTES // 4 if budget.is_strict else _HELD_BYTES
        self._seen: set[bytes] = set()
        self._leads: list[_Lead] = []
        self.tried_every_undo = False
        self.tried_every_guess = False

    def run(self) -> Repair | None:
        if mended := self._undo_lines():
            return mended
        self.tried_every_undo = not self._budget.ran_out
        mended = self._guess()
        self.tried_every_guess = not self._budget.ran_out
        return mended

    def _undo_lines(self) -> Repair | None:
        queue: deque[tuple[bytes, _Steps]] = deque([(self._data, ())])
        while queue:
            text, steps = queue.popleft()
            if frame := find_frame(text):
                if mended := self._undo_body(_Lead(0, abs(frame.excess), steps, frame)):
                    return mended
            elif len(steps) < _LONGEST_CHAIN:
                for step, undone in self._whole_texts(text):
                    # A sound frame is the most promising lead, so it goes first.
                    add = queue.appendleft if find_frame(undone) else queue.append
                    add((undone, (*steps, step)))
        return None

    def _whole_texts(self, text: bytes) -> Iterator[tuple[_Step, bytes]]:
        traces = count_traces(text)
        for undo, step, undone in self._proposals(LINE_UNDOS, text):
            if undo.drops_copies or count_traces(undone) >= traces:
                yield step, undone

    def _undo_body(self, first: _Lead) -> Repair | None:
        if first.frame.proves(first.frame.body):
            return _finish(first.frame, first.steps)
        heap = [first]
        self._keep_for_guesses(first)
        while heap and self._budget.left > 0:
            lead = heapq.heappop(heap)
            for _, step, undone in self._proposals(BODY_UNDOS, lead.frame.body):
                frame, steps = lead.frame._replace(body=undone), (*lead.steps, step)
                if frame.proves(undone):
                    return _finish(frame, steps)
                further = _Lead(lead.body_undos + 1, abs(frame.excess), steps, frame)
                self._keep_for_guesses(further)
                if further.body_undos < _LONGEST_CHAIN:
                    heapq.heappush(heap, further)
                if len(heap) > self._room_for(undone):
                    heap = sorted(heap)[:-1]
        return None

    def _room_for(self, body: bytes) -> int:
        return 2 + self._held_bytes // (len(body) + 1)

    def _keep_for_guesses(self, lead: _Lead) -> None:
        most = min(_MOST_LEADS, self._room_for(lead.frame.body) - 1)
        self._leads = sorted([*self._leads, lead])[:most]

    def _guess(self) -> Repair | None:
        for lead in self._leads:
            causes = {None, *(step.cause for step in lead.steps)}
            for guess in GUESSES:
                if guess.after in causes and (frame := self._try(guess, lead.frame)):
                    return _finish(frame, (*lead.steps, _Step(guess.cause, guess.step)))
        return None

    def _try(self, guess: Guess, frame: Frame) -> Frame | None:
        if not self._budget.spend(len(frame.body)):
            return None
        work = work_of(guess.cost, frame.body)
        if not self._budget.allows(work):
            return None
        for body in islice(guess.bodies(frame), guess.most):
            if frame.proves(body):
                return frame._replace(body=body)
            if not self._budget.spend(work + len(body), _GUESS_OVERHEAD):
                break
            work = 0
        return None

    def _proposals(self, undos: Iterable[Undo], text: bytes) -> Iterator[tuple[Undo, _Step, bytes]]:
        for undo in undos:
            if not self._budget.spend(len(text)):
                return
            work = work_of(undo.cost, text)
            if not self._budget.allows(work):
                continue
            for description, undone in undo.propose(text):
                if undone != text and (key := sha256(undone).digest()) not in self._seen:
                    self._seen.add(key)
                    yield undo, _Step(undo.cause, description), undone
                if not (self._budget.spend(work) and self._budget.allows(work)):
                    break


def _finish(frame: Frame, steps: _Steps) -> Repair:
    outside = frame.before.removeprefix(BOM), frame.after
    before, after = (side if side.strip(PAD_BYTES + b"\0") else b"" for side in outside)
    if before or after:
        steps += (_Step("surrounded", "dropped the text around the envelope"),)
    elif any(b"\0" in side for side in outside):
        steps += (_Step("nul-fill", "removed NUL padding"),)
    texts = tuple(step.text for step in steps)
    return Repair(seal(frame.body), texts, steps[0].cause, before, after)
