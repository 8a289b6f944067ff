"""A read fails, a write fails, or the command is stopped. None may pass for the end of the job."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._conditions import FULL_AT, SIGNALS, Trouble, Unreadable
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._recipes.frames import frame
from tailseal_conformance._recipes.jobs import (
    KIB,
    PLAIN,
    PRINT,
    TAKE_PATHS,
    built,
    job,
    long_text,
    under,
)
from tailseal_conformance._suites import WRITERS
from tailseal_conformance._table import FAILED

_LONG = 300 * KIB  # More than a pipe or a buffer holds.
_HINTS = {
    "read-error": "take a read error for the end of the input; check the result of each read",
    "unreadable": "take an input that cannot be read for a damaged or absent one; exit 1",
    "write-error": "miss a write that failed or fell short; check each one, and the last flush and close",
    "stopped": "finish its job when a signal stops it, as in a `finally` or an exit handler",
}
Recipe = tuple[str, str, Callable[[], Trial]]  # A name, a purpose and a trial.


def cases(role: str) -> Iterator[Case]:
    control = built("control", "", "", "", partial(job, role))
    last = "STREAM-LAST " * (role == "seal-stream")
    unreadable = "PART-RESENT" if role == "join" else "STREAM-GO-ON"
    for family, rules, recipes in [
        ("read-error", f"{last}ENV-READ-ERROR", _read_errors(role)),
        ("unreadable", f"{unreadable} ENV-READ-ERROR", _unreadable_files(role)),
        ("write-error", "ENV-WRITE-ERROR", _write_errors(role)),
        ("stopped", f"{last}ENV-STOPPED", _stops(role)),
    ]:
        for name, purpose, trial in recipes:
            case = built(family, name, purpose, rules, trial, FAILED, hint=_HINTS[family])
            yield replace(case, control=control)


def _cut(role: str, trouble: Trouble, keep: int | None = None, data: bytes = PLAIN) -> Trial:
    """Return the ordinary job, with trouble after `keep` bytes of its input."""
    trial = job(role, data)
    stdout = {"open": b"", "open-stream": data}.get(role)  # A stream's reader may release a start.
    return under(replace(trial, stdin=trial.stdin[:keep], stdout=stdout), trouble)


def _read_errors(role: str) -> Iterator[Recipe]:
    if role in TAKE_PATHS:
        return
    failing = partial(_cut, role, Trouble.READ_ERROR)
    yield "at-start", "The first read fails.", partial(failing, 0)
    yield "at-end", "All of the input arrives, and a read fails in place of its end.", failing
    yield "after-2", "A read fails after two bytes.", partial(failing, 2)
    yield "after-36", "A read fails after 36 bytes.", partial(failing, 36)
    purpose = "A read fails after more than a buffer holds."
    yield "late", purpose, lambda: failing(_LONG // 2 - 999, long_text(_LONG))
    if role in WRITERS:
        return
    yield "in-digest", "A read fails inside the last digest.", partial(failing, -20)
    purpose = "A read fails in plain text, so a trace may be still to come."
    yield "in-text", purpose, lambda: replace(failing(), stdin=PLAIN * 9)
    if role.endswith("stream"):
        purpose = "A read fails between two frames."
        yield (
            "between-frames",
            purpose,
            partial(failing, len(frame(1, PLAIN[: len(PLAIN) // 2 + 1]))),
        )


def _unreadable_files(role: str) -> Iterator[Recipe]:
    def with_file(kind: Unreadable, at: int, replaces: int) -> Trial:
        trial = job(role)
        files = [*trial.files[:at], kind, *trial.files[at + replaces :]]
        return replace(trial, files=files, stdout=b"" if role == "join" else PLAIN)

    for kind in Unreadable if role in TAKE_PATHS else ():
        name, what = kind.name.lower().replace("_", "-"), kind.value.capitalize()
        yield (
            f"{name}-for-piece",
            f"{what} stands for the second piece.",
            partial(with_file, kind, 1, 1),
        )
        yield (
            f"{name}-first",
            f"{what} comes before all the pieces.",
            partial(with_file, kind, 0, 0),
        )
        yield f"{name}-last", f"{what} comes after all the pieces.", partial(with_file, kind, 2, 0)


def _write_errors(role: str) -> Iterator[Recipe]:
    def failing(trouble: Trouble, size: int, room: Callable[[int], int] = lambda whole: 0) -> Trial:
        """`room` is given the size of the shortest right output."""
        data = long_text(size)
        output = {"seal": sealed(data), "seal-stream": frame(1, data, last=True)}.get(role, data)
        return under(replace(job(role, data), stdout=None), trouble, room=room(len(output)))

    def split_failing(size: int, cap: int) -> Trial:
        return under(Trial(long_text(size), max_bytes=cap), Trouble.DISK_FULL, room=FULL_AT - 1)

    if role == "split":
        purpose = "The disk fills within the last bytes of the only part."
        yield "end-of-part", purpose, partial(split_failing, FULL_AT - 240, 2 * FULL_AT)
        purpose = "The first part does not fit on the disk, and the second does."
        yield "first-part", purpose, partial(split_failing, FULL_AT + 60 * KIB, FULL_AT + 50 * KIB)
    if role not in PRINT:
        return
    full, closed = partial(failing, Trouble.DISK_FULL), partial(failing, Trouble.OUTPUT_CLOSED)
    yield (
        "disk-full",
        "No byte of a short output fits, which may show only at the flush.",
        partial(full, 40),
    )
    yield (
        "last-byte",
        "All of a short output fits but its last byte.",
        partial(full, 40, lambda n: n - 1),
    )
    yield (
        "half-way",
        "The disk fills half-way through a long output.",
        partial(full, _LONG, lambda n: n // 2),
    )
    yield (
        "last-byte-of-long",
        "All of a long output fits but its last byte.",
        partial(full, _LONG, lambda n: n - 1),
    )
    yield "closed-pipe", "Nobody reads a short output.", partial(closed, 40)
    yield "closed-pipe-long", "Nobody reads a long output.", partial(closed, _LONG)


def _stops(role: str) -> Iterator[Recipe]:
    for trouble in () if role in TAKE_PATHS else SIGNALS:
        purpose = f"{trouble.name} comes while the command waits for more input."
        yield trouble.name.lower(), purpose, partial(_cut, role, trouble)
