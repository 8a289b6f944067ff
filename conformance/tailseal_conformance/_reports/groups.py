"""A report's failures by their likely cause, across the roles of each implementation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from tailseal._support.text import count, escape
from tailseal_conformance._causes import Report
from tailseal_conformance._reports import UNEXPECTED_PASS, failures, notes_on_how_cases_ran

_OTHERS_NAMED = 4
_LISTED = 20
_TERMS = {
    r"\bpad(ding)?\b": "Padding is any run of the bytes space, tab, CR and LF.",
    r"\bBOM\b|byte order mark": "A BOM, or byte order mark, is the bytes EF BB BF.",
    r"\btrace\b": (
        "A trace is the 9 bytes TAILSEAL/, or the 17 that have a NUL between each two of those."
    ),
    r"\\x[0-9a-f]{2}": "In the quotes, \\xHH is one byte, and \\\\ is one backslash.",
    r"`rest`": "`rest` is the input after one BOM at its start, and the padding that follows.",
}
_NEVER_STARTED = "Check that it starts, reads its input, and exits as spec/conformance.md says."


@dataclass(frozen=True)
class Failure:
    run_number: int
    run: Report
    result: Report
    rule: str | None

    @property
    def name(self) -> str:
        return f"{self.run['role']}/{self.result['id']}"

    def details(self) -> list[tuple[str, str]]:
        """The labelled lines that explain it."""
        lines = [("purpose", self.result["purpose"])]
        if "failure" not in self.result:
            return [*lines, ("note", UNEXPECTED_PASS)]
        if self.rule:
            lines.append(("rule", f"[{self.rule}] {self.run['requirements'].get(self.rule, '')}"))
        return lines + [(label, text) for label, text in self.result["failure"].items() if text]


@dataclass
class Group:
    """The first of `failures` is the one to show."""

    implementation: str
    kind: str
    summary: str
    failures: list[Failure] = field(default_factory=list)

    @property
    def title(self) -> str:
        roles = Counter(failure.run["role"] for failure in self.failures)
        size = count(len(self.failures), "failure")
        if len(roles) > 1:
            size += f" ({', '.join(f'{number:,} in {role}' for role, number in roles.items())})"
        if self.kind == "known-fault":
            return f"Likely cause of {size}: {escape(self.summary)}"
        advice = f" {_NEVER_STARTED}" if self.kind == "no-verdict" else ""
        return f"{size}: {escape(self.summary)}.{advice}"

    def example(self) -> list[tuple[str, str]]:
        """The labelled lines of its smallest example, and the names of a few others."""
        lines = self.failures[0].details()
        if self.kind == "no-verdict":  # The input had no part in it.
            return [line for line in lines if line[0] in ("got", "stderr", "reproduce")]
        others = list(dict.fromkeys(failure.result["id"] for failure in self.failures))[1:]
        more = f", and {len(others) - _OTHERS_NAMED:,} more" if len(others) > _OTHERS_NAMED else ""
        return [*lines, ("also", ", ".join(others[:_OTHERS_NAMED]) + more)] if others else lines


def groups_of(report: Report) -> list[Group]:
    """Those with a hint come first, and then the larger before the smaller."""
    groups: dict[tuple[str, str, str], Group] = {}
    for number, run in enumerate(report["runs"]):
        for cause, result in _causes_and_failures(run):
            key = run["implementation"], cause["kind"], cause["summary"]
            failure = Failure(number, run, result, cause["rule"])
            groups.setdefault(key, Group(*key)).failures.append(failure)
    return sorted(groups.values(), key=lambda one: (one.kind != "known-fault", -len(one.failures)))


def _causes_and_failures(run: Report) -> Iterator[tuple[Report, Report]]:
    failed = {result["id"]: result for result in failures(run)}
    for cause in run.get("causes", ()):
        yield from ((cause, failed.pop(name)) for name in cause["cases"] if name in failed)
    for result in failed.values():  # Only a report of release 0.1 has any left.
        rule = next(iter(result["requirements"]), None)
        hints = "".join(f"; {hint.rstrip('.')}" for hint in run["hints"])
        yield {"kind": "alike", "summary": f"in cases of {rule}{hints}", "rule": rule}, result


def notes_on(report: Report, shown: list[Group]) -> list[str]:
    """What someone who has not read the spec needs, beside the groups that are shown in full."""
    envelope = [group for group in shown if group.failures[0].run["suite"] == "envelope"]
    lines = [[group.title, *(text for _, text in group.example())] for group in envelope]
    text = " ".join(line for group in lines for line in group)
    notes = [meaning for term, meaning in _TERMS.items() if re.search(term, text)]
    kinds = {group.kind for group in envelope}
    is_sparse = any(2 * len(run["results"]) <= run.get("total", 0) for run in report["runs"])
    if is_sparse and "alike" in kinds and "known-fault" not in kinds:
        notes.append(
            "Hints need most of the cases, so a whole run may give some that this one could not."
        )
    return notes + notes_on_how_cases_ran(report)


def titles_of(groups: list[Group]) -> list[str]:
    """For the groups that are not shown in full."""
    return [group.title for group in groups[:_LISTED]] + ["..."] * (len(groups) > _LISTED)


def most_telling(groups: list[Group], most_without_a_hint: int) -> tuple[list[Group], list[Group]]:
    """Part the groups to show in full from the rest."""
    shown = sum(group.kind == "known-fault" for group in groups) + most_without_a_hint
    return groups[:shown], groups[shown:]
