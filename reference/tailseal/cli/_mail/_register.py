from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal.cli._mail import mail_parser, service


def parser() -> Parser:
    parser = mail_parser(
        "register",
        "Say that an agent is reachable now. Repeat it within the hour, or use serve or hooks.",
        "tailseal mail register --as alice",
    )
    parser.add_argument(
        "--vendor", help="who makes the agent, for its row (default: as before, or unknown)"
    )
    return parser


def run(args: Namespace) -> int:
    result = service(args).register(vendor=args.vendor)
    if args.json:
        print_result(result)
    else:
        say(f"{result['id']} is reachable as of {result['last_seen']}")
    return 0
