"""The cases of streams for --deep: a cut, a change and a pause at every byte, and every order."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._conditions import Conditions, Pause
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._recipes.envelope_deep import HUGE
from tailseal_conformance._recipes.frames import MIB, ONE, frame, header
from tailseal_conformance._recipes.jobs import TEXT, built, flipped, job, long_text, under
from tailseal_conformance._recipes.large import sized
from tailseal_conformance._recipes.orders import of_frames, reading
from tailseal_conformance._recipes.slow_io import SPLIT_READS

_BODY = header(2, last=True) + b"two\n"
_LAST = sealed(_BODY)


def cases(role: str) -> Iterator[Case]:
    if role == "seal-stream":
        yield from _writes()
        return
    yield from _sweeps(role)
    if role == "join-stream":
        return
    for at in range(len(_LAST)):
        purpose = f"The input pauses {at} bytes into the second frame."
        paused = partial(under, reading(role, [ONE, _LAST])[1], pauses=[len(ONE) + at])
        yield built("deep-slow", f"{at:03}", purpose, "ENV-ANY-SIZE", paused, hint=SPLIT_READS)
    purpose, trial = (
        "90,000 frames are held, which is nearly 16 MiB.",
        sized(role, 90_000, 1, backwards=True),
    )
    yield built("deep-many", "", purpose, "STREAM-LIMIT STREAM-ORDER", trial, patience=12)
    if role == "verify-stream":
        purpose, huge = (
            "A stream of over 4 GiB, generated into the pipe.",
            partial(Trial, feed=_huge),
        )
        yield built("deep-huge", "", purpose, "STREAM-LIMIT", huge, patience=30)


def _sweeps(role: str) -> Iterator[Case]:
    def case(family: str, name: str, purpose: str, rule: str, *frames: bytes) -> Case:
        exit_code, trial = reading(role, list(frames))
        return built(f"deep-{family}", name, purpose, rule, lambda: trial, exit_code)

    cut, damage = (
        ("STREAM-MESSAGE",) * 2 if role == "join-stream" else ("STREAM-CUT", "STREAM-DAMAGE")
    )
    for at in range(len(_LAST)):
        yield case(
            "prefix", f"{at:03}", f"Only {at} bytes of the last frame came.", cut, ONE, _LAST[:at]
        )
        purpose = f"One bit of the last frame's byte {at} is flipped."
        yield case("change", f"{at:03}", purpose, damage, ONE, flipped(_LAST, at))
    for at in range(len(_BODY)):
        purpose = f"One bit of byte {at} of the last frame's body is flipped before it is sealed."
        yield case("body", f"{at:03}", purpose, "STREAM-FRAME", ONE, sealed(flipped(_BODY, at)))
    yield from of_frames("deep-order", role, product(["1", "2", "2l", "3l"], repeat=4))


def _writes() -> Iterator[Case]:
    rules = "STREAM-CHARACTERS STREAM-PROMPT"
    for at in range(1, len(TEXT)):
        due = TEXT[:at].decode(errors="ignore").encode()
        trial = partial(Trial, TEXT, conditions=Conditions((Pause(at, due),)))
        yield built("deep-slow", f"{at:03}", f"The input pauses after byte {at}.", rules, trial)
    for shift in range(4):
        purpose = f"A character starts {shift} bytes before each MiB."
        faces = partial(_faces, 4 - shift)
        yield built(
            "deep-edge", str(shift), purpose, "STREAM-CHARACTERS STREAM-SIZE", faces, patience=3
        )
    purpose, many = (
        "1,100 reads of one byte.",
        partial(under, job("seal-stream", long_text(1100)), pauses=range(1, 1100)),
    )
    yield built("deep-many", "", purpose, "STREAM-NUMBERS", many, patience=3)
    huge = sized("seal-stream", 32 * MIB - 1)
    yield built("deep-huge", "", "32 MiB less a byte.", "STREAM-SIZE", huge, patience=6)


def _faces(letters: int) -> Trial:
    return Trial(b"a" * letters + "\U0001f600".encode() * (MIB // 2 + 9))


def _huge() -> Iterator[bytes]:
    block, count = long_text(MIB), HUGE // MIB + 1
    for number in range(1, count + 1):
        yield frame(number, block, last=number == count)
