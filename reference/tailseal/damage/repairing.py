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
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from tailseal._support.reading import SEARCH_LIMIT
from tailseal._support.sealing import bytes_received
from tailseal._support.text import is_utf8
from tailseal.damage._lines import ANY_TRACE, Damaged, count_traces, find_damaged
from tailseal.damage._undos import BODY_UNDOS, GUESSES, LINE_UNDOS
from tailseal.damage._undos.base import Cost, Guess, Shows, Undo
from tailseal.damage._undos.records import json_records
from tailseal.envelope import (
    BEGIN_KIND,
    BOM,
    END_KIND,
    LENGTH_KEY,
    LENGTH_PATTERN,
    PAD_BYTES,
    Bytes,
    NotIntactError,
    seal,
    unseal,
    verify,
)

_LONGEST_CHAIN = 4  # In each of the first two stages.
_HELD_BYTES = 32 << 20
_MOST_LEADS = 6
_FEWEST_TRIES = 100  # Each lead gets a quarter of the tries of the one before, down to this.
_GUESS_OVERHEAD = 2048
_COPY_UNDOS = [undo for undo in LINE_UNDOS if undo.drops_copies]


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


class _Proof(NamedTuple):
    """A restored envelope that the digest proves, and the steps that led to it."""

    damaged: Damaged
    steps: _Steps


class _Lead(NamedTuple):
    """A frame that guesses can start from. The more promising of two leads sorts first."""

    body_undos: int
    distance: int  # From the declared length.
    steps: _Steps
    damaged: Damaged


def repair(data: Bytes | str) -> Repair:
    """Undo what a channel did to an envelope, or raise NotIntactError. Nothing is made up."""
    data = bytes_received(data) if isinstance(data, str) else data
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
    """One search for the undos that restore a damaged message."""

    def __init__(self, data: bytes, budget: Budget) -> None:
        self._data = data
        self._budget = budget
        self._held_bytes = _HELD_BYTES // 4 if budget.is_strict else _HELD_BYTES
        self._seen: set[bytes] = set()
        self._leads: list[_Lead] = []
        self.tried_every_undo = False
        self.tried_every_guess = False

    def run(self) -> Repair | None:
        """Return the repair, or None if the budget finds none, or the result may be only a quotation."""
        proof = self._undo_lines()
        self.tried_every_undo = not self._budget.ran_out
        if not proof:
            self._budget.release_reserve()
            proof = self._guess()
        self.tried_every_guess = not self._budget.ran_out
        return _finish(*proof) if proof and not may_be_quoted(proof.damaged, self._data) else None

    def _undo_lines(self) -> _Proof | None:
        """Try chains of undos on the whole text, breadth first, and then on each body that they bring to light."""
        queue: deque[tuple[bytes, _Steps]] = deque([(self._data, ())])
        while queue:
            text, steps = queue.popleft()
            damaged = find_damaged(text)
            if damaged and damaged.proves(damaged.body):
                return _Proof(damaged, steps) if steps else self._with_best_cause(damaged)
            # Two copies of a message look like one frame, with a begin line and an end line inside.
            undos = _COPY_UNDOS if damaged else LINE_UNDOS
            without_lines = []
            for step, undone in self._whole_texts(
                undos if len(steps) < _LONGEST_CHAIN else [], text
            ):
                if not (found := find_damaged(undone)):
                    without_lines.append((undone, (*steps, step)))
                elif found.proves(found.body):
                    return _Proof(found, (*steps, step))
                else:
                    queue.appendleft((undone, (*steps, step)))
            # An undo that took a third of the text away is a good lead. The others keep their order.
            queue += sorted(without_lines, key=lambda entry: 3 * len(entry[0]) > 2 * len(text))
            if damaged and (
                proved := self._undo_body(_Lead(0, abs(damaged.excess), steps, damaged))
            ):
                return proved
        return None

    def _with_best_cause(self, whole: Damaged) -> _Proof:
        """Explain the text around a whole envelope by an undo, if one removes it.

        What stands around a whole envelope may be damage, such as a colour code, and no text.
        """
        if _has_text_around(whole):
            for step, undone in self._whole_texts(LINE_UNDOS, self._data):
                damaged = find_damaged(undone)
                if damaged and not _has_text_around(damaged) and damaged.proves(damaged.body):
                    return _Proof(damaged, (step,))
        return _Proof(whole, ())

    def _whole_texts(self, undos: list[Undo], text: bytes) -> Iterator[tuple[_Step, bytes]]:
        """Yield the results of these undos that destroy no trace of an envelope."""
        traces = count_traces(text)
        for undo, step, undone in self._proposals(undos, text):
            if undo.drops_copies or count_traces(undone) >= traces:
                yield step, undone

    def _undo_body(self, first: _Lead) -> _Proof | None:
        """Try chains of undos on one body, the most promising first."""
        heap = [first]
        self._keep_for_guesses(first)
        while heap and self._budget.left > 0:
            lead = heapq.heappop(heap)
            for _, step, undone in self._proposals(BODY_UNDOS, lead.damaged.body):
                damaged, steps = lead.damaged._replace(body=undone), (*lead.steps, step)
                if damaged.proves(undone):
                    return _Proof(damaged, steps)
                if not _is_worth_following(lead, damaged):
                    continue
                further = _Lead(lead.body_undos + 1, abs(damaged.excess), steps, damaged)
                self._keep_for_guesses(further)
                if further.body_undos < _LONGEST_CHAIN:
                    heapq.heappush(heap, further)
                if len(heap) > self._room_for(undone):
                    heap = sorted(heap)[:-1]
        return None

    def _room_for(self, body: bytes) -> int:
        """Return how many bodies of this size can be held at once."""
        return 2 + self._held_bytes // (len(body) + 1)

    def _keep_for_guesses(self, lead: _Lead) -> None:
        """Keep a lead for the last stage, if it is among the most promising."""
        most = min(_MOST_LEADS, self._room_for(lead.damaged.body) - 1)
        self._leads = sorted([*self._leads, lead])[:most]

    def _guess(self) -> _Proof | None:
        """Try each kind of guess on each kept lead."""
        for guess in GUESSES:
            for rank, lead in enumerate(self._leads):
                if guess.after and all(step.cause != guess.after for step in lead.steps):
                    continue
                most = max(guess.most >> 2 * rank, min(guess.most, _FEWEST_TRIES))
                if damaged := self._try(guess._replace(most=most), lead.damaged):
                    return _Proof(damaged, (*lead.steps, _Step(guess.cause, guess.step)))
        return None

    def _try(self, guess: Guess, damaged: Damaged) -> Damaged | None:
        """Try the bodies of one guess, within half of the budget that is left."""
        if not self._budget.spend(len(damaged.body)):
            return None
        work = work_of(guess.cost, damaged.body)
        if not self._budget.allows(work):
            return None
        # A wrong guess must leave something for the next.
        stop_at = (self._budget.left - work) // 2
        for body in islice(guess.bodies(damaged), guess.most):
            if damaged.proves(body):
                return damaged._replace(body=body)
            self._budget.spend(work + len(body), _GUESS_OVERHEAD)
            if self._budget.left <= stop_at:
                self._budget.ran_out = True
                break
            work = 0
        return None

    def _proposals(self, undos: Iterable[Undo], text: bytes) -> Iterator[tuple[Undo, _Step, bytes]]:
        """Yield each new result of these undos, while the budget lasts."""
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


def _is_worth_following(lead: _Lead, undone: Damaged) -> bool:
    """Whether to try more undos after this one.

    Most undos of a body can be done in any order, so one order of each set is enough.
    """
    if lead.body_undos and abs(undone.excess) > lead.distance:
        return False  # An undo that leads away from the declared length is tried as the first.
    # One that turns text into bytes that are no text is tried as the last.
    return is_utf8(undone.body) or not is_utf8(lead.damaged.body)


def _has_text_around(damaged: Damaged) -> bool:
    """Whether anything but padding stands outside the envelope."""
    return any(
        _is_dropped(side, damaged, ()) for side in (damaged.before.removeprefix(BOM), damaged.after)
    )


def _finish(damaged: Damaged, steps: _Steps) -> Repair:
    """Build the repair from a proved envelope, with a step for whatever was dropped around it."""
    outside = damaged.before.removeprefix(BOM), damaged.after
    before, after = (side if _is_dropped(side, damaged, steps) else b"" for side in outside)
    if before or after:
        steps += (_Step("surrounded", "dropped the text around the envelope"),)
    elif any(b"\0" in side for side in outside):
        steps += (_Step("nul-fill", "removed NUL padding"),)
    texts = tuple(step.text for step in steps)
    return Repair(seal(damaged.body), texts, steps[0].cause if steps else None, before, after)


def _is_dropped(side: bytes, damaged: Damaged, steps: _Steps) -> bool:
    """Whether the text on one side of the envelope is lost by the repair."""
    text = side.strip(PAD_BYTES + b"\0")
    was_moved_in = any(step.cause == "reordered" for step in steps) and text in damaged.body
    return bool(text) and not was_moved_in


# The work that a search may do. It is counted, not timed, so every machine gives the same result.
#
# The unit is one byte passed over once, which takes about a nanosecond.

PASSES = 330
_SMALLEST_BYTES = 1 << 19
_LARGEST_BYTES = 16 << 20
_STEP_OVERHEAD = 4096

# A diagnosis comes unasked with every failed verdict, so it gets no more than a small repair does.
SMALL_WORK = PASSES * _SMALLEST_BYTES


def work_for_repair(size: int) -> int:
    """Return the budget of a repair, which grows with the input's size."""
    return PASSES * min(max(size, _SMALLEST_BYTES), _LARGEST_BYTES)


def work_of(cost: Cost, text: bytes) -> int:
    """Return what one proposal costs on this text."""
    slow = sum(each * text.count(sign) for sign, each in cost.slow.items())
    return cost.passes * len(text) + slow


class Budget:
    """A strict budget starts nothing that it cannot pay for. Another may overdraw once."""

    def __init__(self, work: int, *, is_strict: bool) -> None:
        self.left = work
        self.spent = 0
        self.is_strict = is_strict
        self.ran_out = False
        self._reserve = work // 3

    def release_reserve(self) -> None:
        """Make sure that something is left for the last stage, whatever the others have spent."""
        self.left, self.ran_out = max(self.left, self._reserve), False

    def allows(self, work: int) -> bool:
        """Whether work of this size may start."""
        is_allowed = self.left > 0 and not (self.is_strict and work > self.left)
        self.ran_out |= not is_allowed
        return is_allowed

    def spend(self, work: int, overhead: int = _STEP_OVERHEAD) -> bool:
        """Charge work to the budget. Return whether anything is left."""
        self.left -= work + overhead
        self.spent += work + overhead
        return self.allows(0)


# Whether a proved envelope may be only a quotation, in a message whose own lines are disguised.
#
# A frame has no trace outside it. But a trace can hide there: behind an invisible character, or
# divided between two records of a log.

_MOST_LINES = 100
_REST_OF_A_LINE = re.compile(
    rb"(?:%b|%b)%b%b(?=[\s\\])" % (BEGIN_KIND, END_KIND, LENGTH_KEY, LENGTH_PATTERN)
)


def may_be_quoted(damaged: Damaged, data: bytes) -> bool:
    """Whether a proved envelope may be only quoted by another message. `data` is the input before any undo."""
    outside = damaged.before + b"\n" + damaged.after
    for undo in LINE_UNDOS:
        if undo.shows is Shows.ANYWHERE:
            outside = next(undo.propose(outside), ("", outside))[1]
    if ANY_TRACE.search(outside) or _has_a_longer_message(data, damaged):
        return True
    _, joined = next(json_records(data), ("", b""))
    return _has_a_longer_message(joined, damaged)


def _has_a_longer_message(text: bytes, damaged: Damaged) -> bool:
    """Whether the text has a line, outside this body, that declares a longer message, which could quote this one."""
    longer = (line for line in _REST_OF_A_LINE.finditer(text) if int(line[1]) > damaged.length)
    return any(line[0] not in damaged.body for line in islice(longer, _MOST_LINES))
