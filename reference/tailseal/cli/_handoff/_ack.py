from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal.cli._handoff import project_parser, service


def parser() -> Parser:
    parser = project_parser(
        "ack",
        "Advance the mark, given the token of every part. Exits 31 if one is missing or wrong.",
        "tailseal handoff ack 1a2b3c-4d5e6f-7a8b9c",
    )
    parser.add_argument(
        "tokens",
        nargs="+",
        metavar="TOKEN",
        help="a part's three pieces, joined by dashes or spaces",
    )
    return parser


def run(args: Namespace) -> int:
    result = service(args).ack(args.tokens)
    if args.json:
        print_result(result)
    else:
        say("\n".join(f"{pair['from']} to {pair['to']}: delivered" for pair in result["delivered"]))
    return 0
