"""Streams with frames lost, repeated, moved, foreign or damaged, and what the spec makes of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from hypothesis import strategies as st

from tailseal_conformance._cases import Mismatch, Trial, compare
from tailseal_conformance._fuzz.envelope import (
    TEXT,
    as_whole_input,
    edited,
    literal,
    name_and_purpose,
    padded_envelopes,
)
from tailseal_conformance._process import Command
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._recipes.frames import ID, OTHER_ID, header
from tailseal_conformance._stream_table import Reading, read_pipe, receive
from tailseal_conformance._suites.stream import run_receiver
from tailseal_conformance._table import EXIT_CODES

_AUTHORITY = "spec/stream.md"
_NUMBERS = st.integers(1, 7) | st.sampled_from([10, 2**31, 2**32 + 1, 2**32 + 2, 10**15 - 1])
_IDS = st.sampled_from([ID] * 4 + [OTHER_ID, ID[:-1] + "0"])
_MISHAPS = ["lose", "repeat", "move", "stray", "bad-header", "damage", "damaged-copy"]


@st.composite
def _frames(draw: st.DrawFn) -> list[bytes]:
    """A whole stream, after up to three mishaps."""
    count = draw(st.integers(1, 5))
    bodies = [header(n, last=n == count) + draw(TEXT) for n in range(1, count + 1)]
    frames = [draw(padded_envelopes(body)) for body in bodies]
    for mishap in draw(st.lists(st.sampled_from(_MISHAPS), max_size=3)):
        if not frames:
            break
        at = draw(st.integers(0, len(frames) - 1))
        if mishap == "lose":
            del frames[at]
        elif mishap == "damage":
            frames[at] = draw(edited(frames[at]))
        else:
            extra = frames.pop(at) if mishap == "move" else draw(_extra(mishap, frames[at]))
            frames.insert(draw(st.integers(0, len(frames))), extra)
    return frames


@st.composite
def _extra(draw: st.DrawFn, mishap: str, frame: bytes) -> bytes:
    if mishap == "repeat":
        return frame
    if mishap == "damaged-copy":
        return draw(edited(frame))
    opening = header(draw(_NUMBERS), last=draw(st.booleans()), id=draw(_IDS))
    if mishap == "bad-header":
        opening = draw(edited(opening))
    return draw(padded_envelopes(opening + draw(TEXT)))


@dataclass(frozen=True)
class Pipes:
    role: str
    authority = _AUTHORITY

    def inputs(self) -> st.SearchStrategy[bytes]:
        return _frames().map(b"".join).flatmap(as_whole_input)

    def check(self, command: Command, given: bytes) -> Mismatch | None:
        right = read_pipe(given)
        released = right.released if self.role == "open-stream" else None
        return compare(command.run(given), EXIT_CODES[right.verdict], released)

    def show(self, given: bytes) -> str:
        return quote_bytes(given, 800)

    def recipe(self, given: bytes) -> str:
        return _recipe("pipe", "END", literal(given), read_pipe(given))


class Delivery(NamedTuple):
    messages: list[bytes]
    expected_id: str | None


class Messages:
    authority = _AUTHORITY

    def inputs(self) -> st.SearchStrategy[Delivery]:
        # A command needs at least one path.
        return st.builds(Delivery, _frames().filter(bool), st.none() | _IDS)

    def check(self, command: Command, given: Delivery) -> Mismatch | None:
        right = receive(*given)
        outcome = run_receiver(command, Trial(files=given.messages, stream_id=given.expected_id))
        return compare(outcome, EXIT_CODES[right.verdict], right.released)

    def show(self, given: Delivery) -> str:
        expecting = [f"with --id {given.expected_id}"] if given.expected_id else []
        return "\n".join([*(quote_bytes(message, 400) for message in given.messages), *expecting])

    def recipe(self, given: Delivery) -> str:
        right, with_id = receive(*given), f", id={given.expected_id!r}"
        return _recipe("messages", "GO-ON", repr(given.messages), right, with_id)


def _recipe(method: str, rule: str, given: str, right: Reading, more: str = "") -> str:
    named = name_and_purpose((given + more).encode())
    result = f"{right.released!r}, {right.missing}{more}"
    return f'StreamBook(book).{method}("{right.verdict}", {named}, "{rule}", {given}, {result})'
