"""The `tailseal-conformance` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from tailseal._command.arguments import Group
from tailseal._command.console import interrupt_on_signals, warn
from tailseal._support.processes import fill_closed_streams

GROUP = Group(
    "tailseal-conformance",
    "Score an implementation of Tailseal in any language, and keep the suite honest.",
    {
        "tailseal_conformance.cli._run": {"run": "score a command against the vectors"},
        "tailseal_conformance.cli._fuzz": {
            "fuzz": "compare a reader with the reference on generated input"
        },
        "tailseal_conformance.cli._matrix": {
            "matrix": "have every reader open what every writer sealed"
        },
        "tailseal_conformance.cli._report": {
            "report": "merge JSON reports into Markdown, HTML or JUnit"
        },
        "tailseal_conformance.cli._export": {
            "export": "write the vectors and the spec as one archive"
        },
        "tailseal_conformance.cli._generate": {"generate": "write the vectors from their recipes"},
        "tailseal_conformance.cli._gate": {
            "gate": "check that the spec, the vectors and the reference agree"
        },
    },
    "tailseal-conformance run -- ./my-reader",
)
_EXTRA = ("abnf", "hypothesis", "jinja2", "jsonschema", "markdown_it", "rich")


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    if list(words) != ["--version"] and not all(map(find_spec, _EXTRA)):
        warn(
            "tailseal-conformance: this needs the [conformance] extra. "
            "In a checkout of Tailseal, run: pip install '.[conformance]'"
        )
        return 2
    interrupt_on_signals()
    _discard_closed_output()
    return GROUP.main(words)


def _discard_closed_output() -> None:
    """The exit code and the report files are the result, so the work goes on without a listener."""
    fill_closed_streams()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115 (it lasts as the stream would)
