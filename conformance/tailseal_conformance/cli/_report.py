from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser
from tailseal._support.text import escape
from tailseal_conformance._catalog import CannotScore, read_json, schema_problems
from tailseal_conformance._runner import merged
from tailseal_conformance.cli._options import add_reports, errors_are_not_failures, publish


def report_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance report",
        "Merge the output of several `run --json`, to compare implementations. Exits as run does.",
        "tailseal-conformance report go.json rust.json --html report.html",
    )
    parser.add_argument("reports", nargs="+", type=Path, metavar="FILE", help="a JSON report")
    add_reports(parser)
    return parser


def run_report(args: Namespace) -> int:
    runs = []
    with errors_are_not_failures():
        for path in args.reports:
            report = read_json(path)
            if problems := schema_problems(report, "report"):
                raise CannotScore(f"{escape(str(path))}: {problems[0]}")
            runs += report["runs"]
        return publish(merged(runs), args)
