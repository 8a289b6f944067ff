from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import count, to_json
from tailseal.cli._mail import identity, mail_parser
from tailseal.mailbox import Pool, ack


def parser() -> Parser:
    parser = mail_parser(
        "ack",
        "Commit exactly what one check showed. Exits 31 if the receipt is unknown or incomplete.",
        "tailseal mail ack --as bob 1a2b3c4d-5e6f7a8b",
    )
    parser.add_argument(
        "receipt", nargs="+", metavar="RECEIPT", help="both halves, joined by a dash or a space"
    )
    return parser


def run(args: Namespace) -> int:
    result = ack(Pool(args.pool), identity(args), " ".join(args.receipt))
    notes = [f"committed {count(len(result['committed']), 'message')}"]
    if result["already_committed"]:
        notes.append(f"{len(result['already_committed']):,} had been committed before")
    if result["unfinished"]:
        notes.append(f"{len(result['unfinished'])} with more to show, so check again")
    say(to_json(result) if args.json else "; ".join(notes))
    return 0
