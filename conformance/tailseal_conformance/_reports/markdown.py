"""A summary for a pull request."""

from __future__ import annotations

from tailseal._support.text import count
from tailseal_conformance._causes import Report
from tailseal_conformance._reports import edition, extent, headline, tally, with_distinct_names
from tailseal_conformance._reports.groups import groups_of, most_telling, notes_on, titles_of
from tailseal_conformance._reports.markup import fenced, literal

_SHOWN_WITHOUT_A_HINT = 6


def render(report: Report) -> str:
    report = with_distinct_names(report)
    table = ["| implementation | suite | role | cases run | result |", "|---|---|---|---|---|"]
    for run in report["runs"]:
        cells = run["implementation"], edition(run), run["role"], extent(run), tally(run["results"])
        table.append(f"| {' | '.join(map(literal, cells))} |")
    paragraphs = [f"## Tailseal conformance: {headline(report)}", "\n".join(table)]
    shown, rest = most_telling(groups_of(report), _SHOWN_WITHOUT_A_HINT)
    are_several = len({run["implementation"] for run in report["runs"]}) > 1
    for group in shown:
        lines = [group.failures[0].name, *(f"{label}: {text}" for label, text in group.example())]
        title = f"{group.implementation}: {group.title}" if are_several else group.title
        paragraphs += [f"### {literal(title)}", fenced("\n".join(lines))]
    if rest:
        paragraphs.append(f"{count(len(rest), 'more group')}, which the HTML report has in full:")
        paragraphs.append("\n".join(f"- {literal(title)}" for title in titles_of(rest)))
    paragraphs += map(literal, notes_on(report, shown))
    return "\n\n".join(paragraphs) + "\n"
