"""For a terminal."""

from __future__ import annotations

import textwrap

from tailseal._support.text import count, escape
from tailseal_conformance._causes import Report
from tailseal_conformance._reports import (
    by_family,
    edition,
    extent,
    failures,
    not_run,
    tally,
    with_distinct_names,
)
from tailseal_conformance._reports.groups import Group, groups_of, most_telling, notes_on, titles_of

_SHOWN_WITHOUT_A_HINT = 6
_WIDTH = 100


def render(report: Report, *, verbose: bool = False) -> str:
    report = with_distinct_names(report)
    groups = groups_of(report)
    shown, rest = (groups, []) if verbose else most_telling(groups, _SHOWN_WITHOUT_A_HINT)
    are_several = len({run["implementation"] for run in report["runs"]}) > 1
    quoted: set[str] = set()
    paragraphs = [_group(group, verbose, are_several, quoted) for group in shown]
    if rest:
        titles = [f"  {title}" for title in titles_of(rest)]
        paragraphs.append(
            "\n".join([f"{count(len(rest), 'more group')} (see --verbose):", *titles])
        )
    if notes := notes_on(report, shown):
        paragraphs.append("\n".join(notes))
    scores = [line for run in report["runs"] for line in _score(run)]
    return "\n\n".join([*paragraphs, "\n".join([*scores, _closing_line(report)])])


def _group(group: Group, verbose: bool, name_it: bool, quoted: set[str]) -> str:
    """`quoted` has the rules that were printed already, and gains this group's."""
    title = f"{escape(group.implementation)}: {group.title}" if name_it else group.title
    lines = textwrap.wrap(title, _WIDTH, break_on_hyphens=False)
    for failure in group.failures if verbose else group.failures[:1]:
        lines.append(f"FAIL {failure.name}")
        for label, text in failure.details() if verbose else group.example():
            if label == "rule" and text in quoted:
                text = f"{text.partition('. ')[0]}. (In full above.)" if ". " in text else text
            elif label == "rule":
                quoted.add(text)
            lines.append(_labelled(label, text))
    return "\n".join(lines)


def _labelled(label: str, text: str) -> str:
    lines = escape(text, multiline=True).splitlines()
    if label in ("rule", "also"):
        lines = textwrap.wrap(escape(text), _WIDTH - 13, break_on_hyphens=False)
    return f"  {label:<11}" + f"\n{'':13}".join(lines)


def _score(run: Report) -> list[str]:
    lines = [
        f"{escape(run['implementation'])}: {run['suite']} {run['role']}: {tally(run['results'])}",
        f"  {edition(run)}; {extent(run)}",
    ]
    if any(cause["kind"] == "no-verdict" for cause in run.get("causes", ())):
        return lines
    return lines + [f"  {name:<18}{tally(results)}" for name, results in by_family(run).items()]


def _closing_line(report: Report) -> str:
    passed = sum(run["counts"]["passed"] for run in report["runs"])
    failed = sum(len(failures(run)) for run in report["runs"])
    excused = sum(run["counts"]["expected-failure"] for run in report["runs"])
    line = f"{passed:,} passed, {failed:,} failed"
    line += f", {excused:,} failed as expected" if excused else ""
    if skipped := sum(len(not_run(run)) for run in report["runs"]):
        line += f", {skipped:,} not run"
    return line + (" (partial: this is no score for the whole suite)" if report["partial"] else "")
