"""The gate's stages. Each relies on the one before it, and the last is the slow one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tailseal._support.text import escape
from tailseal_conformance._catalog import CannotScore, load_vectors, read_manifest, suite_digest
from tailseal_conformance._gate import Problem, agreement, files, grammar, place, reference, vectors
from tailseal_conformance._gate.changes import Change, SpecChanges
from tailseal_conformance._gate.history import Base, entries_of, present_files
from tailseal_conformance._gate.ledger import as_reason
from tailseal_conformance._gate.requirements import Coverage
from tailseal_conformance._gate.scope import scope_of
from tailseal_conformance._revision import REVISION_FILE, parse_revision, read_revision
from tailseal_conformance._spec import Spec
from tailseal_conformance._suites import SUITES


@dataclass
class Findings:
    """`changes` is None if the gate stopped before it could compare the spec with the base."""

    base: str
    problems: list[Problem]
    coverage: list[Coverage] = field(default_factory=list)
    changes: list[Change] | None = None
    vectors: list[vectors.VectorChange] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)
    unaffected: list[str] = field(
        default_factory=list
    )  # Suites that the reference was not scored on.


def check(
    root: Path,
    base_name: str,
    acknowledge: Collection[str],
    reason: str,
    *,
    everything: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Findings:
    """Check a checkout, after recording the passages in `acknowledge`. Raises CannotScore.

    The slow stages check only what a change since the base can affect, unless asked for `everything`.
    Each tells `progress` what it is about to do.
    """
    base = Base(root, base_name)
    scope = scope_of(() if everything else base.changed_files())
    found = Findings(base.name, list(files.problems(root)))
    if not found.problems:
        found.problems += [
            one for name in scope.recipes for one in vectors.against_recipes(root, name)
        ]
    if found.problems:
        return found
    specs = [Spec(root / file) for file in present_files(root, "spec") if file.endswith(".md")]
    suites = {root / "spec" / f"{name}.md": name for name in SUITES}
    _check_spec(root, base, specs, suites, acknowledge, as_reason(reason), found)
    for spec in specs:
        if not (name := suites.get(spec.path)):
            found.problems += grammar.problems(spec, [])
        elif name in scope.grammars:
            if any(fence.info == "abnf" for fence in spec.fences):
                progress(f"running the grammar of {place(spec.path)}")
            found.problems += grammar.problems(spec, load_vectors(name))
    if not found.problems:
        found.problems += _unchanged_version(base)
    if not found.problems:
        found.unaffected = [name for name in SUITES if name not in scope.reference]
        for number, name in enumerate(scope.reference, 1):
            progress(f"scoring the reference on {name} ({number} of {len(scope.reference)})")
            found.problems += reference.problems(name)
    return found


def _check_spec(
    root: Path,
    base: Base,
    specs: list[Spec],
    suites: dict[Path, str],
    acknowledge: Collection[str],
    reason: str,
    found: Findings,
) -> None:
    """`suites` has the name of each suite, by the path of its spec."""
    entries = {name: entries_of(read_manifest(name)) for name in SUITES}
    found.vectors = vectors.since_base(root, base, entries)
    found.citations = list(vectors.changed_citations(base, entries))
    changes = SpecChanges(root, base, found.vectors)
    found.coverage = [
        Coverage(root, spec, entries.get(suites.get(spec.path, ""), {})) for spec in specs
    ]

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
    envelopes = load_vectors("envelope")
    all_ids = {rule.id for coverage in found.coverage for rule in coverage.requirements}
    for spec, coverage in zip(specs, found.coverage, strict=True):
        found.problems += coverage.problems(unsettled, all_ids)
        own = load_vectors(suites[spec.path]) if spec.path in suites else []
        found.problems += agreement.examples(spec, own)
        found.problems += agreement.exit_codes(spec, envelopes)
    found.problems += agreement.verdict_names(root / "spec/schema/verify.json", envelopes)
    found.problems += [*changes.problems(), *vectors.unexcused(found.vectors, base)]


def _unchanged_version(base: Base) -> Iterator[Problem]:
    """Yield a problem if the vectors have changed, and the suite's version has not."""
    now, before = read_revision(), parse_revision(base.read(REVISION_FILE))
    digests = {name: suite_digest(name) for name in SUITES}
    if not digests.items() <= now.digests.items():
        fault = "the vectors have changed since the suite's version was set"
        yield Problem(REVISION_FILE, fault, "run `tailseal-conformance generate`")
    elif now.number < before.number:
        fault = f"the suite's version is lower than that of {base.name}"
        yield Problem(REVISION_FILE, fault, f"set its revision to {before.number + 1}")
    elif now.number == before.number and not digests.items() <= before.digests.items():
        fault = (
            f"the vectors differ from those of {base.name}, and the suite's version is no higher"
        )
        yield Problem(REVISION_FILE, fault, f"set its revision to {before.number + 1}")


def _ids_used_twice(specs: list[Spec]) -> Iterator[Problem]:
    uses: Counter[str] = Counter()
    for spec in specs:
        for rule in spec.requirements():
            uses[rule.id] += 1
            if uses[rule.id] > 1:
                fault = f"{rule.id} is used twice"
                yield Problem(place(spec.path, rule.line), fault, "give this one a new id")
