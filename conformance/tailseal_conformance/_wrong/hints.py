"""Recognise a known fault by the cases that it fails, and by how it fails them."""

from __future__ import annotations

from tailseal_conformance._process import Outcome
from tailseal_conformance._suites import Case, Mismatch
from tailseal_conformance._wrong import WRONG
from tailseal_conformance._wrong.plain import Plain

# A wrong hint costs more than none, so a fault has to show nearly everywhere that it would...
_SHOWS = 0.8
# ...and the faults named have to account for most of what went wrong.
_EXPLAINS = 0.7
_FEWEST_CASES = 30
_MOST_HINTS = 3

Symptom = tuple[str, int, bytes]


def likely_faults(role: str, tried: list[tuple[Case, Mismatch | None]]) -> list[str]:
    tried = [(case, mismatch) for case, mismatch in tried if not case.family.startswith("deep-")]
    seen = {_symptom(case, mismatch) for case, mismatch in tried if mismatch}
    if len(tried) < _FEWEST_CASES or not seen:
        return []
    cases = [case for case, _ in tried]
    suspects = [
        (wrong, symptoms(wrong, role, cases)) for wrong in WRONG.values() if role in wrong.roles
    ]
    suspects = [
        (wrong, own) for wrong, own in suspects if own and len(own & seen) >= _SHOWS * len(own)
    ]
    named: list[Plain] = []
    left = set(seen)
    while suspects and len(named) < _MOST_HINTS:
        wrong, own = max(suspects, key=lambda pair: len(pair[1] & left) - len(pair[1] - seen))
        if len(own & left) <= len(own) / 2:
            break
        named.append(wrong)
        left -= own
    if len(left) > (1 - _EXPLAINS) * len(seen):
        return []
    kind = "writer" if role == "seal" else "reader"
    return list(
        dict.fromkeys(f"your {kind} seems to {' '.join((w.__doc__ or '').split())}." for w in named)
    )


def symptoms(wrong: Plain, role: str, cases: list[Case]) -> set[Symptom]:
    outcomes = ((case, Outcome(*wrong.play(role, case.data))) for case in cases)
    return {
        _symptom(case, Mismatch("", "", outcome))
        for case, outcome in outcomes
        if _fails(case, outcome)
    }


def _fails(case: Case, outcome: Outcome) -> bool:
    return outcome.exit_code != case.exit_code or case.stdout not in (None, outcome.stdout)


def _symptom(case: Case, failure: Mismatch) -> Symptom:
    # Runtimes crash with different codes.
    crashed = failure.fault or failure.exit_code not in (0, 20, 21, 22, 23)
    output = b"" if case.stdout is None or crashed else failure.stdout_digest
    return case.id, 1 if crashed else failure.exit_code, output
