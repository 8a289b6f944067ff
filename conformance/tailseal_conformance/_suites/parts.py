"""The roles join and split."""

from __future__ import annotations

import json
import tempfile
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tailseal._support.text import is_utf8
from tailseal_conformance._cases import Case, Mismatch, Trial, compare, has_declined
from tailseal_conformance._catalog import Vector, decode_bytes
from tailseal_conformance._conditions import Trouble
from tailseal_conformance._parts_table import Part, join, part_of
from tailseal_conformance._process import Command
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._recipes.book import sealed
from tailseal_conformance._suites import as_files
from tailseal_conformance._table import FAILED, body_of

_NEAR = 16
_SMALLEST_USEFUL_CAP = 400


class Flaw(NamedTuple):
    """What is wrong with a writer's output, the rule that this breaks, and the hint for it."""

    got: str
    rule: str
    hint: str | None = None


def cut_in_a_character(pieces: list[bytes]) -> str | None:
    """Say where text was first cut inside a character, if these pieces are text and it was."""
    at = 0
    for number, piece in enumerate(pieces if is_utf8(b"".join(pieces)) else (), 1):
        at += len(piece)
        if not is_utf8(piece):
            return f"a cut inside a character, after byte {at:,}, where number {number:,} ends"
    return None


def trial_of(vector: Vector, role: str) -> Trial:
    content = json.loads(vector.data)
    whole = decode_bytes(content["whole"])
    if role == "join":
        return Trial(stdout=whole, files=list(map(decode_bytes, content["parts"])))
    return Trial(whole, max_bytes=content["max_bytes"])


def judge(case: Case, role: str, command: Command) -> Mismatch | None:
    trial = case.trial()
    if role == "split":
        return _judge_splitter(case, trial, command)
    with as_files(trial.files) as paths:
        outcome = command.run(
            b"",
            paths,
            conditions=trial.conditions,
            wanted_bytes=trial.size,
            patience=case.patience,
        )
    if has_declined(case, outcome):
        return compare(outcome, FAILED, b"")
    return compare(outcome, case.exit_code, trial.stdout)


def _judge_splitter(case: Case, trial: Trial, command: Command) -> Mismatch | None:
    cap = trial.max_bytes or 0
    with tempfile.TemporaryDirectory(prefix="tailseal-") as folder:
        arguments = ["--max-bytes", str(cap), "-o", folder]
        outcome = command.run(
            trial.stdin, arguments, conditions=trial.conditions, patience=case.patience
        )
        files = [path.read_bytes() for path in Path(folder).iterdir() if path.is_file()]
    if has_declined(case, outcome):
        is_tidy = not files or cap >= _SMALLEST_USEFUL_CAP
        return (
            None if is_tidy else Mismatch("exit 1, and files", "no file", outcome, "PART-SMALL-CAP")
        )
    is_disk_full = trial.conditions.trouble is Trouble.DISK_FULL
    if is_disk_full and outcome.exit_code == 0 and join(files) == ("intact", trial.stdin):
        return None  # Its parts are smaller than the cap allows, so no write failed.
    if mismatch := compare(outcome, case.exit_code, None, verdicts=False):
        is_refusal = outcome.exit_code == FAILED and cap == _SMALLEST_USEFUL_CAP
        if not case.hint:
            mismatch.rule = "PART-SMALL-CAP" if case.exit_code or is_refusal else "PART-SLICES"
        return mismatch
    if case.control:
        # It may leave parts behind, but none that pass for the whole of an input which was cut.
        is_whole = not is_disk_full and join(files)[0] == "intact"
        return Mismatch("a whole set of parts", "no whole set", outcome) if is_whole else None
    if case.exit_code:
        return Mismatch("files were written", "no file", outcome) if files else None
    flaw = _flaw_in_files(files, cap) or _flaw_in_set(
        sorted(filter(None, map(part_of, files))), trial.stdin
    )
    return Mismatch(flaw.got, "a valid split", outcome, flaw.rule, flaw.hint) if flaw else None


def _flaw_in_files(files: list[bytes], cap: int) -> Flaw | None:
    for file in files:
        body = body_of(file)
        if body is None or file != sealed(body):
            got = (
                f"a file that is not exactly an envelope and its final LF: {quote_bytes(file, 400)}"
            )
            return Flaw(got, "ENV-WRITE")
        if not part_of(file):
            return Flaw(
                f"a body that starts with no part's header: {quote_bytes(body[:160])}",
                "PART-HEADER",
            )
        if len(file) > cap:
            return Flaw(
                f"a part of {len(file):,} bytes, over the cap of {cap:,}, in a set of {len(files):,}",
                "PART-CAP",
                "leave too little room; count the longest header, both lengths and the final LF",
            )
    return None


def _flaw_in_set(parts: list[Part], whole: bytes) -> Flaw | None:
    numbers, slices = [part.number for part in parts], [part.slice for part in parts]
    if not parts:
        hint = None if whole else "write no part for an empty whole, which needs one"
        return Flaw("no part", "PART-SLICES", hint)
    if numbers != list(range(1, len(parts) + 1)):
        return Flaw(f"parts numbered {numbers[:20]}", "PART-SLICES")
    if (joined := b"".join(slices)) != whole:
        hint = "change or lose bytes of the whole; read all of it, in binary mode"
        return Flaw(f"slices that are not the whole: {quote_bytes(joined)}", "PART-SLICES", hint)
    right = len(parts), len(whole), sha256(whole).hexdigest()
    for part in parts:
        if (part.total, part.length, part.digest) != right:
            stated = "count={} bytes={} sha256={}".format
            return Flaw(f"a header with {stated(*part[1:4])}, for {stated(*right)}", "PART-HEADER")
    if cut := cut_in_a_character(slices):
        return Flaw(cut, "PART-CHARACTERS", "cut text inside a character")
    for piece in slices[:-1]:
        if b"\n" in piece[-_NEAR:] and not piece.endswith(b"\n"):
            got = f"a slice that passes over a near line end: {quote_bytes(piece[-_NEAR:])}"
            return Flaw(got, "PART-LINES", "miss an LF in the last 16 bytes that would fit")
    return None
