"""A summary for a pull request."""

from __future__ import annotations

import re

from tailseal._support.text import escape
from tailseal_conformance._reports import details, failures, tally
from tailseal_conformance._runner import Report

_SHOWN = 5


def render(report: Report) -> str:
    lines = [
        f"## Tailseal conformance: {'passed' if report['passed'] else 'failed'}",
        "",
        "| implementation | suite | role | score | result |",
        "|---|---|---|---:|---|",
    ]
    for run in report["runs"]:
        names = " | ".join(_literal(run[key]) for key in ("implementation", "suite", "role"))
        lines.append(
            f"| {names} | {tally(run['results'])} | {'pass' if run['passed'] else '**fail**'} |"
        )
    for run in report["runs"]:
        if failed := failures(run):
            lines += ["", f"### {_literal(run['implementation'])}, {_literal(run['role'])}"]
            lines += [f"\nLikely cause: {_literal(hint)}" for hint in run["hints"]]
            lines += [f"\n{_block(run, result)}" for result in failed[:_SHOWN]]
            if len(failed) > _SHOWN:
                lines.append(f"\n{len(failed) - _SHOWN} more failed.")
    return "\n".join(lines) + "\n"


def _literal(text: str) -> str:
    """Entities, unlike backslashes, are also safe from a table's cell splitting."""
    return re.sub(r"[\\`*_\[\]<>|&~#@!$:]", lambda mark: f"&#{ord(mark[0])};", escape(text))


def _block(run: Report, result: Report) -> str:
    lines = [result["id"], *(f"{label}: {text}" for label, text in details(run, result))]
    text = escape("\n".join(lines), multiline=True)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
