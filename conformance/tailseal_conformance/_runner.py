"""Run the chosen cases, and build the report of spec/schema/report.json."""

from __future__ import annotations

import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tailseal import __version__
from tailseal._support.text import escape
from tailseal_conformance._catalog import ROOT, CannotScore, read_json
from tailseal_conformance._causes import FAILING, Report, Tried, causes_of
from tailseal_conformance._parallel import in_parallel
from tailseal_conformance._process import Adapter, in_role
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._selection import Batch, LastRun, Selection, choose
from tailseal_conformance._suites import Case, Mismatch, suite_named

REFERENCE = (sys.executable, "-m", "tailseal", "{role}")
_WORTH_FORKING = 50  # For fewer cases, starting the workers takes longer than it saves.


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
    if isinstance(command, str) or not command:
        raise CannotScore("give the command as a list of its words")
    return Runner(command, timeout).run(Selection(suite, role, only, skip, expected_failures, deep))


def merged(runs: list[Report]) -> Report:
    return {
        "version": 1,
        "passed": all(run["passed"] for run in runs),
        # A report of an earlier release does not say what was selected, so it proves no whole.
        "partial": any(run.get("partial", True) for run in runs),
        "runs": runs,
    }


@dataclass(frozen=True)
class Runner:
    """With no `command`, the reference is scored. `rerun` starts the command that repeats a case."""

    command: Sequence[str] | None
    timeout: float = 10
    jobs: int | None = None
    name: str | None = None
    rerun: Sequence[str] = ("tailseal-conformance", "run")

    def run(self, selection: Selection, batches: list[Batch] | None = None) -> Report:
        """`batches` are what `choose` made of the selection, if the caller has them already."""
        batches = batches or choose(selection)
        done: list[tuple[Batch, Tried]] = []
        with self._checker(sum(len(batch.cases) for batch in batches)) as check:
            for batch in (batch for batch in batches if batch.cases):
                is_last = partial(_is_failure, batch) if selection.fail_fast else _never
                job, label = partial(check, batch.suite, batch.role), f"{batch.suite} {batch.role}"
                mismatches = in_parallel(job, batch.cases, self.jobs, label, is_last)
                tried = list(zip(batch.cases, mismatches, strict=False))
                done.append((batch, tried))
                if is_last(*tried[-1]):
                    break
        is_partial = sum(len(tried) for _, tried in done) < sum(batch.total for batch in batches)
        return merged([self._report(*one, selection, is_partial) for one in done])

    @contextmanager
    def _checker(self, cases: int) -> Iterator[Callable[[str, str, Case], Mismatch | None]]:
        if self.command is None and hasattr(os, "fork") and cases >= _WORTH_FORKING:
            from tailseal_conformance._forked import forked_reference

            with forked_reference(self.timeout, self.jobs) as check:
                yield check
        else:
            yield lambda suite, role, case: suite_named(suite).check(
                case, role, self._adapter(role)
            )

    def _adapter(self, role: str) -> Adapter:
        return Adapter(in_role(self.command or REFERENCE, role), self.timeout)

    def _report(self, batch: Batch, tried: Tried, selection: Selection, is_partial: bool) -> Report:
        results = [self._result(batch, case, mismatch) for case, mismatch in tried]
        statuses = Counter(result["status"] for result in results)
        causes = causes_of(batch, tried, (selection.last_failed or LastRun()).passed_in(batch))
        wording = read_json(ROOT / "vectors" / batch.suite / "requirements.json")
        cited = {rule for case, _ in tried for rule in case.requirements}
        cited |= {cause["rule"] for cause in causes}
        command = tuple(self.command or REFERENCE)
        name = self.name or ("reference" if command == REFERENCE else shlex.join(command))
        return {
            "implementation": escape(name),
            "command": in_role(command, batch.role),
            "suite": batch.suite,
            "suite_version": __version__,
            "suite_digest": batch.digest,
            "role": batch.role,
            "selection": {
                "only": list(selection.only),
                "skip": list(selection.skip),
                "expected_failures": list(selection.expected_failures),
                "deep": selection.deep,
                "vectors": None if selection.vectors is None else str(selection.vectors),
                "last_failed": selection.last_failed is not None,
                "fail_fast": selection.fail_fast,
            },
            "total": batch.total,
            "partial": is_partial,
            "passed": not any(statuses[status] for status in FAILING),
            "counts": {name: statuses[name] for name in ("passed", *FAILING, "expected-failure")},
            "hints": [cause["summary"] for cause in causes if cause["kind"] == "known-fault"],
            "causes": causes,
            "requirements": {rule: one["text"] for rule, one in wording.items() if rule in cited},
            "results": results,
        }

    def _result(self, batch: Batch, case: Case, mismatch: Mismatch | None) -> Report:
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
                "input": quote_bytes(case.shown(case.data), 240),
                "got": mismatch.got,
                "wanted": mismatch.wanted,
                "stderr": escape(mismatch.stderr, multiline=True),
                "reproduce": escape(self._reproduction(batch, case)),
            }
        return result

    def _reproduction(self, batch: Batch, case: Case) -> str:
        adapter = self._adapter(batch.role)
        if case.stdin_file is None:
            options = ["--suite", batch.suite, "--role", batch.role, "--only", case.id]
            deep = ["--deep"] if case.is_deep else []
            return shlex.join([*self.rerun, *options, *deep, "--", *adapter.command])
        path = case.stdin_file
        shown = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
        if adapter.takes_path:
            return shlex.join(word.replace("{}", shown) for word in adapter.command)
        return f"cat {shlex.quote(shown)} | {shlex.join(adapter.command)}"


def _is_failure(batch: Batch, case: Case, mismatch: Mismatch | None) -> bool:
    return bool(mismatch) != (case.id in batch.expected_to_fail)


def _never(case: Case, mismatch: Mismatch | None) -> bool:
    return False
