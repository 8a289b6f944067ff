"""A bounded search for the chain of undos that the digest proves."""

from __future__ import annotations

import heapq
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from tailseal._support.limits import SEARCH_LIMIT
from tailseal.damage._disguises import ANY_TRACE
from tailseal.damage._undos import (
    BODY_UNDOS,
    ENTITIES,
    VISIBLE_UNDOS,
    Undo,
    count_traces,
    some_from_lines,
)
from tailseal.envelope import (
    BEGIN_PATTERN,
    BOM,
    END_PATTERN,
    PAD_BYTES,
    TRACE,
    Bytes,
    NotIntactError,
    seal,
    unseal,
    verify,
)

_LONGEST_CHAIN = 4  # Of visible undos, and again of undos in the body.
# Work is counted, not timed, so that a repair gives the same result on every machine.
_PASSES = 330
_SMALLEST_BUDGET_BYTES = 1 << 19
_LARGEST_BUDGET_BYTES = 16 << 20
_HELD_BYTES = 32 << 20
_STEP_OVERHEAD_BYTES = 4096
_SLOW_BYTE_COST = 200

_BEGIN = re.compile(BEGIN_PATTERN)
_END = re.compile(END_PATTERN)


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


class _Frame(NamedTuple):
    """Text whose first trace is a sound begin line, and whose last is the matching end line."""

    before: bytes
    body: bytes
    after: bytes
    length: int
    digest: bytes

    def proves(self, body: bytes) -> bool:
        return len(body) == self.length and sha256(body).digest() == self.digest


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
    work = _PASSES * min(max(len(data), _SMALLEST_BUDGET_BYTES), _LARGEST_BUDGET_BYTES)
    return Search(data, work, is_strict=False).run()


class Search:
    """`work` is in bytes passed over. A strict search starts no undo that it cannot pay for."""

    def __init__(self, data: bytes, work: int, *, is_strict: bool) -> None:
        self._data = data
        self._budget = work
        self._is_strict = is_strict
        self._held_bytes = _HELD_BYTES // 4 if is_strict else _HELD_BYTES
        self._seen: set[bytes] = set()
        self.ran_out = False

    def run(self) -> Repair | None:
        queue: deque[tuple[bytes, tuple[_Step, ...]]] = deque([(self._data, ())])
        while queue:
            text, steps = queue.popleft()
            if frame := _find_frame(text):
                if proved := self._mend_body(frame):
                    return _finish(frame, proved[0], steps + proved[1])
                continue
            if len(steps) == _LONGEST_CHAIN:
                continue
            traces = count_traces(text)
            for step, undone in self._proposals((*VISIBLE_UNDOS, ENTITIES), text):
                # An undo that destroys a trace could hide the envelope that quotes this one.
                if count_traces(undone) >= traces:
                    # A sound frame is the most promising lead, so it goes first.
                    add = queue.appendleft if _find_frame(undone) else queue.append
                    add((undone, (*steps, step)))
        return None

    def _mend_body(self, frame: _Frame) -> tuple[bytes, tuple[_Step, ...]] | None:
        if frame.proves(frame.body):
            return frame.body, ()
        # Nearest to the declared length first, among chains of one length.
        heap: list[tuple[int, int, tuple[_Step, ...], bytes]] = [(0, 0, (), frame.body)]
        while heap and self._budget > 0:
            depth, _, steps, body = heapq.heappop(heap)
            for step, undone in self._proposals(BODY_UNDOS, body):
                if frame.proves(undone):
                    return undone, (*steps, step)
                if depth + 1 < _LONGEST_CHAIN:
                    distance = abs(len(undone) - frame.length)
                    heapq.heappush(heap, (depth + 1, distance, (*steps, step), undone))
                if len(heap) > 2 + self._held_bytes // (len(body) + 1):
                    heap = sorted(heap)[:-1]
            for text, undone in some_from_lines(body, len(body) - frame.length):
                if frame.proves(undone):
                    return undone, (*steps, _Step("escaped", text))
                if not self._spend(len(body)):
                    break
        return None

    def _proposals(self, undos: Iterable[Undo], text: bytes) -> Iterator[tuple[_Step, bytes]]:
        for undo in undos:
            if not self._spend(len(text)):
                return
            slow_bytes = text.count(undo.slow_byte) if undo.slow_byte else 0
            cost = undo.passes * len(text) + _SLOW_BYTE_COST * slow_bytes
            if self._cannot_pay(cost):
                continue
            for description, undone in undo.propose(text):
                if undone != text and (key := sha256(undone).digest()) not in self._seen:
                    self._seen.add(key)
                    yield _Step(undo.cause, description), undone
                if not self._spend(cost):
                    return
                if self._cannot_pay(cost):
                    break

    def _cannot_pay(self, cost: int) -> bool:
        is_too_costly = self._is_strict and cost > self._budget
        self.ran_out |= is_too_costly
        return is_too_costly

    def _spend(self, work: int) -> bool:
        self._budget -= work + _STEP_OVERHEAD_BYTES
        self.ran_out |= self._budget <= 0
        return self._budget > 0


def _find_frame(text: bytes) -> _Frame | None:
    begin = _BEGIN.match(text, max(text.find(TRACE), 0))
    end = _END.match(text, max(text.rfind(TRACE) - 1, 0))
    if not (begin and end and begin[1] == end[1] and begin.end() <= end.start()):
        return None
    before, after = text[: begin.start()], text[end.end() :]
    if ANY_TRACE.search(before) or ANY_TRACE.search(after):
        return None
    body = text[begin.end() : end.start()]
    return _Frame(before, body, after, int(begin[1]), bytes.fromhex(end[2].decode()))


def _finish(frame: _Frame, body: bytes, steps: tuple[_Step, ...]) -> Repair:
    outside = frame.before.removeprefix(BOM), frame.after
    before, after = (side if side.strip(PAD_BYTES + b"\0") else b"" for side in outside)
    if before or after:
        steps += (_Step("surrounded", "dropped the text around the envelope"),)
    elif any(b"\0" in side for side in outside):
        steps += (_Step("nul-fill", "removed NUL padding"),)
    return Repair(seal(body), tuple(step.text for step in steps), steps[0].cause, before, after)
