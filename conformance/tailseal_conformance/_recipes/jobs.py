"""What the recipes of built cases write with: each role's ordinary job on some data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._conditions import Conditions, Pause, Trouble
from tailseal_conformance._recipes.book import prose, sealed
from tailseal_conformance._recipes.frames import MIB, frame
from tailseal_conformance._recipes.sets import part_set

KIB = 1 << 10
TAKE_PATHS = ("join", "join-stream")
PRINT = ("open", "seal", "join", "open-stream", "seal-stream", "join-stream")
# No fault but the one that a case is about should show on the first. The second is for cutting up.
PLAIN = b"Do not publish the menu before Monday noon.\n"
TEXT = "Do not\r\npublish the caf\u00e9's \u20ac5 menu \U0001f600.\n".encode()


def long_text(size: int) -> bytes:
    """Return text of this size. Its period is odd, so that no two buffers of it are alike."""
    block = prose(100_003)
    return (block * (size // len(block) + 1))[:size]


def flipped(data: bytes, at: int) -> bytes:
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def sliced(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def frames_of(slices: Sequence[bytes]) -> list[bytes]:
    return [frame(n, piece, last=n == len(slices)) for n, piece in enumerate(slices, 1)]


def job(role: str, data: bytes = PLAIN, size: int = 0, *, backwards: bool = False) -> Trial:
    """Return the trial in which a role does its work on `data`, and all goes well.

    Parts and frames hold `size` bytes each. By default there are two.
    """
    slices, step = sliced(data, size or len(data) // 2 + 1), -1 if backwards else 1
    stdout = data if role in PRINT else None
    if role in ("verify", "open"):
        return Trial(sealed(data), stdout)
    if role in ("verify-stream", "open-stream"):
        return Trial(b"".join(frames_of(slices)[::step]), stdout)
    if role in TAKE_PATHS:
        files = part_set(*slices) if role == "join" else frames_of(slices)
        return Trial(stdout=data, files=files[::step])
    if role == "split":
        return Trial(data, max_bytes=min(size or len(data), 4 * MIB) + 400)
    return Trial(data, sealed(data) if role == "seal" else None)


def under(
    trial: Trial, trouble: Trouble | None = None, pauses: Sequence[int] = (), room: int = 0
) -> Trial:
    return replace(trial, conditions=Conditions(tuple(map(Pause, pauses)), trouble, room))


def built(
    family: str,
    name: str,
    purpose: str,
    rules: str,
    trial: Callable[[], Trial],
    exit_code: int = 0,
    *,
    hint: str | None = None,
    patience: float = 1,
) -> Case:
    """Return a case. `rules` are whole ids, between spaces."""
    about = f"{family}-{name}".rstrip("-"), family, purpose, tuple(rules.split())
    return Case(*about, exit_code, trial, patience=patience, hint=hint)
