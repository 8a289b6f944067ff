"""Every writer seals, and every reader opens: one that only agrees with itself stands out."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from tailseal_conformance._catalog import load_vectors
from tailseal_conformance._parallel import in_parallel
from tailseal_conformance._process import Adapter, in_role
from tailseal_conformance._suites import Mismatch, compare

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


def cross(
    commands: Mapping[str, Sequence[str]], seed: int, timeout: float, jobs: int | None
) -> list[Crossing]:
    samples = bodies(seed)

    def play(name: str, role: str) -> Adapter:
        return Adapter(in_role(commands[name], role), timeout)

    pairs = list(product(commands, samples))
    outcomes = in_parallel(
        lambda pair: play(pair[0], "seal").run(samples[pair[1]]), pairs, jobs, "seal"
    )
    sealed = dict(zip(pairs, outcomes, strict=True))

    def open_one(triple: tuple[str, str, str]) -> Crossing:
        writer, reader, body = triple
        envelope = sealed[writer, body]
        if failed := compare(envelope, 0, None, verdicts=False):
            return Crossing(
                *triple, Mismatch(f"{failed.got} from the writer", failed.wanted, envelope)
            )
        return Crossing(
            *triple, compare(play(reader, "open").run(envelope.stdout), 0, samples[body])
        )

    return in_parallel(open_one, list(product(commands, commands, samples)), jobs, "open")
