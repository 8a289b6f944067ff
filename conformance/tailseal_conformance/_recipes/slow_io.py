"""Input that arrives in several reads, and streams that do not block. The result has to be the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._conditions import Trouble
from tailseal_conformance._recipes.book import begin, sealed
from tailseal_conformance._recipes.frames import ONE, THREE, TWO, WHOLE
from tailseal_conformance._recipes.jobs import (
    KIB,
    PRINT,
    TAKE_PATHS,
    TEXT,
    built,
    job,
    long_text,
    under,
)
from tailseal_conformance._suites import WRITERS
from tailseal_conformance._table import BOM, EXIT_CODES, WIDE_TRACE

SPLIT_READS = (
    "depend on how its input is split into reads; a read can return any number of bytes, even one"
)
_MESSAGE = BOM + b"\r\n" + sealed(TEXT) + b" "
_STREAM = BOM + b" " + ONE + b"\r\n" + THREE[:-1] + TWO + b" "
# What any reader makes of these. Each is a name, an input, its verdict and what is released.
_FOREIGN = [
    ("version-12", BOM + b"TAILSEAL/12", "unsupported", b""),
    ("trace", b"see TAILTAILSEAL/", "altered", b""),
    ("utf-16-trace", b"xT\0" + WIDE_TRACE, "altered", b""),
    ("second-bom", BOM + BOM, "unsealed", b""),
    ("bom-after-padding", b"   " + BOM + ONE, "altered", b""),
    ("16-digits", begin(10**15), "altered", b""),
]
_ENVELOPES = [
    ("intact", _MESSAGE, "intact", TEXT),
    ("text-after", _MESSAGE + b"x", "altered", b""),
    ("cut", _MESSAGE[:-9], "truncated", b""),
]
_STREAMS = [
    ("intact", _STREAM, "intact", WHOLE),
    ("text-after", _STREAM + b"x", "altered", WHOLE),
    ("cut", _STREAM[:-9], "truncated", b"one\n"),
    ("bom-between", ONE[:-1] + BOM + TWO, "altered", b"one\n"),
]


def cases(role: str) -> Iterator[Case]:
    if role not in TAKE_PATHS:
        yield from _in_pieces(role)
        hint = "take a non-blocking read with no data yet (EAGAIN) for an error or the end; wait"
        purpose = "Standard input is non-blocking, and is empty for a while."
        trial = partial(_non_blocking_input, role)
        yield built("non-blocking", "input", purpose, "ENV-READ-ERROR", trial, hint=hint)
    if role in PRINT:
        hint = "give up or lose bytes when a non-blocking output is full (EAGAIN); wait, and write the rest"
        purpose = "Standard output is non-blocking, and is full for a while."
        trial = partial(_non_blocking_output, role)
        yield built("non-blocking", "output", purpose, "ENV-WRITE-ERROR", trial, hint=hint)


def _non_blocking_input(role: str) -> Trial:
    trial = job(role)
    size = len(trial.stdin)
    return under(trial, Trouble.NON_BLOCKING_INPUT, [2, 36, size - 5, size])


def _non_blocking_output(role: str) -> Trial:
    return under(job(role, long_text(300 * KIB)), Trouble.NON_BLOCKING_OUTPUT)


def _in_pieces(role: str) -> Iterator[Case]:
    if role in WRITERS:
        inputs = [("text", job(role, TEXT * 3, 20), 0)]
    else:
        own = _STREAMS if role.endswith("stream") else _ENVELOPES
        inputs = [
            (name, Trial(data, released if role in PRINT else None), EXIT_CODES[verdict])
            for name, data, verdict, released in [*own, *_FOREIGN]
        ]
    for number, (name, trial, exit_code) in enumerate(inputs):
        for size in (1, 7) if number else (1, 2, 7, 64):
            purpose = f"The input ({name}) arrives in pieces of size {size}. Each piece waits until the last is read."
            paused = partial(
                under, trial, pauses=[*range(size, len(trial.stdin), size), len(trial.stdin)]
            )
            about = f"{name}-by-{size}", purpose, "ENV-ANY-SIZE"
            yield built("slow", *about, paused, exit_code, hint=SPLIT_READS)
    purpose = "A short read comes after a long one, and leaves old bytes in a buffer."
    yield built(
        "slow", "long-then-short", purpose, "ENV-ANY-SIZE", partial(_uneven, role), hint=SPLIT_READS
    )
    if role == "split":
        purpose = "A splitter cuts by the whole, and not by its reads."
        lines = replace(job(role, TEXT * 60), max_bytes=400)
        paused = partial(under, lines, pauses=range(29, len(lines.stdin), 29))
        yield built("slow", "many-parts", purpose, "ENV-ANY-SIZE", paused, hint=SPLIT_READS)


def _uneven(role: str) -> Trial:
    trial = job(role, long_text(100 * KIB))
    size = len(trial.stdin)
    return under(trial, pauses=[4 * KIB, 4 * KIB + 1, 64 * KIB, 64 * KIB + 3, size - 70, size - 1])
