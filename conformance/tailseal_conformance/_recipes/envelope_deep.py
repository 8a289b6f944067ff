"""The envelope's cases for --deep: a cut, a change and a pause at every byte, and very large bodies."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from hashlib import sha256

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._recipes.book import DIGEST, begin, end, prose, sealed
from tailseal_conformance._recipes.frames import MIB
from tailseal_conformance._recipes.jobs import built, flipped, job, under
from tailseal_conformance._recipes.large import sized
from tailseal_conformance._recipes.slow_io import SPLIT_READS
from tailseal_conformance._table import BOM, EXIT_CODES, body_of, verdict_of

HUGE = (4 << 30) + 5
_BODY = "caf\u00e9 \r\nTAILSEAL/\n\n".encode()
_MESSAGE = BOM + b"\r\n" + sealed(_BODY) + b" "


def cases(role: str) -> Iterator[Case]:
    whole = job(role, _BODY) if role == "seal" else _reading(role, _MESSAGE)
    for at in range(1, len(whole.stdin)):
        purpose, paused = f"The input pauses after byte {at}.", partial(under, whole, pauses=[at])
        yield built("deep-slow", f"{at:03}", purpose, "ENV-ANY-SIZE", paused, hint=SPLIT_READS)
    if role != "seal":
        yield from _sweeps(role)
    if role == "verify":
        purpose = "A body of 4 GiB and 5 bytes, generated into the pipe."
        trial = partial(Trial, begin(HUGE), feed=_huge)
        yield built("deep-huge", "", purpose, "ENV-ANY-SIZE ENV-LENGTH", trial, patience=30)
    else:
        purpose = "A body of 32 MiB less a byte, a length that a float cannot hold."
        yield built("deep-huge", "", purpose, "ENV-ANY-SIZE", sized(role, 32 * MIB - 1), patience=6)


def _reading(role: str, data: bytes) -> Trial:
    return Trial(data, (body_of(data) or b"") if role == "open" else None)


def _sweeps(role: str) -> Iterator[Case]:
    def case(family: str, at: int, purpose: str, rule: str, data: bytes) -> Case:
        trial = partial(_reading, role, data)
        return built(
            f"deep-{family}", f"{at:03}", purpose, rule, trial, EXIT_CODES[verdict_of(data)]
        )

    for at in range(len(_MESSAGE)):
        yield case(
            "prefix", at, f"The first {at} bytes of a message.", "ENV-TRUNCATED", _MESSAGE[:at]
        )
        yield case(
            "change", at, f"One bit of byte {at} is flipped.", "ENV-ORDER", flipped(_MESSAGE, at)
        )
    for bit in range(256):
        wrong = sealed(digest=b"%064x" % (int(DIGEST, 16) ^ 1 << bit))
        yield case("digest-bit", bit, f"Bit {bit} of the digest is flipped.", "ENV-DIGEST", wrong)


def _huge() -> Iterator[bytes]:
    block, digest = prose(MIB), sha256()
    yield begin(HUGE)
    for left in range(HUGE, 0, -MIB):
        digest.update(block[:left])
        yield block[:left]
    yield end(HUGE, digest.hexdigest().encode())
