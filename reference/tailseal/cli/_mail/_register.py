from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import to_json
from tailseal.cli._mail import identity, mail_parser
from tailseal.mailbox import Pool, register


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
    result = register(Pool(args.pool), identity(args), vendor=args.vendor)
    say(
        to_json(result) if args.json else f"{result['id']} is reachable as of {result['last_seen']}"
    )
    return 0
