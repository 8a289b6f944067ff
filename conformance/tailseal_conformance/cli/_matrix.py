from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from tailseal._command.arguments import Parser, whole_number
from tailseal._command.console import say, warn
from tailseal._support.text import escape
from tailseal_conformance._catalog import ROOT
from tailseal_conformance._checkout import nearest_checkout
from tailseal_conformance._matrix import ROUTES, Crossing, cross
from tailseal_conformance._runner import REFERENCE
from tailseal_conformance.cli._options import add_limits, errors_are_not_failures


def matrix_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance matrix",
        "Have every writer seal awkward and generated bodies, and every reader open them: the\n"
        "reference, the ports built in this checkout, and your own. Exits as run does.",
        "make -C conformance/ports\ntailseal-conformance matrix -- ./tailseal-mine {role}",
    )
    parser.add_command("your own; each role goes where it has {role}, or else last")
    parser.add_argument(
        "--suite", choices=list(ROUTES), default="envelope", help="default: envelope"
    )
    parser.add_argument("--name", default="yours", help="what the table calls your implementation")
    parser.add_argument("--seed", type=whole_number, default=0, metavar="N", help="default: 0")
    add_limits(parser)
    return parser


def run_matrix(args: Namespace) -> int:
    route = ROUTES[args.suite]
    commands: dict[str, Sequence[str]] = {"reference": REFERENCE}
    built = (nearest_checkout() or ROOT) / "conformance" / "ports" / "bin"
    for port in route.ports:
        if (built / f"tailseal-{port}").exists():
            commands[port] = [str(built / f"tailseal-{port}"), "{role}"]
    if missing := [port for port in route.ports if port not in commands]:
        warn(
            f"Not built, so left out: {', '.join(missing)}. In a checkout, run `make -C conformance/ports`."
        )
    if args.command:
        if args.name in commands:
            args.usage_error(f"--name {args.name} is taken")
        has_role = any("{role}" in word for word in args.command)
        commands[escape(args.name)] = args.command if has_role else [*args.command, "{role}"]
    with errors_are_not_failures():
        crossings = cross(route, commands, args.seed, args.timeout, args.jobs)
    failed = [crossing for crossing in crossings if crossing.mismatch]
    for first in {(c.writer, c.reader): c for c in reversed(failed)}.values():
        assert first.mismatch
        say(f"FAIL {first.body}, sealed by {first.writer} and opened by {first.reader}")
        say(f"  got     {first.mismatch.got}\n  wanted  {first.mismatch.wanted}\n")
    say(_table(list(commands), crossings))
    say(f"{len(crossings) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


def _table(names: list[str], crossings: list[Crossing]) -> str:
    passed = Counter((c.writer, c.reader) for c in crossings if not c.mismatch)
    total = len(crossings) // len(names) ** 2
    rows = [["writer \\ reader", *names]]
    rows += [
        [writer, *(f"{passed[writer, reader]}/{total}" for reader in names)] for writer in names
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return "\n".join("".join(map(str.ljust, row, widths)).rstrip() for row in rows)
