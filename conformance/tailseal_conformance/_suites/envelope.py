"""The roles verify, open and seal."""

from __future__ import annotations

from tailseal_conformance._catalog import Vector
from tailseal_conformance._process import Adapter
from tailseal_conformance._suites import Case, Mismatch, compare

_WRITER_RULES = ("ENV-WRITE", "ENV-WRITE-RAW")


def cases(vectors: list[Vector], role: str) -> list[Case]:
    return [_case(vector, role) for vector in vectors if role in vector.roles]


def _case(vector: Vector, role: str) -> Case:
    about = vector.id, vector.family, vector.purpose
    if role == "seal":
        return Case(*about, _WRITER_RULES, vector.body or b"", 0, vector.data)
    unjudged = _WRITER_RULES if role == "open" else (*_WRITER_RULES, "ENV-RELEASE")
    rules = tuple(rule for rule in vector.requirements if rule not in unjudged)
    stdout = (vector.body or b"") if role == "open" else None
    return Case(*about, rules, vector.data, vector.expected["exit_code"], stdout, vector.path)


def check(case: Case, role: str, adapter: Adapter) -> Mismatch | None:
    stdin = case.feed() if case.feed else case.data
    outcome = adapter.run(stdin, wanted_bytes=len(case.stdout or b""), patience=case.patience)
    return compare(outcome, case.exit_code, case.stdout, verdicts=role != "seal")
