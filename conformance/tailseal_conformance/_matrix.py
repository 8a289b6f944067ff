"""Every writer seals, and every reader opens: one that only agrees with itself stands out."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from tailseal_conformance._cases import Mismatch, Trial, compare
from tailseal_conformance._catalog import load_vectors
from tailseal_conformance._parallel import in_parallel
from tailseal_conformance._process import Command, Outcome, in_role
from tailseal_conformance._stream_table import envelopes_in
from tailseal_conformance._suites.stream import run_receiver

_AWKWARD = (
    "intact-awkward-body",
    "intact-empty",
    "intact-no-final-lf",
    "intact-only-padding",
    "intact-every-byte",
    "intact-bom-in-body",
    "intact-nested",
    "intact-character-across-128k",
    "crlf-mixed-in-body",
)
_GENERATED_SIZES = (1, 30, 300, 4769, 70_000, 1_100_000)
_SMALLEST_CAP = 400
_PARTS_WANTED = 5

Player = Callable[[str], Command]  # One implementation, in the role that is asked for.
Written = tuple[Outcome, list[bytes]]  # How the writer ended, and the messages that it made.


@dataclass(frozen=True)
class Crossing:
    writer: str
    reader: str
    body: str
    mismatch: Mismatch | None


def bodies(seed: int) -> dict[str, bytes]:
    chance = random.Random(seed)
    found = {v.id: v.body or b"" for v in load_vectors() if v.id in _AWKWARD}
    for size in _GENERATED_SIZES:
        found[f"random-bytes-{size}"] = chance.randbytes(size)
    for size in _GENERATED_SIZES[:-1]:
        found[f"random-text-{size}"] = "".join(
            chance.choices("ab \t\r\n\u00e9\U0001f600", k=size)
        ).encode()
    return found


def _seal(play: Player, body: bytes) -> Written:
    outcome = play("seal").run(body)
    return outcome, [outcome.stdout]


def _open(play: Player, messages: list[bytes], body: bytes) -> Mismatch | None:
    return compare(play("open").run(messages[0]), 0, body)


def _split(play: Player, body: bytes) -> Written:
    cap = _SMALLEST_CAP + len(body) // _PARTS_WANTED
    with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
        outcome = play("split").run(body, ["--max-bytes", str(cap), "-o", folder])
        files = sorted(path for path in Path(folder).iterdir() if path.is_file())
        return outcome, [path.read_bytes() for path in files]


def _join(play: Player, parts: list[bytes], body: bytes) -> Mismatch | None:
    return compare(run_receiver(play("join"), Trial(files=parts[::-1])), 0, body)


def _seal_stream(play: Player, body: bytes) -> Written:
    outcome = play("seal-stream").run(body, wanted_bytes=len(body))
    return outcome, [outcome.stdout]


def _open_and_join_stream(play: Player, messages: list[bytes], body: bytes) -> Mismatch | None:
    """Read it from a pipe, and then as separate messages with the last one first."""
    frames = envelopes_in(messages[0])[0][::-1]
    return compare(play("open-stream").run(messages[0]), 0, body) or compare(
        run_receiver(play("join-stream"), Trial(files=frames)), 0, body
    )


class Route(NamedTuple):
    write: Callable[[Player, bytes], Written]
    read: Callable[[Player, list[bytes], bytes], Mismatch | None]
    ports: tuple[str, ...]  # Those of ours that implement the suite.


ROUTES = {
    "envelope": Route(_seal, _open, ("js", "go", "rust", "c", "java")),
    "parts": Route(_split, _join, ("js", "go", "rust")),
    "stream": Route(_seal_stream, _open_and_join_stream, ("js", "go", "rust")),
}


def cross(
    route: Route, commands: Mapping[str, Sequence[str]], seed: int, timeout: float, jobs: int | None
) -> list[Crossing]:
    samples = bodies(seed)

    def player(name: str) -> Player:
        return lambda role: Command(in_role(commands[name], role), timeout)

    pairs = list(product(commands, samples))
    results = in_parallel(
        lambda pair: route.write(player(pair[0]), samples[pair[1]]), pairs, jobs, "seal"
    )
    written = dict(zip(pairs, results, strict=True))

    def read_one(triple: tuple[str, str, str]) -> Crossing:
        writer, reader, body = triple
        outcome, messages = written[writer, body]
        if failed := compare(outcome, 0, None, verdicts=False):
            return Crossing(
                *triple, Mismatch(f"{failed.got} from the writer", failed.wanted, outcome)
            )
        return Crossing(*triple, route.read(player(reader), messages, samples[body]))

    return in_parallel(read_one, list(product(commands, commands, samples)), jobs, "open")
