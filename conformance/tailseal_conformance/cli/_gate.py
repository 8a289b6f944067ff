from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._command.streams import writing
from tailseal.envelope import write_all
from tailseal_conformance._catalog import ROOT
from tailseal_conformance._checkout import find_checkout, rerun_with_its_code
from tailseal_conformance._gate import summary
from tailseal_conformance._gate.check import check
from tailseal_conformance.cli._options import errors_are_not_failures


def gate_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance gate",
        "In a checkout, check that the spec, the vectors and the reference agree. Print which\n"
        "vectors cover each requirement, and what changed since the base. Exits 0 if they agree,\n"
        "1 if not, and 2 if it could not check.",
        "tailseal-conformance gate --base origin/main\n"
        "tailseal-conformance gate --acknowledge ENV-PAD --reason 'Plainer words for the same rule.'",
    )
    parser.add_argument(
        "--base",
        default="HEAD",
        metavar="REF",
        help="the commit to compare the spec and the vectors with (default: HEAD)",
    )
    parser.add_argument(
        "--acknowledge",
        action="extend",
        nargs="+",
        default=[],
        metavar="ID",
        help="first record the change to this requirement; "
        "a file, such as spec/envelope.md, stands for its editorial text",
    )
    parser.add_argument(
        "--reason",
        metavar="TEXT",
        help="with --acknowledge: why the change needs no new or changed vector",
    )
    parser.add_argument(
        "--all",
        action="store_true",
        help="also check the suites that no change since the base can affect",
    )
    parser.add_argument("--markdown", metavar="FILE", help="also write a summary for the reviewer")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show every vector and every problem"
    )
    return parser


def run_gate(args: Namespace) -> int:
    if args.reason and not args.acknowledge:
        args.usage_error("--reason needs --acknowledge, to say what it is the reason for")
    with errors_are_not_failures():
        if (code := rerun_with_its_code(find_checkout())) is not None:
            return code
        found = check(
            ROOT,
            args.base,
            args.acknowledge,
            args.reason or "",
            everything=args.all,
            progress=lambda step: warn(f"gate: {step}"),
        )
        say(summary.as_text(found, verbose=args.verbose))
        if args.markdown:
            with writing(args.markdown) as file:
                write_all(file, summary.as_markdown(found).encode())
    return 1 if found.problems else 0
