from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import print_notice, print_result, say
from tailseal._command.streams import add_input, reading
from tailseal.cli._mail import mail_parser, service


def parser() -> Parser:
    parser = mail_parser(
        "send",
        "Seal a message, deliver it, and print its reference. If the recipient is unknown or\n"
        "stale, exit 30 and keep the body.",
        "echo 'Is the build green?' | tailseal mail send --as alice --to bob --ask",
    )
    add_input(parser, "the text")
    parser.add_argument("--to", required=True, metavar="ID", help="the recipient")
    parser.add_argument("--ask", action="store_true", help="record that a reply is owed")
    parser.add_argument(
        "--reply-by",
        type=seconds,
        default=1800,
        metavar="SECONDS",
        help="when that reply is due (default: 1800)",
    )
    parser.add_argument("--reply-to", metavar="REF", help="the message that this answers")
    return parser


def run(args: Namespace) -> int:
    with reading(args.file) as body:
        result = service(args).send(
            args.to, body, ask=args.ask, reply_to=args.reply_to, reply_by=args.reply_by
        )
    if result["warning"]:
        print_notice(result["warning"])
    try:
        if args.json:
            print_result(result)
        else:
            say(result["ref"])
    except OSError:
        print_notice(f"sent as {result['ref']}")  # Failing now would have it sent twice.
    return 0
