"""A delta as text that a model can read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tailseal._support.text import escape, quoted_pieces
from tailseal.agents.transcript import Problem
from tailseal.handoff._compare import Difference

_LABELS = {
    "new": "new",
    "revised": "revised: this replaces what you were told before",
    "late": "late: said before some that you have seen",
    "withdrawn": "withdrawn: the conversation was rewound, so this does not stand",
}


def render(changes: Iterable[Difference], problems: Iterable[Problem]) -> Iterator[str]:
    """Yield it in small pieces, since one message can be tens of megabytes."""
    separator = ""
    for problem in problems:
        yield separator + escape(_problem(problem), multiline=True)
        separator = "\n\n"
    for change in changes:
        yield separator + _heading(change)
        yield from quoted_pieces(change.text)
        separator = "\n\n"


def _problem(problem: Problem) -> str:
    if problem.kind == "damaged-mark":
        return f"!! {problem.text}"
    return f"!! The transcript may be incomplete: {problem.text}"


def _heading(change: Difference) -> str:
    label = _LABELS[change.label]
    if change.message.cut:
        label += "; the vendor cut this text"
    return f"== {change.message.role} ({label})\n"
