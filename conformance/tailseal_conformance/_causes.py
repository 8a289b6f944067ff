"""Put a run's failures into groups that probably have one cause each.

Each failure is in exactly one group. The first of these that fits it decides which:

    no-verdict        the command never got as far as a verdict, so nothing else can be said
    same-verdict      it gave one verdict to every input
    known-fault       one of the faults in _wrong/ explains it, and the group has that fault's hint
    alike             it went wrong in the same way, under the same rule, as the others of its group
    unexpected-pass   it is listed as an expected failure, and passed
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tailseal_conformance._selection import Batch
from tailseal_conformance._suites import Case, Mismatch
from tailseal_conformance._table import EXIT_CODES

Report = dict[str, Any]
Tried = list[tuple[Case, Mismatch | None]]
FAILING = ("failed", "unexpected-pass")

_FEWEST_TO_JUDGE_ALL = 5  # Fewer cases say too little about the command as a whole.
_VERDICTS = {code: name for name, code in EXIT_CODES.items()}
_IN_ORDER = ("intact", "truncated", "unsupported", "altered", "unsealed")  # As in ENV-ORDER.


def causes_of(batch: Batch, tried: Tried, passed_before: Collection[str] = ()) -> list[Report]:
    """`passed_before` are cases that this command passed in its last run."""
    mismatches = {case.id: mismatch for case, mismatch in tried if mismatch}
    smallest_first = sorted((case for case, _ in tried), key=_size)
    excused = [case for case in smallest_first if case.id in batch.expected_to_fail]
    failed = [
        case
        for case in smallest_first
        if case.id in mismatches and case.id not in batch.expected_to_fail
    ]
    causes = []
    if failed and (of_all := _cause_of_all(batch, tried, failed)):
        causes = [of_all]
    elif failed:
        known = {*passed_before, *(case.id for case, _ in tried)}
        causes = _known_faults(batch, known, mismatches, {case.id for case in failed})
        explained = {name for cause in causes for name in cause["cases"]}
        causes += _alike(batch, [case for case in failed if case.id not in explained], mismatches)
    if passing := [case for case in excused if case.id not in mismatches]:
        causes.append(_cause("unexpected-pass", "an expected failure passes", None, passing))
    return causes


def _cause(kind: str, summary: str, rule: str | None, cases: list[Case]) -> Report:
    return {"kind": kind, "summary": summary, "rule": rule, "cases": [case.id for case in cases]}


def _size(case: Case) -> tuple[bool, int]:
    """A case that is fed bit by bit is harder to reproduce than any that is not."""
    return case.feed is not None, len(case.data)


def _cause_of_all(batch: Batch, tried: Tried, failed: list[Case]) -> Report | None:
    if len(tried) < _FEWEST_TO_JUDGE_ALL:
        return None
    given = {_verdict_given(case, mismatch) for case, mismatch in tried}
    if given == {None}:
        return _cause("no-verdict", "the command never gave a verdict", None, failed)
    is_every_verdict_wanted = {case.exit_code for case, _ in tried} >= _VERDICTS.keys()
    if batch.suite == "envelope" and len(given) == 1 and is_every_verdict_wanted:
        summary = f"the command says {given.pop()} of every input; its exit code is its verdict"
        return _cause("same-verdict", summary, "ENV-EXIT", failed)
    return None


def _verdict_given(case: Case, mismatch: Mismatch | None) -> str | None:
    if mismatch is None:
        return _VERDICTS.get(case.exit_code)
    return None if mismatch.fault else _VERDICTS.get(mismatch.exit_code)


def _known_faults(
    batch: Batch, known: set[str], mismatches: Mapping[str, Mismatch], failed: set[str]
) -> list[Report]:
    """`known` are the cases whose result is known."""
    from tailseal_conformance._wrong.hints import explain

    vectors = [case for case in batch.all_cases if not case.is_deep]
    # On a few cases, many faults look alike.
    if batch.suite != "envelope" or sum(case.id in known for case in vectors) <= len(vectors) / 2:
        return []
    by_hint: dict[str, Report] = {}  # Two forms of one fault can share their hint.
    cases = [case for case in batch.all_cases if case.id in known and case.family != "deep-huge"]
    for found in explain(batch.role, cases, mismatches):
        cause = by_hint.setdefault(found.hint, _cause("known-fault", found.hint, found.rule, []))
        cause["cases"] += [name for name in found.cases if name in failed]
    return [cause for cause in by_hint.values() if cause["cases"]]


def _alike(
    batch: Batch, failed: list[Case], mismatches: Mapping[str, Mismatch]
) -> Iterator[Report]:
    groups: dict[tuple[str, str], list[Case]] = {}
    for case in failed:
        groups.setdefault(_describe(batch, case, mismatches[case.id]), []).append(case)
    for (summary, rule), cases in sorted(groups.items(), key=lambda group: -len(group[1])):
        # The smallest case of each subject goes first, so that the few that are named differ.
        subjects = {case.requirements[0]: case.id for case in reversed(cases)}
        cases.sort(key=lambda case: subjects[case.requirements[0]] != case.id)
        yield _cause("alike", summary, rule, cases)


def _describe(batch: Batch, case: Case, mismatch: Mismatch) -> tuple[str, str]:
    """Return what a failure has in common with those like it, and the rule that decides it."""
    subject = case.requirements[0]  # A recipe cites first the rule that it was written for.
    if batch.suite != "envelope" or batch.role == "seal":
        return f"{mismatch.fault or 'a wrong result'}, in cases of {subject}", subject
    wanted, given = _VERDICTS[case.exit_code], _verdict_given(case, mismatch)
    if given == wanted:
        return f"the verdict {wanted} with the wrong output", "ENV-RELEASE"
    if given is None:
        what = mismatch.fault or f"exit {mismatch.exit_code}"
        return f"{what}, and no verdict", "ENV-EXIT"
    # The earlier of the two verdicts is the one whose condition was misjudged. That of `intact` is
    # every rule of the syntax, so there the case's own rule says more.
    earlier = min(wanted, given, key=_IN_ORDER.index)
    rule = subject if earlier == "intact" or case.feed else f"ENV-{earlier.upper()}"
    return f"{given} where it should be {wanted}, against {rule}", rule
