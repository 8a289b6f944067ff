from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import to_json
from tailseal_conformance._runner import REFERENCE, Batch, choose, run_batches
from tailseal_conformance._selection import read_patterns
from tailseal_conformance._suites import ROLES
from tailseal_conformance.cli._options import (
    add_limits,
    add_reports,
    errors_are_not_failures,
    publish,
)


def parser() -> Parser:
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
        help="add every prefix, a change at every byte, slow input and a body over 4 GiB",
    )
    for name, verb in (("--only", "run only"), ("--skip", "leave out")):
        parser.add_argument(
            name,
            action="append",
            default=[],
            metavar="PATTERN",
            help=f"{verb} these ids; * is a wildcard; can be repeated",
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


def run(args: Namespace) -> int:
    command = args.command or REFERENCE
    role = args.role or (None if args.command or args.list else "all")
    with errors_are_not_failures():
        excused = read_patterns(args.expected_failures) if args.expected_failures else []
        batches = choose(
            args.suite, role, args.only, args.skip, excused, deep=args.deep, vectors=args.vectors
        )
        if args.list:
            return _list(batches, as_json=args.json)
        if len(batches) > 1 and not any("{role}" in word for word in command):
            args.usage_error("to score several roles, put {role} in the command")
        report = run_batches(
            command,
            batches,
            timeout=args.timeout,
            jobs=args.jobs,
            name=args.name,
            rerun=_own_command(),
        )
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
