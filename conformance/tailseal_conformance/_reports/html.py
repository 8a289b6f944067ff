"""One self-contained page: the scores, what is wrong, and then implementations by requirement."""

from __future__ import annotations

from pathlib import Path

import jinja2

from tailseal_conformance._causes import FAILING, NOT_RUN, Report
from tailseal_conformance._reports import edition, extent, headline, tally, with_distinct_names
from tailseal_conformance._reports.groups import groups_of, notes_on


def render(report: Report) -> str:
    report = with_distinct_names(report)
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    names = list(dict.fromkeys(run["implementation"] for run in report["runs"]))
    runs = [{**run, "number": number} for number, run in enumerate(report["runs"])]
    columns = {name: [run for run in runs if run["implementation"] == name] for name in names}
    wording = {rule: text for run in runs for rule, text in run["requirements"].items()}
    rows = [
        (rule, text, [_cell(rule, column) for column in columns.values()])
        for rule, text in wording.items()
    ]
    groups = groups_of(report)
    return environment.from_string(source).render(
        headline=headline(report),
        groups=groups,
        notes=notes_on(report, groups),
        runs=runs,
        scores=[_score(name, column) for name, column in columns.items()],
        names=names,
        rows=rows,
        tally=tally,
        edition=edition,
        extent=extent,
    )


def _score(name: str, runs: list[Report]) -> Report:
    return {
        "name": name,
        "tally": tally(result for run in runs for result in run["results"]),
        "passed": all(run["passed"] for run in runs),
        "partial": any(run.get("partial", True) for run in runs),
        "roles": ", ".join(dict.fromkeys(run["role"] for run in runs)),
    }


def _cell(rule: str, runs: list[Report]) -> Report:
    citing = [
        (run, result) for run in runs for result in run["results"] if rule in result["requirements"]
    ]
    citing *= any(result["status"] != NOT_RUN for _, result in citing)
    return {
        "score": tally(result for _, result in citing) if citing else "",
        "failed": [(run, result) for run, result in citing if result["status"] in FAILING],
    }
