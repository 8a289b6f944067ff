"""The cases of parts for --deep: a cut and a change at every byte, every order, and every cap."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._parts_table import join
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._recipes.frames import MIB
from tailseal_conformance._recipes.jobs import TEXT, built, flipped
from tailseal_conformance._recipes.large import sized
from tailseal_conformance._recipes.orders import of_parts
from tailseal_conformance._recipes.sets import part_header, part_set
from tailseal_conformance._table import EXIT_CODES

_SLICES = b"one\n", b"two\n", b"three\n"
_ONE, _TWO, _THREE = part_set(*_SLICES)
_BODY = part_header(2, 3, b"".join(_SLICES)) + b"two\n"


def cases(role: str) -> Iterator[Case]:
    yield from _joins() if role == "join" else _splits()
    trial = sized(role, 32 * MIB - 1, 3 * MIB, backwards=True)
    yield built(
        "deep-huge", "", "A whole of 32 MiB less a byte.", "PART-ANY-SIZE", trial, patience=6
    )


def _joins() -> Iterator[Case]:
    def case(family: str, name: str, purpose: str, rule: str, *files: bytes) -> Case:
        verdict, whole = join(files)
        trial = partial(Trial, stdout=whole, files=files)
        return built(f"deep-{family}", name, purpose, rule, trial, EXIT_CODES[verdict])

    for at in range(len(_TWO) - 1):  # A change to the final LF leaves a part that a search finds.
        purpose = f"Only {at} bytes of part 2 came."
        yield case("prefix", f"{at:03}", purpose, "PART-VERDICT", _ONE, _TWO[:at], _THREE)
        purpose = f"One bit of part 2's byte {at} is flipped."
        yield case("change", f"{at:03}", purpose, "PART-HEADER", _ONE, flipped(_TWO, at), _THREE)
    for at in range(len(_BODY)):
        purpose = f"One bit of byte {at} of part 2's body is flipped before it is sealed."
        yield case(
            "body", f"{at:03}", purpose, "PART-HEADER", _ONE, sealed(flipped(_BODY, at)), _THREE
        )
    yield from of_parts("deep-order", product("123x", repeat=4))


def _splits() -> Iterator[Case]:
    whole = TEXT * 9 + TEXT.replace(b"\n", b" ") * 30
    for cap in [*range(400, 464), *range(1120, 1136)]:
        trial = partial(Trial, whole, max_bytes=cap)
        yield built(
            "deep-cap", f"{cap:04}", f"A cap of {cap} bytes.", "PART-CAP PART-SLICES", trial
        )
    for size in range(1400, 1600, 3):
        trial = partial(Trial, b"x" * size, max_bytes=400)
        purpose = f"A whole of {size:,} bytes, which takes about ten parts."
        yield built("deep-size", str(size), purpose, "PART-CAP PART-SLICES", trial)
    purpose, many = "The count has five digits.", lambda: Trial(b"x" * 1_700_000, max_bytes=400)
    yield built("deep-many", "", purpose, "PART-ANY-SIZE", many, patience=18)
