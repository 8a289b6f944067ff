from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import say
from tailseal._support.text import count, to_json
from tailseal.cli._mail import mail_parser
from tailseal.mailbox import Pool
from tailseal.mailbox._fence import fence


def parser() -> Parser:
    parser = mail_parser(
        "fence",
        "End every lease, so that each serve stops, as before a pool-wide upgrade. Exits 1 if two\n"
        "samples show that something still beats.",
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
    result = fence(Pool(args.pool), args.wait)
    beating = ", ".join(result["still_beating"])
    outcome = (
        f"Still beating: {beating}. Stop that, and fence again." if beating else "Nothing beats."
    )
    say(
        to_json(result)
        if args.json
        else f"Ended {count(len(result['fenced']), 'lease')}. {outcome}"
    )
    return 1 if beating else 0
