from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._support.text import to_json
from tailseal_conformance import _last_failed
from tailseal_conformance._runner import REFERENCE, Runner
from tailseal_conformance._selection import Batch, Selection, choose, read_patterns
from tailseal_conformance._suites import ROLES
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
        "tailseal-conformance run --role all --deep -- ./tailseal-mine {role}",
    )
    parser.add_command("the implementation (default: the reference, in every role)")
    parser.add_argument(
        "--suite", choices=[*ROLES, "all"], default="envelope", help="default: envelope"
    )
    roles = "; ".join(f"{suite}: {', '.join(roles)}" for suite, roles in ROLES.items())
    parser.add_argument(
        "--role", help=f"{roles}; or all, with {{role}} in the command (default: the suite's first)"
    )
    parser.add_argument(
        "--deep",
        action="store_true",
        help="add every prefix, a change at every byte and at every bit of the digest, slow input and a body over 4 GiB",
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
    command = args.command or REFERENCE
    role = args.role or (None if args.command or args.list else "all")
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
        if len(chosen) > 1 and not any("{role}" in word for word in command):
            args.usage_error("to score several roles, put {role} in the command")
        runner = Runner(args.command or None, args.timeout, args.jobs, args.name, _own_command())
        report = runner.run(selection, batches)
        _last_failed.remember(command, selection, report)
        return publish(report, args)


def _list(batches: list[Batch], *, as_json: bool) -> int:
    for batch in batches:
        prefix = f"{batch.role}/" if len(batches) > 1 else ""
        rows = (
            to_json(
                {"suite": batch.suite, "role": batch.role, "id": case.id, "purpose": case.purpose}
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
