"""A summary for a pull request."""

from __future__ import annotations

from tailseal._support.text import count
from tailseal_conformance._causes import Report
from tailseal_conformance._reports import edition, extent, headline, tally
from tailseal_conformance._reports.groups import groups_of, most_telling
from tailseal_conformance._reports.markup import fenced, literal

_SHOWN_WITHOUT_A_HINT = 6


def render(report: Report) -> str:
    paragraphs = [f"## Tailseal conformance: {headline(report)}"]
    shown, rest = most_telling(groups_of(report), _SHOWN_WITHOUT_A_HINT)
    for group in shown:
        lines = [group.failures[0].name, *(f"{label}: {text}" for label, text in group.example())]
        paragraphs.append(f"**{literal(group.implementation)}** - {literal(group.title)}")
        paragraphs.append(fenced("\n".join(lines)))
    if rest:
        failed = count(sum(len(group.failures) for group in rest), "more failure")
        paragraphs.append(f"Not shown: {failed}, in {count(len(rest), 'group')}.")
    table = ["| implementation | suite | role | cases run | result |", "|---|---|---|---|---|"]
    for run in report["runs"]:
        cells = run["implementation"], edition(run), run["role"], extent(run), tally(run["results"])
        table.append(f"| {' | '.join(map(literal, cells))} |")
    return "\n\n".join([*paragraphs, "\n".join(table)]) + "\n"
