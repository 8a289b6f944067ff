from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import print_result, say
from tailseal._support.text import count
from tailseal.cli._mail import mail_parser, service


def parser() -> Parser:
    parser = mail_parser(
        "fence",
        "End every lease, so that each serve stops, as before a pool-wide upgrade. Exits 1 if two\n"
        "samples show that a supervisor is still running.",
        "tailseal mail fence",
    )
    parser.add_argument(
        "--wait",
        type=seconds,
        default=6,
        metavar="SECONDS",
        help="between the samples (default: 6; a heartbeat takes up to 5)",
    )
    return parser


def run(args: Namespace) -> int:
    result = service(args).fence(wait=args.wait)
    ended = f"Ended {count(len(result['fenced']), 'lease')}."
    beating = ", ".join(result["still_beating"])
    if args.json:
        print_result(result)
    elif beating:
        say(f"{ended} Still running: {beating}. Stop that, and fence again.")
    else:
        say(f"{ended} No supervisor is running.")
    return 1 if beating else 0
