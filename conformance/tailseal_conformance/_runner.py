"""Run the chosen cases, and build the report of spec/schema/report.json."""

from __future__ import annotations

import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tailseal._support.text import escape
from tailseal_conformance._adapter import AdapterPool, Ask, Shortcut
from tailseal_conformance._cases import Case, Mismatch
from tailseal_conformance._catalog import ROOT, CannotScore, read_json
from tailseal_conformance._causes import FAILING, NOT_RUN, Report, causes_of
from tailseal_conformance._conditions import NotRun
from tailseal_conformance._parallel import in_parallel
from tailseal_conformance._process import Command, in_role
from tailseal_conformance._revision import version_of
from tailseal_conformance._selection import Batch, LastRun, Name, Selection, choose

REFERENCE = (sys.executable, "-m", "tailseal", "{role}")
_WORTH_FORKING = 50  # For fewer cases, starting the workers takes longer than it saves.


Result = Mismatch | NotRun | None
Results = list[tuple[Case, Result]]


def score(
    command: Sequence[str] = (),
    *,
    adapter: Sequence[str] = (),
    versions: Sequence[int] = (),
    suite: str = "envelope",
    role: str | None = None,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    expected_failures: Sequence[str] = (),
    deep: bool = False,
    timeout: float = 10,
) -> Report:
    """Score `command`, `adapter` or both, and return what `run --json` prints. Raises CannotScore."""
    if isinstance(command, str) or isinstance(adapter, str) or not (command or adapter):
        raise CannotScore("give the command as a list of its words")
    selection = Selection(suite, role, only, skip, expected_failures, deep, versions=versions)
    return Runner(command, timeout, adapter=adapter).run(selection)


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
    """Scores a command, a long-lived adapter or both; or with neither, the reference.

    `rerun` starts the command that repeats a case.
    """

    command: Sequence[str] = ()
    timeout: float = 10
    jobs: int | None = None
    name: str | None = None
    rerun: Sequence[str] = ("tailseal-conformance", "run")
    adapter: Sequence[str] = ()
    _needed_a_process: set[Name] = field(default_factory=set, init=False)

    @property
    def _words(self) -> Sequence[str]:
        return self.command if self.command or self.adapter else REFERENCE

    def run(self, selection: Selection, batches: list[Batch] | None = None) -> Report:
        """`batches` are what `choose` made of the selection, if the caller has them already."""
        batches = batches or choose(selection)
        done: list[tuple[Batch, Results]] = []
        with ExitStack() as stack:
            in_its_role = self._start(stack, sum(len(batch.cases) for batch in batches))
            for batch in (batch for batch in batches if batch.cases):
                is_last = partial(_is_failure, batch) if selection.fail_fast else _never
                job = partial(self._try, batch, in_its_role(batch.role))
                label = f"{batch.suite.name} {batch.role}"
                results = in_parallel(job, batch.cases, self.jobs, label, is_last)
                done.append((batch, list(zip(batch.cases, results, strict=False))))
                if is_last(*done[-1][1][-1]):
                    break
        everything = [result for _, results in done for _, result in results]
        not_run = [result for result in everything if isinstance(result, NotRun)]
        if len(not_run) == len(everything):
            raise CannotScore(f"no case could be run: {not_run[0]}")
        settled = len(everything) - sum(one.applies for one in not_run)
        is_partial = settled < sum(batch.total for batch in batches)
        return merged([self._report(*one, selection, is_partial) for one in done])

    def _try(self, batch: Batch, command: Shortcut, case: Case) -> Result:
        note = partial(self._needed_a_process.add, (batch.role, case.id))
        try:
            return batch.suite.check(case, batch.role, replace(command, on_process=note))
        except NotRun as reason:
            return reason.with_traceback(None)  # Which would keep the case's input in memory.

    def _start(self, stack: ExitStack, cases: int) -> Callable[[str], Shortcut]:
        """Start what outlives a case. Return a function that gives the command in a role."""
        ask: Ask | None = None
        is_forked = False
        if self.adapter:
            ask = stack.enter_context(closing(AdapterPool(self.adapter, self.timeout))).ask
        elif is_forked := not self.command and hasattr(os, "fork") and cases >= _WORTH_FORKING:
            from tailseal_conformance._forked import forked_reference

            ask = stack.enter_context(forked_reference(self.jobs))
        return lambda role: Shortcut(
            in_role(self._words, role), self.timeout, in_role(["{role}"], role), ask, is_forked
        )

    def _report(
        self, batch: Batch, done: Results, selection: Selection, is_partial: bool
    ) -> Report:
        results = [self._result(batch, case, result, selection) for case, result in done]
        statuses = Counter(result["status"] for result in results)
        tried = [(case, result) for case, result in done if not isinstance(result, NotRun)]
        causes = causes_of(batch, tried, (selection.last_failed or LastRun()).passed_in(batch))
        cited = {rule for case, _ in done for rule in case.requirements}
        cited |= {cause["rule"] for cause in causes}
        command = tuple(self._words or self.adapter)
        name = self.name or ("reference" if command == REFERENCE else shlex.join(command))
        return {
            "implementation": escape(name),
            "command": in_role(self._words, batch.role),
            **({"adapter": list(self.adapter)} if self.adapter else {}),
            "suite": batch.suite.name,
            "suite_version": version_of(batch.suite.name, batch.digest),
            "suite_digest": batch.digest,
            "role": batch.role,
            "selection": {
                "only": list(selection.only),
                "skip": list(selection.skip),
                "expected_failures": list(selection.expected_failures),
                "deep": any(case.is_deep for case in batch.all_cases),
                "vectors": None if selection.vectors is None else str(selection.vectors),
                "last_failed": selection.last_failed is not None,
                "fail_fast": selection.fail_fast,
                "versions": list(selection.versions),
            },
            "total": batch.total,
            "partial": is_partial,
            "passed": not any(statuses[status] for status in FAILING),
            "counts": {
                name: statuses[name] for name in ("passed", *FAILING, "expected-failure", NOT_RUN)
            },
            "hints": [cause["summary"] for cause in causes if cause["kind"] == "known-fault"],
            "causes": causes,
            "requirements": {rule: text for rule, text in _wording().items() if rule in cited},
            "results": results,
        }

    def _result(self, batch: Batch, case: Case, result: Result, selection: Selection) -> Report:
        about: Report = {
            "id": case.id,
            "family": case.family,
            "purpose": case.purpose,
            "requirements": list(case.requirements),
        }
        if self.adapter and (batch.role, case.id) in self._needed_a_process:
            about["needs_process"] = True
        if isinstance(result, NotRun):
            return about | {"status": NOT_RUN, "reason": str(result)}
        is_excused = case.id in batch.expected_to_fail
        if result is None:
            return about | {"status": "unexpected-pass" if is_excused else "passed"}
        failure = {
            "input": case.trial().describe(),
            "got": result.got,
            "wanted": result.wanted,
            "stderr": escape(result.stderr, multiline=True),
            "reproduce": escape(self._reproduction(batch, case, selection)),
        }
        return about | {
            "status": "expected-failure" if is_excused else "failed",
            "failure": failure,
        }

    def _reproduction(self, batch: Batch, case: Case, selection: Selection) -> str:
        command = Command(in_role(self._words, batch.role))
        if case.stdin_file is None or self.adapter:
            words = ["--suite", batch.suite.name, "--role", batch.role, "--only", case.id]
            words += ["--deep"] * case.is_deep
            words += ["--timeout", f"{self.timeout:g}"] * (self.timeout != Command.timeout)
            words += ["--vectors", str(selection.vectors)] * bool(selection.vectors)
            words += ["--adapter", shlex.join(self.adapter)] * bool(self.adapter)
            words += ["--", *command.words] * bool(command.words)
            return shlex.join([*self.rerun, *words])
        path = case.stdin_file
        shown = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
        if command.takes_path:
            return shlex.join(word.replace("{}", shown) for word in command.words)
        return f"cat {shlex.quote(shown)} | {shlex.join(command.words)}"


def _wording() -> dict[str, str]:
    """Return the text of every requirement. A case of one suite can cite another's."""
    records = map(read_json, sorted(ROOT.glob("vectors/*/requirements.json")))
    return {rule: entry.get("text", "") for record in records for rule, entry in record.items()}


def _is_failure(batch: Batch, case: Case, result: Result) -> bool:
    return not isinstance(result, NotRun) and bool(result) != (case.id in batch.expected_to_fail)


def _never(case: Case, result: Result) -> bool:
    return False
