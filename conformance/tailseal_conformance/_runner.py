"""Choose cases, run them, and build the report of spec/schema/report.json."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tailseal._support.text import escape, excerpt
from tailseal_conformance._catalog import ROOT, CannotScore, load_vectors, read_json
from tailseal_conformance._parallel import in_parallel
from tailseal_conformance._process import Adapter, in_role
from tailseal_conformance._selection import matching
from tailseal_conformance._suites import ROLES, Case, Mismatch, suite_named

Report = dict[str, Any]
REFERENCE = (sys.executable, "-m", "tailseal", "{role}")
FAILING = ("failed", "unexpected-pass")


@dataclass(frozen=True)
class Batch:
    """The chosen cases of one role."""

    suite: str
    role: str
    cases: list[Case]
    expected_to_fail: frozenset[str] = frozenset()


def score(
    command: Sequence[str],
    *,
    suite: str = "envelope",
    role: str | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    expected_failures: Sequence[str] = (),
    deep: bool = False,
    timeout: float = 10,
) -> Report:
    """Score `command`, and return what `run --json` prints. Raises CannotScore."""
    batches = choose(suite, role, only, skip, expected_failures, deep=deep)
    return run_batches(command, batches, timeout=timeout)


def choose(
    suite: str,
    role: str | None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    expected_failures: Sequence[str] = (),
    *,
    deep: bool = False,
    vectors: Path | None = None,
) -> list[Batch]:
    everything = _all_batches(suite, role, vectors, deep=deep)
    known = {(batch.role, case.id) for batch in everything for case in batch.cases}
    chosen = matching(only, known, "--only") if only else known
    chosen = chosen - matching(skip, known, "--skip")
    if not chosen:
        raise CannotScore("no vector is selected")
    # One list serves every run, so a line for another role or for --deep is not stale here.
    listed = known
    if expected_failures:
        siblings = _all_batches(
            suite, "all", vectors, deep=any("deep" in line for line in expected_failures)
        )
        listed = known | {(batch.role, case.id) for batch in siblings for case in batch.cases}
    excused = matching(expected_failures, listed, "expected failures")
    batches = [
        Batch(
            batch.suite,
            batch.role,
            [case for case in batch.cases if (batch.role, case.id) in chosen],
            frozenset(name for role, name in excused if role == batch.role),
        )
        for batch in everything
    ]
    return [batch for batch in batches if batch.cases]


def _all_batches(suite: str, role: str | None, folder: Path | None, *, deep: bool) -> list[Batch]:
    if suite != "all" and suite not in ROLES:
        raise CannotScore(f"'{escape(suite)}' is not a suite: choose from {', '.join(ROLES)}")
    batches = []
    for name in ROLES if suite == "all" else [suite]:
        roles = [one for one in ROLES[name] if (role or ROLES[name][0]) in (one, "all")]
        vectors = load_vectors(name, folder) if roles else []
        for one in roles:
            cases = suite_named(name).cases(vectors, one)
            if deep and name == "envelope":
                from tailseal_conformance._suites.deep import cases as deep_cases

                cases += deep_cases(one)
            batches.append(Batch(name, one, cases))
    if not batches:
        offered = ", ".join(ROLES.get(suite) or sum(ROLES.values(), ()))
        raise CannotScore(
            f"the suite {suite} has no role '{escape(role or '')}': choose from {offered}"
        )
    return batches


def run_batches(
    command: Sequence[str],
    batches: list[Batch],
    *,
    timeout: float = 10,
    jobs: int | None = None,
    name: str | None = None,
    rerun: Sequence[str] = ("tailseal-conformance", "run"),
) -> Report:
    if isinstance(command, str) or not command:
        raise CannotScore("give the command as a list of its words")
    name = name or ("reference" if tuple(command) == REFERENCE else shlex.join(command))
    runs = [
        _run(batch, Adapter(in_role(command, batch.role), timeout), jobs, escape(name), rerun)
        for batch in batches
    ]
    return merged(runs)


def merged(runs: list[Report]) -> Report:
    return {"version": 1, "passed": all(run["passed"] for run in runs), "runs": runs}


def _run(
    batch: Batch, adapter: Adapter, jobs: int | None, name: str, rerun: Sequence[str]
) -> Report:
    check = suite_named(batch.suite).check
    label = f"{batch.suite} {batch.role}"
    mismatches = in_parallel(
        lambda case: check(case, batch.role, adapter), batch.cases, jobs, label
    )
    tried = list(zip(batch.cases, mismatches, strict=True))
    results = [_result(batch, case, mismatch, adapter, rerun) for case, mismatch in tried]
    statuses = Counter(result["status"] for result in results)
    passed = not any(statuses[status] for status in FAILING)
    hints = []
    if statuses["failed"] and batch.suite == "envelope":
        from tailseal_conformance._wrong.hints import likely_faults

        hints = likely_faults(batch.role, tried)
    wording = read_json(ROOT / "vectors" / batch.suite / "requirements.json")
    cited = {rule for case in batch.cases for rule in case.requirements}
    return {
        "implementation": name,
        "command": list(adapter.command),
        "suite": batch.suite,
        "role": batch.role,
        "passed": passed,
        "counts": {status: statuses[status] for status in ("passed", *FAILING, "expected-failure")},
        "hints": hints,
        "requirements": {rule: entry["text"] for rule, entry in wording.items() if rule in cited},
        "results": results,
    }


def _result(
    batch: Batch, case: Case, mismatch: Mismatch | None, adapter: Adapter, rerun: Sequence[str]
) -> Report:
    if case.id in batch.expected_to_fail:
        status = "expected-failure" if mismatch else "unexpected-pass"
    else:
        status = "failed" if mismatch else "passed"
    result: Report = {
        "id": case.id,
        "family": case.family,
        "purpose": case.purpose,
        "requirements": list(case.requirements),
        "status": status,
    }
    if mismatch:
        result["failure"] = {
            "input": excerpt(case.data, 240),
            "got": mismatch.got,
            "wanted": mismatch.wanted,
            "stderr": escape(mismatch.stderr, multiline=True),
            "reproduce": escape(_reproduction(batch, case, adapter, rerun)),
        }
    return result


def _reproduction(batch: Batch, case: Case, adapter: Adapter, rerun: Sequence[str]) -> str:
    if case.stdin_file is None:
        options = ["--suite", batch.suite, "--role", batch.role, "--only", case.id]
        deep = ["--deep"] if case.family.startswith("deep-") else []
        return shlex.join([*rerun, *options, *deep, "--", *adapter.command])
    path = case.stdin_file
    shown = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    if adapter.takes_path:
        return shlex.join(word.replace("{}", shown) for word in adapter.command)
    return f"cat {shlex.quote(shown)} | {shlex.join(adapter.command)}"
