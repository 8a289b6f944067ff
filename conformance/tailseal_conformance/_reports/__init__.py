"""Renderings of the runner's report. An implementation's output stays text in each.

This module has the words that they share. `report` also reads the reports of release 0.1, which have
no causes and do not say what was selected.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from tailseal._support.text import count, escape
from tailseal_conformance._causes import FAILING, NOT_RUN, Report

UNEXPECTED_PASS = "It passes, but is listed as an expected failure: remove it from the list."
_DIGEST_SHOWN = 12


def with_distinct_names(report: Report) -> Report:
    """Number the runs that share a name and would otherwise be shown as one implementation's.

    One implementation has many runs, but only one for each suite and role. So where a role comes
    again under one name, "NAME (run 2)" starts.
    """
    latest: dict[str, int] = {}
    seen: set[tuple[str, int, str, str]] = set()
    numbers = []
    for run in report["runs"]:
        name, role = run["implementation"], (run["suite"], run["role"])
        if (name, latest.setdefault(name, 1), *role) in seen:
            latest[name] += 1
        seen.add((name, latest[name], *role))
        numbers.append(latest[name])
    runs = []
    for run, number in zip(report["runs"], numbers, strict=True):
        name = run["implementation"]
        if latest[name] > 1:
            while name in latest:  # Another implementation can have the numbered name.
                name += f" (run {number})"
        runs.append({**run, "implementation": name})
    return {**report, "runs": runs}


def failures(run: Report) -> list[Report]:
    return [result for result in run["results"] if result["status"] in FAILING]


def not_run(run: Report) -> list[Report]:
    return [result for result in run["results"] if result["status"] == NOT_RUN]


def cases_run(run: Report) -> int:
    return len(run["results"]) - len(not_run(run))


def notes_on_how_cases_ran(report: Report) -> list[str]:
    """Return a sentence for each reason that cases were not run, or not by the adapter."""
    found: dict[tuple[str, str], list[Report]] = {}
    for result in (result for run in report["runs"] for result in run["results"]):
        if result["status"] == NOT_RUN:
            found.setdefault(("Not run", result.get("reason", "")), []).append(result)
        elif result.get("needs_process"):
            found.setdefault(("Run by the command", "each needs a real process"), []).append(result)
    return [
        escape(f"{how}, {count(len(results), 'case')} ({_families(results)}): {reason}.")
        for (how, reason), results in found.items()
    ]


def _families(results: list[Report]) -> str:
    return "among those of " + ", ".join(dict.fromkeys(result["family"] for result in results))


def tally(results: Iterable[Report]) -> str:
    """Each number stands beside its own word, so that it cannot be read as the other."""
    statuses = [result["status"] for result in results]
    numbers = {
        "failed": sum(status in FAILING for status in statuses),
        "passed": statuses.count("passed"),
        "failed as expected": statuses.count("expected-failure"),
        "not run": statuses.count(NOT_RUN),
    }
    return ", ".join(f"{number:,} {word}" for word, number in numbers.items() if number)


def headline(report: Report) -> str:
    """Only a whole run in which nothing failed is called "passed"."""
    runs = report["runs"]
    ran = sum(map(cases_run, runs))
    if failed := sum(len(failures(run)) for run in runs):
        partial = ", in a partial run" if report["partial"] else ""
        roles = len({run["role"] for run in runs})
        over = f", over {roles} roles" if roles > 1 else ""
        return f"{failed:,} of {count(ran, 'case')} failed{over}{partial}"
    excused = sum(run["counts"]["expected-failure"] for run in runs)
    but = f", but for {count(excused, 'expected failure')}" if excused else ""
    if report["partial"]:
        return f"partial, with no failure in the {count(ran, 'case')} run{but}"
    return f"passed{but}"


def edition(run: Report) -> str:
    """Say which vectors a run was scored on."""
    if not {"suite_version", "suite_digest"} <= run.keys():
        return f"{run['suite']}, of no recorded version"
    return escape(f"{run['suite']} {run['suite_version']} ({run['suite_digest'][:_DIGEST_SHOWN]})")


def extent(run: Report) -> str:
    """Say how much of its role a run covered, and how that was chosen."""
    if not {"selection", "total", "partial"} <= run.keys():
        return "perhaps partial: the report does not record its selection"
    selection, ran = run["selection"], cases_run(run)
    options = [
        word for key in ("only", "skip") for one in selection[key] for word in (f"--{key}", one)
    ]
    options += [
        f"--{key.replace('_', '-')}"
        for key in ("deep", "last_failed", "fail_fast")
        if selection[key]
    ]
    options += ["--vectors", selection["vectors"]] if selection["vectors"] else []
    if (versions := selection.get("versions", [])) not in ([], [1]):
        options += ["--versions", ",".join(map(str, versions))]
    options += ["--adapter", shlex.join(run["adapter"])] if run.get("adapter") else []
    how = f", with {escape(shlex.join(options))}" if options else ""
    if ran < run["total"] and not run["partial"]:
        return f"all {count(ran, 'case')} that a command of this kind can take{how}"
    if ran < run["total"]:
        return f"partial: {ran:,} of {count(run['total'], 'case')}{how}"
    return f"all {count(ran, 'case')}{' of this role, in a partial run' if run['partial'] else ''}{how}"


def by_family(run: Report) -> dict[str, list[Report]]:
    families: dict[str, list[Report]] = {}
    for result in run["results"]:
        families.setdefault(result["family"], []).append(result)
    return families
