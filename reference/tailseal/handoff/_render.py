"""A delta as text that a model can read."""

from __future__ import annotations

from collections.abc import Iterable

from tailseal._support.text import quote_lines
from tailseal.agents.transcript import Problem
from tailseal.handoff._compare import Change

_LABELS = {
    "new": "new",
    "revised": "revised: this replaces what you were told before",
    "late": "late: said before some that you have seen",
    "withdrawn": "withdrawn: the conversation was rewound, so this does not stand",
}


def render(changes: Iterable[Change], problems: Iterable[Problem]) -> str:
    return "\n\n".join([*map(_problem, problems), *map(_change, changes)])


def _problem(problem: Problem) -> str:
    if problem.kind == "damaged-mark":
        return f"!! {problem.text}"
    return f"!! The transcript may be incomplete: {problem.text}"


def _change(change: Change) -> str:
    label = _LABELS[change.change]
    if change.cut_by_vendor:
        label += "; the vendor cut this text"
    return f"== {change.role} ({label})\n{quote_lines(change.text)}"
