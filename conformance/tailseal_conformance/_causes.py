"""Put a run's failures into groups that probably have one cause each.

Each failure is in exactly one group. The first of these that fits it decides which:

    no-verdict        the command never got as far as a verdict, so nothing else can be said
    same-verdict      it gave one verdict to every input
    known-fault       one of the faults in _wrong/ explains it, or the failure shows its own cause;
                      the group has a hint
    alike             it went wrong in the same way, under the same rule, as the others of its group
    unexpected-pass   it is listed as an expected failure, and passed
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tailseal_conformance._cases import VERDICTS, Case, Mismatch
from tailseal_conformance._process import FLOOD, TIME_OUT
from tailseal_conformance._selection import Batch
from tailseal_conformance._suites import RULES_OF_RELEASE, WRITERS
from tailseal_conformance._table import FAILED

Report = dict[str, Any]
Tried = list[tuple[Case, Mismatch | None]]
FAILING = ("failed", "unexpected-pass")
NOT_RUN = "not-run"

_FEWEST_TO_JUDGE_ALL = 5  # Fewer cases say too little about the command as a whole.
_NOUNS = {"join": "joiner", "split": "splitter", "join-stream": "receiver", "mail": "sender"}
_OF_SIZE = ("large", "many")  # Their hints are true only if nothing smaller fails.
_IF_SLOW = " (if it is only slow, raise --timeout)"
_IN_ORDER = ("intact", "truncated", "unsupported", "altered", "unsealed")  # As in ENV-ORDER.


def causes_of(batch: Batch, tried: Tried, passed_before: Collection[str] = ()) -> list[Report]:
    """`passed_before` are cases that this command passed in its last run."""
    mismatches = {case.id: mismatch for case, mismatch in tried if mismatch}
    excused = [case for case, _ in tried if case.id in batch.expected_to_fail]
    failed = [
        case for case, mismatch in tried if mismatch and case.id not in batch.expected_to_fail
    ]
    failed.sort(key=_size)
    causes = []
    if failed and (of_all := _cause_of_all(batch, tried, failed)):
        causes = [of_all]
    elif failed:
        known = {*passed_before, *(case.id for case, _ in tried)}
        vectors = [case for case in batch.all_cases if case.is_vector]
        # On a few cases, many faults look alike.
        knows_enough = sum(case.id in known for case in vectors) > len(vectors) / 2
        if knows_enough:
            causes = _known_faults(batch, known, mismatches, {case.id for case in failed})
        explained = {name for cause in causes for name in cause["cases"]}
        left = [case for case in failed if case.id not in explained]
        is_sound_otherwise = knows_enough and not any(case.id in mismatches for case in vectors)
        causes += _alike(batch, left, mismatches, is_sound_otherwise)
    if passing := [case for case in excused if case.id not in mismatches]:
        causes.append(_cause("unexpected-pass", "an expected failure passes", None, passing))
    return causes


def _cause(kind: str, summary: str, rule: str | None, cases: list[Case]) -> Report:
    return {"kind": kind, "summary": summary, "rule": rule, "cases": [case.id for case in cases]}


def _size(case: Case) -> tuple[bool, int]:
    """Order cases by how hard they are to reproduce: vectors first, and the small before the large."""
    return not case.is_vector, case.trial().size if case.is_vector else 0


def _cause_of_all(batch: Batch, tried: Tried, failed: list[Case]) -> Report | None:
    if len(tried) < _FEWEST_TO_JUDGE_ALL:
        return None
    given = {_verdict_given(case, mismatch) for case, mismatch in tried}
    if given == {None}:
        is_slow = any(_has_timed_out(mismatch) for _, mismatch in tried)
        summary = "the command never gave a verdict" + _IF_SLOW * is_slow
        return _cause("no-verdict", summary, None, failed)
    is_every_verdict_wanted = {case.exit_code for case, _ in tried} >= VERDICTS.keys()
    given = {_verdict_given(case, mismatch) for case, mismatch in tried if case.is_vector}
    if batch.suite.kind == "envelope" and len(given) == 1 and is_every_verdict_wanted:
        summary = f"the command says {given.pop()} of every input; its exit code is its verdict"
        return _cause("same-verdict", summary, "ENV-EXIT", failed)
    return None


def _verdict_given(case: Case, mismatch: Mismatch | None) -> str | None:
    if mismatch is None:
        return VERDICTS.get(case.exit_code)
    return None if mismatch.fault else VERDICTS.get(mismatch.exit_code)


def _has_timed_out(mismatch: Mismatch | None) -> bool:
    return bool(mismatch and (mismatch.fault or "").startswith(TIME_OUT))


def _hint(role: str, advice: str) -> str:
    noun = _NOUNS.get(role) or ("writer" if role in WRITERS else "reader")
    return f"your {noun} seems to {advice}."


def _known_faults(
    batch: Batch, known: set[str], mismatches: Mapping[str, Mismatch], failed: set[str]
) -> list[Report]:
    """`known` are the cases whose result is known."""
    from tailseal_conformance._wrong.hints import explain

    if batch.suite.version != 1:
        return []
    by_hint: dict[str, Report] = {}  # Two forms of one fault can share their hint.
    cases = [case for case in batch.all_cases if case.id in known]
    for found in explain(batch.role, cases, mismatches):
        hint = _hint(batch.role, found.advice)
        cause = by_hint.setdefault(hint, _cause("known-fault", hint, found.rule, []))
        cause["cases"] += [name for name in found.cases if name in failed]
    return [cause for cause in by_hint.values() if cause["cases"]]


def _alike(
    batch: Batch, failed: list[Case], mismatches: Mapping[str, Mismatch], is_sound_otherwise: bool
) -> Iterator[Report]:
    """Group the failures that no model explains. `is_sound_otherwise` says that no vector failed."""
    groups: dict[tuple[str, str, str | None], list[Case]] = {}
    for case in failed:
        mismatch = mismatches[case.id]
        summary, rule = _describe(batch, case, mismatch)
        is_hint_true = (
            is_sound_otherwise and case.family in _OF_SIZE and not _has_timed_out(mismatch)
        )
        if advice := mismatch.hint or (case.hint if is_hint_true else None):
            groups.setdefault(("known-fault", _hint(batch.role, advice), rule), []).append(case)
        else:
            groups.setdefault(("alike", summary, rule), []).append(case)
    for key, cases in sorted(groups.items(), key=lambda group: -len(group[1])):
        # The smallest case of each subject goes first, so that the few that are named differ.
        subjects = {case.requirements[0]: case.id for case in reversed(cases)}
        cases.sort(key=lambda case: subjects[case.requirements[0]] != case.id)
        yield _cause(*key, cases)


def _describe(batch: Batch, case: Case, mismatch: Mismatch) -> tuple[str, str | None]:
    """Return what a failure has in common with those like it, and the rule that it breaks, if one does."""
    subject = case.requirements[0]  # A recipe cites first the rule that it was written for.
    kind = batch.suite.kind
    if mismatch.hint is None and _has_timed_out(mismatch):
        return f"{mismatch.fault}{_IF_SLOW}", None
    if mismatch.fault and mismatch.hint is None:
        # A command that survives the vectors has died of what a built case is there for.
        is_excess = mismatch.fault == FLOOD or case.is_vector or case.is_deep
        return mismatch.fault.partition(":")[0], None if is_excess else subject
    if mismatch.is_general and not mismatch.rule:
        return "a wrong result, also without the slow or failing I/O of these cases", None
    if mismatch.rule or batch.role in WRITERS or kind not in RULES_OF_RELEASE:
        return f"a wrong result, against {mismatch.rule or subject}", mismatch.rule or subject
    wanted, given = VERDICTS.get(case.exit_code), _verdict_given(case, mismatch)
    if given is None:
        has_given_up = mismatch.exit_code == FAILED and (kind != "envelope" or not case.is_vector)
        rule = subject if has_given_up else "ENV-EXIT"
        return f"exit {mismatch.exit_code}, and no verdict, against {rule}", rule
    if given == wanted:
        return f"the verdict {wanted} with the wrong output", RULES_OF_RELEASE[kind]
    # The earlier of two verdicts is the one whose condition was misjudged. That of `intact` is
    # every rule of the syntax, so there the case's own rule says more.
    rule, earlier = subject, min(wanted or given, given, key=_IN_ORDER.index)
    if earlier != "intact" and subject == "PART-PROOF":
        rule = "PART-VERDICT"
    elif (
        earlier != "intact" and batch.suite.name == "envelope" and (case.is_vector or not case.hint)
    ):
        rule = f"ENV-{earlier.upper()}"
    return f"{given} where it should be {wanted or 'no verdict'}, against {rule}", rule
