from __future__ import annotations

import os
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser, whole_number
from tailseal._command.console import say, warn
from tailseal._support.text import to_json
from tailseal_conformance import _last_failed
from tailseal_conformance._runner import REFERENCE, Runner
from tailseal_conformance._selection import Batch, Selection, choose, read_patterns
from tailseal_conformance._suites import SUITES
from tailseal_conformance.cli._options import (
    add_limits,
    add_reports,
    errors_are_not_failures,
    publish,
)


def run_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance run",
        "Score a command against the vectors. Input is on its standard input, or is a path where\n"
        "the command has {}. Exits 0 if all pass, 1 if any fails, and 2 if it could not score.",
        "tailseal-conformance run -- python3 reader.py\n"
        "tailseal-conformance run --role all --deep -- ./tailseal-mine {role}\n"
        "tailseal-conformance run --role all --adapter './tailseal-mine adapter'",
    )
    parser.add_command("the implementation (default: the reference, in every role)")
    parser.add_argument(
        "--adapter",
        metavar="COMMAND",
        help="a long-lived process that answers many cases, which is faster; "
        "the cases that need a real process go to the command after --, or are not run",
    )
    parser.add_argument(
        "--suite", choices=[*SUITES, "all"], default="envelope", help="default: envelope"
    )
    parser.add_argument(
        "--versions",
        type=_versions,
        metavar="LIST",
        help="the versions that the implementation reads, such as 1,2 (default: the suite's)",
    )
    roles = "; ".join(f"{name}: {', '.join(suite.roles)}" for name, suite in SUITES.items())
    parser.add_argument(
        "--role", help=f"{roles}; or all, with {{role}} in the command (default: the suite's first)"
    )
    parser.add_argument(
        "--deep",
        action="store_true",
        help="add a cut, a change and a pause at every byte, every order of a few pieces, and input of over 4 GiB",
    )
    for name, verb in (("--only", "run only"), ("--skip", "leave out")):
        parser.add_argument(
            name,
            action="append",
            default=[],
            metavar="PATTERN",
            help=f"{verb} the cases with this id, or that cite this requirement, such as ENV-PAD; "
            "* is a wildcard; can be repeated",
        )
    parser.add_argument("--fail-fast", action="store_true", help="stop at the first failure")
    parser.add_argument(
        "--last-failed",
        action="store_true",
        help="run only what failed when it was last run from this folder",
    )
    parser.add_argument(
        "--list", action="store_true", help="list the selected cases, and run nothing"
    )
    parser.add_argument(
        "--expected-failures",
        metavar="FILE",
        help="patterns, one a line, that have to fail: a pass among them fails the run",
    )
    parser.add_argument("--vectors", type=Path, metavar="DIR", help="use this copy of vectors/")
    parser.add_argument("--name", help="what the reports call the implementation")
    add_limits(parser)
    add_reports(parser)
    return parser


def run_run(args: Namespace) -> int:
    adapter = _words_of_adapter(args)
    is_reference = not (args.command or adapter)
    command = args.command or adapter or REFERENCE
    role = args.role or ("all" if is_reference and not args.list else None)
    with errors_are_not_failures():
        excused = read_patterns(args.expected_failures) if args.expected_failures else []
        selection = Selection(
            args.suite,
            role,
            only=args.only,
            skip=args.skip,
            expected_failures=excused,
            deep=args.deep,
            vectors=args.vectors,
            fail_fast=args.fail_fast,
            versions=args.versions or (),
            reads_every_suite=is_reference and not args.versions,
        )
        if args.last_failed:
            if narrowed := _last_failed.narrowed(selection, command):
                selection = narrowed
            else:
                warn("None of these cases is known to have failed, so all of them are run.")
        batches = choose(selection)
        chosen = [batch for batch in batches if batch.cases]
        if args.list:
            return _list(chosen, as_json=args.json)
        has_several_roles = len({batch.role for batch in chosen}) > 1
        if args.command and has_several_roles and not any("{role}" in word for word in command):
            args.usage_error("to score several roles, put {role} in the command")
        runner = Runner(args.command, args.timeout, args.jobs, args.name, _own_command(), adapter)
        report = runner.run(selection, batches)
        _last_failed.remember(command, selection, report)
        return publish(report, args)


def _versions(text: str) -> list[int]:
    return [whole_number(word) for word in text.split(",")]


def _words_of_adapter(args: Namespace) -> list[str]:
    """Split --adapter as a shell would, though none is run."""
    try:
        words = shlex.split(args.adapter or "")
    except ValueError as error:
        args.usage_error(f"--adapter cannot be split into words: {error}")
    if args.adapter is not None and not words:
        args.usage_error("--adapter needs a command")
    return words


def _list(batches: list[Batch], *, as_json: bool) -> int:
    for batch in batches:
        prefix = f"{batch.role}/" if len(batches) > 1 else ""
        rows = (
            to_json(
                {
                    "suite": batch.suite.name,
                    "role": batch.role,
                    "id": case.id,
                    "purpose": case.purpose,
                }
            )
            if as_json
            else f"{prefix + case.id:<44} {case.purpose}"
            for case in batch.cases
        )
        say("\n".join(rows))
    return 0


def _own_command() -> list[str]:
    if os.path.basename(sys.argv[0]) == "__main__.py":
        return [sys.executable, "-m", "tailseal_conformance", "run"]
    return [sys.argv[0], "run"]
