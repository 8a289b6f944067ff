"""The gate's stages. Each relies on the one before it, and the last is the slow one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tailseal._support.text import escape
from tailseal_conformance._catalog import CannotScore, load_vectors
from tailseal_conformance._gate import Problem, agreement, files, place, reference, vectors
from tailseal_conformance._gate.changes import Change, SpecChanges
from tailseal_conformance._gate.history import Base, present_files
from tailseal_conformance._gate.ledger import as_reason
from tailseal_conformance._gate.requirements import Coverage
from tailseal_conformance._spec import Spec
from tailseal_conformance._suites import ROLES


@dataclass
class Findings:
    """`changes` is None if the gate stopped before it could compare the spec with the base."""

    base: str
    problems: list[Problem]
    coverage: list[Coverage] = field(default_factory=list)
    changes: list[Change] | None = None
    vectors: list[vectors.VectorChange] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)


def check(root: Path, base_name: str, acknowledge: Collection[str], reason: str) -> Findings:
    """Check a checkout, after recording the passages in `acknowledge`. Raises CannotScore."""
    base = Base(root, base_name)
    found = Findings(base.name, list(files.problems(root)))
    if not found.problems:
        found.problems += [one for suite in ROLES for one in vectors.against_recipes(root, suite)]
    if not found.problems:
        _check_spec(root, base, acknowledge, as_reason(reason), found)
    if not found.problems:
        found.problems += reference.problems()
    return found


def _check_spec(
    root: Path, base: Base, acknowledge: Collection[str], reason: str, found: Findings
) -> None:
    suites = {suite: load_vectors(suite) for suite in ROLES}
    found.vectors = vectors.since_base(root, base, suites)
    found.citations = list(vectors.changed_citations(base, suites))
    changes = SpecChanges(root, base, found.vectors)
    specs = [Spec(root / file) for file in present_files(root, "spec") if file.endswith(".md")]
    own_vectors = {root / "spec" / f"{suite}.md": suites[suite] for suite in suites}
    found.coverage = [Coverage(root, spec, own_vectors.get(spec.path, [])) for spec in specs]

    known = changes.names().union(*(coverage.names() for coverage in found.coverage))
    if unknown := set(acknowledge) - known:
        raise CannotScore(
            f"--acknowledge: no spec has or had the id or the file {escape(min(unknown))}"
        )
    changes.acknowledge(acknowledge, reason)
    unsettled = changes.unacknowledged()
    for coverage in found.coverage:
        coverage.record_wording(set(acknowledge) - unsettled)

    found.changes = changes.since_base()
    found.problems += _ids_used_twice(specs)
    for spec, coverage in zip(specs, found.coverage, strict=True):
        found.problems += coverage.problems(unsettled)
        found.problems += agreement.examples(spec, own_vectors.get(spec.path, []))
        found.problems += agreement.exit_codes(spec, suites["envelope"])
        if spec.path == root / "spec/envelope.md":
            found.problems += agreement.grammar(spec, suites["envelope"])
    found.problems += agreement.verdict_names(root / "spec/schema/verify.json", suites["envelope"])
    found.problems += [*changes.problems(), *vectors.unexcused(found.vectors, base)]


def _ids_used_twice(specs: list[Spec]) -> Iterator[Problem]:
    uses: Counter[str] = Counter()
    for spec in specs:
        for rule in spec.requirements():
            uses[rule.id] += 1
            if uses[rule.id] > 1:
                fault = f"{rule.id} is used twice"
                yield Problem(place(spec.path, rule.line), fault, "give this one a new id")
