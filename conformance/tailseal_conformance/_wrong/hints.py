"""Find the known faults that, together, behave as an implementation did.

A first draft has several faults at once, and one can hide another or change how it shows. So faults
are not matched one by one. The search builds a *model*, a wrong implementation with several faults,
and counts the cases on which the model does anything other than what was seen:

    no fault                                    47 cases differ
    + misses-utf16                              35
    + skips-all-white-space                     28
    ...                                          0

Each round adds the fault that lowers that count most, or else replaces one, and drops any that is no
longer needed. A case that the implementation passed counts too, which rules out a fault that would
have failed it.

A false hint costs more than none. So a fault is named only if it was seen nearly everywhere that it
would show, if no other fits as well, and if the failures that nothing explains suggest neither a
match by chance nor a wider fault that we do not know.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import combinations
from typing import NamedTuple

from tailseal_conformance._cases import Case, Mismatch, Trial
from tailseal_conformance._table import EXIT_CODES
from tailseal_conformance._wrong import WRONG, faults_of, with_faults
from tailseal_conformance._wrong.plain import Model

# For each case that a fault gets wrong, it has to explain this many.
_EXPLAINED_FOR_EACH_MISS = 4
# The most that the chance may be, that any of the known faults matches by accident.
_MOST_CHANCE = 0.05
_SAMPLES = 6  # Thousands of models are first tried on only this many small cases.
_LARGEST_SEARCHED = 300_000  # A larger case is tried only on the model that was found.
_NO_VERDICT = 1  # Runtimes crash with different codes, so all of them count as this one.

Behaviour = tuple[int, bytes]  # An exit code, and the digest of the output if that is judged.


@dataclass(frozen=True)
class Explanation:
    """A known fault and the failed cases that it explains, with the best example of it first."""

    name: str
    advice: str
    rule: str
    cases: list[str]


def explain(
    role: str, cases: Sequence[Case], mismatches: Mapping[str, Mismatch]
) -> list[Explanation]:
    """`cases` are those whose result is known. Any that `mismatches` has no id of has passed."""
    if not faults_of(role):
        return []
    trials = {case.id: trial for case in cases if (trial := _searched_trial(case, mismatches))}
    search = _Search(role, [case for case in cases if case.id in trials], trials, mismatches)
    faults = search.best_faults()
    found = {
        name: Explanation(name, _advice(name), WRONG[name].rule, [case.id for case in explained])
        for name, explained in search.share_out(faults).items()
        if explained
        and not search.could_be_chance(explained, faults)
        and not search.is_part_of_a_wider_fault(name, explained, faults)
        and not search.is_a_weaker_comparison_than_seen(name, faults)
        and not search.has_an_equal(name, faults)
    }
    for case in cases if found else ():
        if case.id in mismatches and case.id not in trials:
            name = _fault_behind(case, mismatches[case.id], role, faults)
            if name in found:
                found[name].cases.append(case.id)
    return list(found.values())


def _searched_trial(case: Case, mismatches: Mapping[str, Mismatch]) -> Trial | None:
    """Return a case's trial if it is one to try every model on: small, and with plain I/O."""
    if case.control or case.hint or case.patience > 1:
        return None
    trial = case.trial()
    # Of the large vectors, one that failed may be all that shows a fault.
    is_wanted = trial.size <= _LARGEST_SEARCHED or (
        case.id in mismatches and len(mismatches) < _SAMPLES
    )
    return trial if is_wanted and not trial.conditions else None


def _fault_behind(case: Case, mismatch: Mismatch, role: str, faults: list[str]) -> str | None:
    """Return the one of these faults that explains a failure which the search left out, if one does."""
    trial = (case.control or case).trial()
    seen = _seen(trial, mismatch)
    if trial.feed or seen == _wanted(case.control or case, trial):
        return None
    if _played(with_faults(faults, role), role, trial) != seen:
        return None
    alone = (name for name in faults if _played(with_faults([name], role), role, trial) == seen)
    return next(alone, faults[0])


def _advice(name: str) -> str:
    return " ".join((WRONG[name].__doc__ or "").split())


def failed_by(model: Model, role: str, cases: Iterable[Case]) -> Iterator[Case]:
    """Yield the cases on which a model is wrong, of those in which no I/O fails."""
    for case in cases:
        if not case.control and _played(model, role, trial := case.trial()) != _wanted(case, trial):
            yield case


def _played(model: Model, role: str, trial: Trial) -> Behaviour:
    exit_code, output = model.run(role, trial)
    return _behaviour(trial, exit_code, sha256(output).digest())


def _wanted(case: Case, trial: Trial) -> Behaviour:
    return _behaviour(trial, case.exit_code, sha256(trial.stdout or b"").digest())


def _seen(trial: Trial, failure: Mismatch) -> Behaviour:
    exit_code = _NO_VERDICT if failure.fault else failure.exit_code
    return _behaviour(trial, exit_code, failure.stdout_digest)


def _behaviour(trial: Trial, exit_code: int, output_digest: bytes) -> Behaviour:
    if exit_code not in EXIT_CODES.values():
        return _NO_VERDICT, b""
    return exit_code, b"" if trial.stdout is None else output_digest


class _Clarity(NamedTuple):
    """How well a failed case shows one fault of a model. The earlier fields count for more."""

    passes_once_it_is_mended: bool
    shows_with_no_other_fault: bool
    changes_once_it_is_mended: bool


class _Search:
    def __init__(
        self,
        role: str,
        cases: Sequence[Case],
        trials: Mapping[str, Trial],
        mismatches: Mapping[str, Mismatch],
    ) -> None:
        self._role = role
        self._trials = trials
        self._cases = sorted(cases, key=lambda case: trials[case.id].size)
        self._failed = [case for case in self._cases if case.id in mismatches]
        self._wanted = {case.id: _wanted(case, trials[case.id]) for case in cases}
        self._seen = self._wanted | {
            case.id: _seen(trials[case.id], mismatches[case.id]) for case in self._failed
        }

    def _played(self, faults: Iterable[str], case: Case) -> Behaviour:
        return _played(with_faults(faults, self._role), self._role, self._trials[case.id])

    def best_faults(self) -> list[str]:
        faults: list[str] = []
        while differing := self._differing(faults, self._cases):
            better = self._with_more(faults, differing) or self._with_one_replaced(
                faults, differing
            )
            if not better:
                break
            faults = self._without_the_needless(better)
        return faults

    def share_out(self, faults: list[str]) -> dict[str, list[Case]]:
        """Give each failure that the model explains to one of its faults, its clearest ones first."""
        unexplained = {case.id for case in self._differing(faults, self._failed)}
        left = {case.id: case for case in self._failed if case.id not in unexplained}
        clarity = {name: self._clarity(name, faults, left.values()) for name in faults}
        shares: dict[str, list[Case]] = {name: [] for name in faults}
        # Each first takes its example, or one that shows only beside others would get no case.
        for name in sorted(faults, key=lambda name: sum(map(any, clarity[name].values()))):
            example = max(left, key=clarity[name].__getitem__, default=None)
            if example and any(clarity[name][example]):
                shares[name].append(left.pop(example))
        for case in left.values():
            clearest = max(faults, key=lambda name: (clarity[name][case.id], -len(shares[name])))
            shares[clearest].append(case)
        return shares

    def _clarity(self, name: str, faults: list[str], cases: Iterable[Case]) -> dict[str, _Clarity]:
        mended, found = [one for one in faults if one != name], {}
        for case in cases:
            seen, once_mended = self._seen[case.id], self._played(mended, case)
            shows_alone = self._played([name], case) == seen
            found[case.id] = _Clarity(
                once_mended == self._wanted[case.id], shows_alone, once_mended != seen
            )
        return found

    def could_be_chance(self, explained: list[Case], faults: list[str]) -> bool:
        """Whether a fault that we do not know could have failed just these cases by accident.

        For each, the chance is the share of the cases like it that fail in its way with no known
        cause. Their product is the chance for one fault, and every known fault had that chance.
        """
        unexplained = {case.id for case in self._differing(faults, self._failed)}
        known = {case.id for case in self._failed} - unexplained
        others = [case for case in self._cases if case.id not in known]

        def share_failing_as(case: Case, cases: list[Case]) -> float:
            seen = [self._seen[other.id] for other in cases if other.id in unexplained]
            return seen.count(self._seen[case.id]) / (len(cases) or 1)

        def chance_of(case: Case) -> float:
            alike = [other for other in others if other.exit_code == case.exit_code]
            closer = [other for other in alike if other.requirements[0] == case.requirements[0]]
            return max(share_failing_as(case, alike), share_failing_as(case, closer))

        return len(faults_of(self._role)) * math.prod(map(chance_of, explained)) > _MOST_CHANCE

    def is_part_of_a_wider_fault(self, name: str, explained: list[Case], faults: list[str]) -> bool:
        """Whether too many failures just like those that it explains are left over."""

        def kind_of(case: Case) -> tuple[str, int, Behaviour]:
            return case.requirements[0], case.exit_code, self._seen[case.id]

        kinds = set(map(kind_of, explained))
        left_over = sum(kind_of(case) in kinds for case in self._differing(faults, self._failed))
        # Nearly any weak comparison lets through all that some narrower one does.
        return left_over > (0 if WRONG[name].rule == "ENV-DIGEST" else len(explained))

    def is_a_weaker_comparison_than_seen(self, name: str, faults: list[str]) -> bool:
        """Weak comparisons differ on few cases, so one digest that was rightly refused rules one out."""
        if WRONG[name].rule != "ENV-DIGEST":
            return False
        missed = [case for case in self._differing(faults, self._cases) if case not in self._failed]
        others = [other for other in faults if other != name]
        return len(self._differing(others, missed)) < len(missed)

    def _differing(self, faults: list[str], cases: Iterable[Case]) -> list[Case]:
        return [case for case in cases if self._played(faults, case) != self._seen[case.id]]

    def _unused(self, faults: list[str]) -> list[str]:
        return [name for name in faults_of(self._role) if name not in faults]

    def _with_more(self, faults: list[str], differing: list[Case]) -> list[str] | None:
        unused = self._unused(faults)
        best = self._best_of([one for name in unused for one in _orders(faults, name)], differing)
        if best or self._role != "seal":
            return best
        # Two faults of a writer can each spoil all of its output, so that neither helps alone.
        for size in (2, 3):
            models = ([*faults, *more] for more in combinations(unused, size))
            samples = differing[:_SAMPLES]
            promising = [one for one in models if len(self._differing(one, samples)) < len(samples)]
            if best := self._best_of(promising, differing):
                return best
        return None

    def _with_one_replaced(self, faults: list[str], differing: list[Case]) -> list[str] | None:
        """An early round can have chosen a fault that only resembles the true one."""
        models = [model for name in faults for model in self._look_alikes(name, faults)]
        return self._best_of(models, differing)

    def _look_alikes(self, name: str, faults: list[str]) -> list[list[str]]:
        """Return the models in which a fault with another hint does much of this one's work."""
        others = [other for other in faults if other != name]
        unexplained = {case.id for case in self._differing(faults, self._failed)}
        its_work = [c for c in self._differing(others, self._failed) if c.id not in unexplained]
        samples = its_work[:_SAMPLES]
        return [
            model
            for new in self._unused(faults)
            if WRONG[new].__doc__ != WRONG[name].__doc__
            for model in _orders(others, new)
            if len(self._differing(model, samples)) < len(samples) / 2
        ]

    def has_an_equal(self, name: str, faults: list[str]) -> bool:
        """Whether another fault fits as well, since the rest hide the cases that tell them apart."""
        differing = len(self._differing(faults, self._cases))
        return any(
            self._count_misses(model, self._cases, differing) <= differing
            for model in self._look_alikes(name, faults)
        )

    def _best_of(self, models: list[list[str]], differing: list[Case]) -> list[str] | None:
        """Return the model that differs on the fewest cases, if that is fewer than `differing`."""
        candidates = [
            (len(differing) - len(self._differing(model, differing)), model) for model in models
        ]
        differing_ids = {case.id for case in differing}
        agreeing = [case for case in self._cases if case.id not in differing_ids]
        best, best_gain = None, 0
        # The cases that agree are the many, so they are tried only where that could matter.
        for explained, model in sorted(candidates, key=lambda pair: -pair[0]):
            if explained <= best_gain:
                break
            most_misses = min(explained // _EXPLAINED_FOR_EACH_MISS, explained - best_gain - 1)
            misses = self._count_misses(model, agreeing, most_misses)
            if misses <= most_misses:
                best, best_gain = model, explained - misses
        return best

    def _count_misses(self, faults: list[str], cases: list[Case], most: int) -> int:
        """Counting stops once there are more than `most`."""
        misses = 0
        for case in cases:
            misses += self._played(faults, case) != self._seen[case.id]
            if misses > most:
                break
        return misses

    def _without_the_needless(self, faults: list[str]) -> list[str]:
        differing = len(self._differing(faults, self._cases))
        for name in list(faults):
            fewer = [other for other in faults if other != name]
            if self._count_misses(fewer, self._cases, differing) <= differing:
                faults = fewer
        return faults


def _orders(faults: list[str], name: str) -> list[list[str]]:
    """Where two faults replace the same step, it matters which of them comes first."""
    clashes = any(_share_a_step(name, other) for other in faults)
    return [[*faults, name], [name, *faults]] if clashes else [[*faults, name]]


def _share_a_step(one: str, other: str) -> bool:
    shared = vars(type(WRONG[one])).keys() & vars(type(WRONG[other])).keys()
    return any(not name.startswith("_") and name not in ("rule", "roles") for name in shared)
