"""Choose the cases to run. A pattern that matches nothing is an error, since it hides a slip."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal._support.text import decode_saved, escape
from tailseal_conformance._cases import Case
from tailseal_conformance._catalog import CannotScore, load_vectors, read_manifest, suite_digest
from tailseal_conformance._suites import SUITES, Suite, full_role
from tailseal_conformance._table import LAST_VERSION

Name = tuple[str, str]  # A role, and the id of a case.


@dataclass(frozen=True)
class LastRun:
    """What failed when it was last run, and the roles in which all else is known to have passed."""

    failed: frozenset[Name] = frozenset()
    whole_roles: frozenset[str] = frozenset()

    def passed_in(self, batch: Batch) -> set[str]:
        cases = batch.all_cases if batch.role in self.whole_roles else []
        return {c.id for c in cases if not c.is_deep and (batch.role, c.id) not in self.failed}


@dataclass(frozen=True)
class Selection:
    """What a user asked for. `last_failed` narrows it to the cases that failed last time.

    `versions` are those that the implementation reads, beside that of a suite which is named. The
    reference `reads_every_suite` instead.
    """

    suite: str = "envelope"
    role: str | None = None
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    expected_failures: Sequence[str] = ()
    deep: bool = False
    vectors: Path | None = None
    last_failed: LastRun | None = None
    fail_fast: bool = False
    versions: Sequence[int] = ()
    reads_every_suite: bool = False


@dataclass(frozen=True)
class Batch:
    """One role's cases: all that it has, and those of them that were chosen, which may be none.

    `total` also counts the suite's cases that a copy given with --vectors lacks.
    """

    suite: Suite
    digest: str
    role: str
    total: int
    all_cases: list[Case]
    cases: list[Case]
    expected_to_fail: frozenset[str] = frozenset()


def choose(selection: Selection) -> list[Batch]:
    batches = _all_batches(selection)
    known = _by_name(batches)
    chosen = _matching(selection.only, known, "--only") if selection.only else set(known)
    chosen -= _matching(selection.skip, known, "--skip")
    if selection.last_failed is not None:
        chosen.intersection_update(selection.last_failed.failed)
    if not chosen:
        raise CannotScore("no vector is selected")
    excused = _excused(selection)
    return [
        replace(
            batch,
            cases=[case for case in batch.cases if (batch.role, case.id) in chosen],
            expected_to_fail=frozenset(name for role, name in excused if role == batch.role),
        )
        for batch in batches
    ]


def names_in(batches: Iterable[Batch]) -> set[Name]:
    return set(_by_name(batches))


def read_patterns(path: str) -> list[str]:
    """Read one pattern a line. `#` starts a comment."""
    lines = decode_saved(Path(path).read_bytes(), escape(path)).splitlines()
    return [pattern for line in lines if (pattern := line.partition("#")[0].strip())]


def _excused(selection: Selection) -> set[Name]:
    patterns = selection.expected_failures
    if not patterns:
        return set()
    # One list serves every run, so a line for another role or for --deep is not stale here.
    deep = selection.deep or any("deep" in pattern for pattern in patterns)
    listed = _by_name(_all_batches(replace(selection, role="all", deep=deep)))
    return _matching(patterns, listed, "expected failures")


def _all_batches(selection: Selection) -> list[Batch]:
    name, role = selection.suite, selection.role and full_role(selection.suite, selection.role)
    if name != "all" and name not in SUITES:
        raise CannotScore(f"'{escape(name)}' is not a suite: choose from {', '.join(SUITES)}")
    if reserved := [one for one in selection.versions if not 1 <= one <= LAST_VERSION]:
        raise CannotScore(f"version {reserved[0]} is never assigned; only 1 to {LAST_VERSION} are")
    suites = [
        suite
        for suite in SUITES.values()
        if suite.name == name or (name == "all" and _is_read(suite, selection))
    ]
    batches = [
        batch
        for suite in suites
        if (roles := [one for one in suite.roles if (role or suite.roles[0]) in (one, "all")])
        for batch in _batches_of(suite, roles, selection)
    ]
    if not suites:
        raise CannotScore("no suite is of a version that --versions names")
    if not batches:
        offered = ", ".join(dict.fromkeys(one for suite in suites for one in suite.roles))
        raise CannotScore(
            f"the suite {name} has no role '{escape(role or '')}': choose from {offered}"
        )
    return batches


def _is_read(suite: Suite, selection: Selection) -> bool:
    return selection.reads_every_suite or suite.version in (selection.versions or [1])


def _batches_of(suite: Suite, roles: list[str], selection: Selection) -> Iterator[Batch]:
    vectors = load_vectors(suite.name, selection.vectors)
    shipped = load_vectors(suite.name) if selection.vectors else vectors
    listed = {
        entry["id"] for entry in read_manifest(suite.name, selection.vectors).get("built", [])
    }

    # Parts and frames are envelopes, so their vectors can name an envelope's version too.
    specified = {one.version for one in SUITES.values() if one.kind in (suite.kind, "envelope")}
    read = specified if selection.reads_every_suite else set(selection.versions)

    for role in roles:
        built = suite.built_cases(role)
        deep = suite.deep_cases(role) if selection.deep else []
        cases = [case for case in suite.cases(vectors, role) if case.other_version not in read]
        # Nothing scores a version that has no suite, so a run that allows for one is partial.
        owed = [c for c in suite.cases(shipped, role) if c.other_version not in read & specified]
        cases += [case for case in built if f"{role}/{case.id}" in listed] + deep
        total = len({case.id for case in [*cases, *built, *owed]})
        yield Batch(suite, suite_digest(suite.name, selection.vectors), role, total, cases, cases)


def _by_name(batches: Iterable[Batch]) -> dict[Name, Case]:
    return {(batch.role, case.id): case for batch in batches for case in batch.cases}


def _matching(patterns: Iterable[str], known: dict[Name, Case], source: str) -> set[Name]:
    """A pattern is ID or ROLE/ID, with wildcards. An ID in capitals is a requirement's."""
    found: set[Name] = set()
    for pattern in patterns:
        role_pattern, _, id_pattern = pattern.rpartition("/")
        is_rule = id_pattern.isupper()
        named = {
            (role, name)
            for (role, name), case in known.items()
            if fnmatchcase(role, role_pattern or "*")
            and any(
                fnmatchcase(one, id_pattern) for one in (case.requirements if is_rule else [name])
            )
        }
        if not named:
            advice = "see their ids with --list"
            if is_rule:
                advice = "none of this suite and role cites such a requirement"
            raise CannotScore(f"{source}: '{escape(pattern)}' matches no vector; {advice}")
        found |= named
    return found
