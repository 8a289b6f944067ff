"""The roles verify, open and seal."""

from __future__ import annotations

from tailseal_conformance._cases import Case, Mismatch, Trial, compare, has_declined
from tailseal_conformance._catalog import Vector
from tailseal_conformance._conditions import CUTS_INPUT
from tailseal_conformance._process import Command
from tailseal_conformance._table import FAILED, body_of


def trial_of(vector: Vector, role: str) -> Trial:
    if role == "seal":
        return Trial(vector.body or b"", vector.data)
    return Trial(vector.data, (vector.body or b"") if role == "open" else None)


def judge(case: Case, role: str, command: Command) -> Mismatch | None:
    trial = case.trial()
    outcome = command.run(
        trial.feed() if trial.feed else trial.stdin,
        conditions=trial.conditions,
        wanted_bytes=len(trial.stdout or b""),
        patience=case.patience,
    )
    if has_declined(case, outcome):
        return compare(outcome, FAILED, b"")
    is_cut = role == "seal" and trial.conditions.trouble in CUTS_INPUT
    if is_cut and body_of(outcome.stdout) is not None:
        return Mismatch("an intact envelope of an input that never ended", "no envelope", outcome)
    return compare(outcome, case.exit_code, trial.stdout, verdicts=role != "seal")
