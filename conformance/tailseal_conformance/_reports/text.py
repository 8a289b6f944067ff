"""For a terminal."""

from __future__ import annotations

import textwrap

from tailseal_conformance._reports import by_family, details, failures, tally
from tailseal_conformance._runner import Report

_SHOWN_IN_FULL = 10
_NAMED = 30


def render(report: Report, *, verbose: bool = False) -> str:
    lines = [
        f"Likely cause ({run['role']}): {hint}\n" for run in report["runs"] for hint in run["hints"]
    ]
    for run in report["runs"]:
        lines += _failures(run, verbose)
    for run in report["runs"]:
        lines.append(
            f"{run['implementation']}: {run['suite']} {run['role']}: {tally(run['results'])}"
        )
        lines += [f"  {name:<16}{tally(results):>9}" for name, results in by_family(run).items()]
    return "\n".join([*lines, _closing_line(report)])


def _failures(run: Report, verbose: bool) -> list[str]:
    failed = failures(run)
    # One of each family first, so that the few shown are not all alike.
    rank = {
        r["id"]: n
        for family in by_family({"results": failed}).values()
        for n, r in enumerate(family)
    }
    failed.sort(key=lambda result: rank[result["id"]])
    shown = failed if verbose else failed[:_SHOWN_IN_FULL]
    lines = []
    for result in shown:
        lines.append(f"FAIL {run['role']}/{result['id']}")
        lines += [_labelled(label, text) for label, text in details(run, result)]
        lines.append("")
    if rest := [result["id"] for result in failed[len(shown) :]]:
        names = ", ".join(rest[:_NAMED]) + (", ..." if len(rest) > _NAMED else "")
        lines.append(
            textwrap.fill(
                f"{len(rest)} more failed (see --verbose): {names}", 100, break_on_hyphens=False
            )
        )
        lines.append("")
    return lines


def _labelled(label: str, text: str) -> str:
    lines = textwrap.wrap(text, 87) if label == "rule" else text.splitlines()
    return f"  {label:<11}" + f"\n{'':13}".join(lines)


def _closing_line(report: Report) -> str:
    passed = sum(run["counts"]["passed"] for run in report["runs"])
    failed = sum(len(failures(run)) for run in report["runs"])
    excused = sum(run["counts"]["expected-failure"] for run in report["runs"])
    return f"{passed} passed, {failed} failed" + (
        f", {excused} failed as expected" if excused else ""
    )
