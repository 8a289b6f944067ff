"""Sizes and limits: input that is larger than a buffer, and more pieces than a stack or a counter holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tailseal_conformance._cases import Case, Trial
from tailseal_conformance._recipes.book import GOOD, sealed
from tailseal_conformance._recipes.frames import MIB, ONE, THREE, TWO, WHOLE, filling, frame
from tailseal_conformance._recipes.jobs import (
    KIB,
    PLAIN,
    PRINT,
    built,
    flipped,
    frames_of,
    job,
    long_text,
)
from tailseal_conformance._recipes.sets import part_header
from tailseal_conformance._table import EXIT_CODES, TRACE

_TOO_LARGE = (
    "go wrong on a large input alone; look for a buffer of a fixed size, a limit that is too low, "
    "and what happens past a limit"
)
_TOO_MANY = (
    "fail on many pieces alone; look for recursion, a table of a fixed size, a narrow counter, "
    "or files that stay open"
)
_AT_LIMIT, _PAST_ANY_LIMIT = 32 * MIB, 33 * MIB + 1  # Any limit that is as low as it may be.
_MAY_FAIL = "Past its limit an implementation can exit 1. It cannot give a wrong result."
Recipe = tuple[str, str, str, str, Callable[[], Trial]]  # Name, purpose, rules, verdict and trial.


def cases(role: str) -> Iterator[Case]:
    recipes = {"verify": _envelopes, "open": _envelopes, "join": _parts, "split": _splits}
    if role == "split":
        yield from _small_caps()
    other = _writers if role.startswith("seal") else _streams
    for name, purpose, rules, verdict, trial in recipes.get(role, other)(role):
        family, _, name = name.partition("-")
        hint = _TOO_MANY if family == "many" else _TOO_LARGE
        case = built(
            family, name, purpose, rules, trial, EXIT_CODES[verdict], hint=hint, patience=6
        )
        yield replace(case, may_fail=name.startswith("past-") and role != "join-stream")


def _small_caps() -> Iterator[Case]:
    whole = "\U0001f600".encode() * 40
    for cap in (200, 230, 236, 238, 240, 242, 244, 250, 300, 399):
        purpose = f"A cap of {cap} bytes can be refused. Otherwise the split has to be right."
        trial = partial(Trial, whole, max_bytes=cap)
        yield replace(built("split", f"cap-{cap}", purpose, "PART-SMALL-CAP", trial), may_fail=True)


def sized(role: str, total: int, size: int = 0, *, backwards: bool = False) -> Callable[[], Trial]:
    """Return a maker of the ordinary job on `total` bytes, in pieces of `size`."""
    return lambda: job(role, long_text(total), size, backwards=backwards)


def _envelopes(role: str) -> Iterator[Recipe]:
    def refused(data: Callable[[], bytes]) -> Callable[[], Trial]:
        return lambda: Trial(data(), b"" if role == "open" else None)

    def body() -> bytes:
        return long_text(3 * MIB)

    rule = "ENV-ANY-SIZE"
    size = _PAST_ANY_LIMIT if role == "verify" else _AT_LIMIT
    if role == "open":
        yield "large-past-limit", _MAY_FAIL, rule, "intact", sized(role, _PAST_ANY_LIMIT)
    yield "large-body", f"A body of {size:,} bytes.", rule, "intact", sized(role, size)
    purpose = "Only the last byte of a body of 3 MiB is changed."
    yield (
        "large-changed",
        purpose,
        rule,
        "altered",
        refused(lambda: flipped(sealed(body()), 3 * MIB + 31)),
    )
    yield (
        "large-cut",
        "A body of 3 MiB lacks its end line.",
        rule,
        "truncated",
        refused(lambda: sealed(body())[:-101]),
    )
    yield (
        "large-trace",
        "The only trace follows 3 MiB of text.",
        rule,
        "altered",
        refused(lambda: body() + TRACE),
    )
    yield "large-text", "3 MiB of text has no trace.", rule, "unsealed", refused(body)
    purpose = "Text follows 3 MiB of padding."
    yield (
        "large-text-after",
        purpose,
        rule,
        "altered",
        refused(lambda: GOOD + b" " * 3 * MIB + b"x"),
    )
    purpose = "17 MiB of padding stands on each side, and counts for no limit."
    yield (
        "large-padding",
        purpose,
        rule,
        "intact",
        lambda: replace(job(role), stdin=sealed(PLAIN).join([b"\n" * 17 * MIB] * 2)),
    )


def _writers(role: str) -> Iterator[Recipe]:
    rule = "ENV-WRITE-RAW" if role == "seal" else "STREAM-SIZE"
    yield "large-body", "32 MiB.", rule, "intact", sized(role, _AT_LIMIT)
    if role == "seal":
        yield "large-past-limit", _MAY_FAIL, rule, "intact", sized(role, _PAST_ANY_LIMIT)


def _parts(role: str) -> Iterator[Recipe]:
    def late_conflict() -> Trial:
        whole = long_text(MIB)
        copies = [
            sealed(part_header(1, 1, whole) + one) for one in (whole, flipped(whole, MIB - 1))
        ]
        return Trial(stdout=b"", files=[*copies, copies[0]])

    def without(trial: Trial, at: int) -> Trial:
        return Trial(stdout=b"", files=[*trial.files[:at], *trial.files[at + 1 :]])

    rule = "PART-ANY-SIZE"
    yield (
        "large-parts",
        "Parts of over 64 KiB.",
        rule,
        "intact",
        sized(role, 200 * KIB, 70 * KIB, backwards=True),
    )
    yield (
        "large-whole",
        "A whole of 32 MiB, nearly all in one part.",
        rule,
        "intact",
        sized(role, _AT_LIMIT, _AT_LIMIT - 9),
    )
    yield (
        "large-past-limit",
        _MAY_FAIL,
        rule,
        "intact",
        sized(role, _PAST_ANY_LIMIT, 20 * MIB),
    )
    purpose = "Two copies of a part of 1 MiB differ only in their last byte."
    yield "large-conflict", purpose, f"PART-ONE-SET {rule}", "altered", late_conflict
    many = sized(role, 12_000 * 5, 5, backwards=True)
    yield "many-parts", "12,000 parts, the last first.", rule, "intact", many
    purpose = "Of 1,100 parts, only number 1,099 is absent."
    yield (
        "many-one-absent",
        purpose,
        rule,
        "truncated",
        lambda: without(sized(role, 1100, 1)(), 1098),
    )


def _splits(role: str) -> Iterator[Recipe]:
    def split(whole: Callable[[], bytes], cap: int) -> Callable[[], Trial]:
        return lambda: Trial(whole(), max_bytes=cap)

    rules = "PART-ANY-SIZE PART-SLICES"
    yield (
        "large-whole",
        "32 MiB, in parts of 5 MiB.",
        rules,
        "intact",
        split(partial(long_text, _AT_LIMIT), 5 * MIB),
    )
    past = split(partial(long_text, _PAST_ANY_LIMIT), 40 * MIB)
    yield "large-past-limit", _MAY_FAIL, rules, "intact", past
    purpose = "Characters of three bytes lie across the edge of any buffer."
    yield (
        "large-text",
        purpose,
        rules,
        "intact",
        split(lambda: "\u20ac".encode() * 400_000, 100_000),
    )
    purpose = "The length of a part's body is about to gain a digit."
    yield (
        "large-cap",
        purpose,
        f"PART-CAP {rules}",
        "intact",
        split(lambda: b"x" * 350_000, 100_130),
    )
    yield (
        "many-parts",
        "The count has four digits.",
        rules,
        "intact",
        split(lambda: b"x" * 180_000, 400),
    )


def _streams(role: str) -> Iterator[Recipe]:
    def given(
        frames: Callable[[], list[bytes]], released: Callable[[], bytes]
    ) -> Callable[[], Trial]:
        if role == "join-stream":
            return lambda: Trial(stdout=released(), files=frames())
        return lambda: Trial(b"".join(frames()), released() if role in PRINT else None)

    def in_pairs() -> list[bytes]:
        frames = frames_of([b"x" * MIB] * 40)
        return [frames[at ^ 1] for at in range(len(frames))]

    purpose = "12,000 frames are held, and then released at once."
    yield (
        "many-held",
        purpose,
        "STREAM-LIMIT STREAM-ORDER",
        "intact",
        sized(role, 12_000 * 5, 5, backwards=True),
    )
    purpose = "Of 3,000 frames, only the second never comes."
    gap = given(
        lambda: [one for at, one in enumerate(frames_of([b"a"] * 3000)) if at != 1], lambda: b"a"
    )
    yield "many-after-gap", purpose, "STREAM-LIMIT STREAM-WHOLE", "truncated", gap
    purpose = "The first frame comes again after 3,000 others."
    again = given(lambda: [*frames_of([b"a"] * 3000), frame(1, b"a")], lambda: b"a" * 3000)
    yield "many-then-repeat", purpose, "STREAM-REPEAT", "intact", again
    purpose = "40 MiB pass, and never more than 1 MiB is held."
    yield (
        "large-stream",
        purpose,
        "STREAM-LIMIT",
        "intact",
        given(in_pairs, lambda: b"x" * 40 * MIB),
    )
    if role != "join-stream":
        yield (
            "large-past-limit",
            _MAY_FAIL,
            "STREAM-LIMIT",
            "intact",
            sized(role, 18 * MIB, 17 * MIB),
        )
        held = sized(role, 19 * MIB, MIB, backwards=True)
        yield "large-past-limit-held", _MAY_FAIL, "STREAM-LIMIT", "intact", held
        purpose = "More frames than 16 bits can count."
        yield "many-in-order", purpose, "STREAM-FRAME", "intact", sized(role, 66_000, 1)
        return
    rules, purpose = (
        "STREAM-GO-ON STREAM-LIMIT",
        "A cut message of 33 MiB is passed over, past a limit or not.",
    )
    cut = given(lambda: [ONE, frame(2, b"x" * _PAST_ANY_LIMIT)[:-9], TWO, THREE], lambda: WHOLE)
    yield "large-past-limit", purpose, rules, "intact", cut
    purpose = (
        "18 MiB come early. Any frame that a limit kept out is still missing, and is then resent."
    )
    resent = given(lambda: (frames_of([b"x" * MIB] * 19) * 2)[1:], lambda: b"x" * 19 * MIB)
    yield "large-past-limit-held", purpose, rules, "intact", resent
    full = partial(filling, 2, 16 * MIB)
    purpose = "A frame of exactly 16 MiB is held, and comes twice."
    at_limit = given(
        lambda: [*[frame(2, full())] * 2, frame(1, b""), frame(3, b"", last=True)], full
    )
    yield "large-held-at-limit", purpose, "STREAM-LIMIT", "intact", at_limit
