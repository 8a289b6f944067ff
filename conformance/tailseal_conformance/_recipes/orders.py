"""Every order in which a few parts or frames can come. The plain statements of the specs give the results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._parts_table import join
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._recipes.frames import frame
from tailseal_conformance._recipes.jobs import PRINT, built
from tailseal_conformance._recipes.sets import part_header, part_set
from tailseal_conformance._stream_table import read_pipe, receive
from tailseal_conformance._table import EXIT_CODES

_PARTS = dict(zip("123", part_set(b"A", b"B", b"C"), strict=True))
_PARTS["x"] = sealed(part_header(2, 3, b"ABC") + b"X")


def cases(role: str) -> Iterator[Case]:
    if role == "join":
        yield from of_parts("order", permutations(_PARTS))
    elif role in ("verify-stream", "open-stream", "join-stream"):
        yield from of_frames("order", role, permutations(["1", "2", "3", "2l", "3l"], 3))


def of_parts(family: str, orders: Iterable[Sequence[str]]) -> Iterator[Case]:
    """Yield a case for each order of the parts 1, 2, 3 and x."""
    for order in orders:
        purpose = f"The parts come as {', '.join(order)}, where x is another part 2."
        verdict, whole = join(files := [_PARTS[name] for name in order])
        rule = "ONE-SET" if {"2", "x"} <= {*order} else "PROOF" if "x" in order else "ANY-ORDER"
        trial = partial(Trial, stdout=whole, files=files)
        yield built(family, "".join(order), purpose, f"PART-{rule}", trial, EXIT_CODES[verdict])


def of_frames(family: str, role: str, orders: Iterable[Sequence[str]]) -> Iterator[Case]:
    """Yield a case for each order of frames, which are named by their number and an l for a last frame."""
    for order in orders:
        frames = [frame(int(name[0]), f"<{name}>".encode(), last="l" in name) for name in order]
        exit_code, trial = reading(role, frames)
        rule = "REPEAT" if len({name[0] for name in order}) < len(order) else "ORDER"
        rule = "CONFLICT" if exit_code == EXIT_CODES["altered"] else rule
        purpose = f"The frames come as {', '.join(order)}, where l marks a last frame."
        yield built(
            family, "-".join(order), purpose, f"STREAM-{rule}", partial(replace, trial), exit_code
        )


def reading(role: str, frames: list[bytes]) -> tuple[int, Trial]:
    """Return the right exit code for these frames, and the trial."""
    if role == "join-stream":
        right = receive(frames)
        return EXIT_CODES[right.verdict], Trial(stdout=right.released, files=frames)
    right = read_pipe(data := b"".join(frames))
    return EXIT_CODES[right.verdict], Trial(data, right.released if role in PRINT else None)
