from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._command.mail_words import describe_ack
from tailseal.cli._mail import mail_parser, service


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
    result = service(args).ack(" ".join(args.receipt))
    if args.json:
        print_result(result)
    else:
        say(describe_ack(result))
    return 0
