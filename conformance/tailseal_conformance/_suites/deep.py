"""Envelope cases that are too many, too slow or too large to commit."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from hashlib import sha256

from tailseal_conformance._recipes.book import DIGEST, begin, end, prose, sealed
from tailseal_conformance._suites import Case
from tailseal_conformance._table import BOM, EXIT_CODES, WIDE_TRACE, body_of, verdict_of

_BODY = "caf\u00e9 \r\nTAILSEAL/\n\n".encode()
_MESSAGE = BOM + b"\r\n" + sealed(_BODY) + b" "
_BLOCK = 1 << 20
_HUGE = (4 << 30) + 5
_PAUSE_SECONDS = 0.004
_START_UP_SECONDS = 0.3


def cases(role: str) -> list[Case]:
    found = [*_slow(role)]
    if role != "seal":
        found += _sweeps(role)
    if role == "verify":
        purpose = "A body of 4 GiB and 5 bytes, generated into the pipe."
        rules = ("ENV-ANY-SIZE", "ENV-LENGTH")
        return [
            *found,
            Case("deep-huge", "deep-huge", purpose, rules, begin(_HUGE), feed=_huge, patience=30),
        ]
    large = (prose(_BLOCK) * 32)[:-1]  # A float cannot hold this length.
    data = large if role == "seal" else sealed(large)
    return [
        *found,
        replace(
            _case(role, "huge", "", "A body of 32 MiB less a byte.", "ENV-ANY-SIZE", data),
            patience=6,
        ),
    ]


def _case(role: str, family: str, name: str, purpose: str, rule: str, data: bytes) -> Case:
    about = f"deep-{family}-{name}".rstrip("-"), f"deep-{family}", purpose
    if role == "seal":
        return Case(*about, ("ENV-WRITE",), data, 0, sealed(data))
    stdout = (body_of(data) or b"") if role == "open" else None
    return Case(*about, (rule,), data, EXIT_CODES[verdict_of(data)], stdout)


def _sweeps(role: str) -> Iterator[Case]:
    for at in range(len(_MESSAGE)):
        yield _case(
            role,
            "prefix",
            f"{at:03}",
            f"The first {at} bytes of a message.",
            "ENV-TRUNCATED",
            _MESSAGE[:at],
        )
        changed = _MESSAGE[:at] + bytes([_MESSAGE[at] ^ 1]) + _MESSAGE[at + 1 :]
        yield _case(
            role, "change", f"{at:03}", f"One bit of byte {at} is flipped.", "ENV-ORDER", changed
        )
    for bit in range(256):
        wrong = b"%064x" % (int(DIGEST, 16) ^ 1 << bit)
        purpose = f"Bit {bit} of the digest is flipped."
        yield _case(role, "digest-bit", f"{bit:03}", purpose, "ENV-DIGEST", sealed(digest=wrong))


def _slow(role: str) -> Iterator[Case]:
    inputs = {"body": _BODY}
    if role != "seal":
        inputs = {
            "intact": _MESSAGE,
            "text-after": _MESSAGE + b"x",
            "cut": _MESSAGE[:-9],
            "version-12": BOM + b"TAILSEAL/12",
            "trace": b"see TAILSEAL/",
            "utf-16-trace": WIDE_TRACE,
        }
    for name, data in inputs.items():
        for size in (1, 7):
            purpose = f"Input ({name}) arrives {size} at a time, with pauses."
            case = _case(role, "slow", f"{name}-by-{size}", purpose, "ENV-READ-ERROR", data)
            yield replace(case, feed=partial(_dribble, data, size), patience=2)


def _dribble(data: bytes, size: int) -> Iterator[bytes]:
    for at in range(0, len(data), size):
        yield data[at : at + size]
        # Bytes sent before a slow runtime has started would reach it in one read.
        time.sleep(_PAUSE_SECONDS if at else _START_UP_SECONDS)


def _huge() -> Iterator[bytes]:
    block, digest = prose(_BLOCK), sha256()
    yield begin(_HUGE)
    for left in range(_HUGE, 0, -_BLOCK):
        digest.update(block[:left])
        yield block[:left]
    yield end(_HUGE, digest.hexdigest().encode())
