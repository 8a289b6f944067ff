from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import say, warn
from tailseal._command.streams import add_input, reading
from tailseal._support.reading import read_limited
from tailseal._support.text import to_json
from tailseal.cli._mail import identity, mail_parser
from tailseal.mailbox import Pool
from tailseal.mailbox._pool import LARGEST_FILE
from tailseal.mailbox._send import TOO_LARGE, send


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
    sender, pool = identity(args), Pool(args.pool)
    with reading(args.file) as source:
        body = read_limited(source, LARGEST_FILE, TOO_LARGE)
    result = send(
        pool, sender, args.to, body, ask=args.ask, reply_to=args.reply_to, reply_by=args.reply_by
    )
    if result["warning"]:
        warn(f"tailseal: {result['warning']}")
    try:
        say(to_json(result) if args.json else result["ref"])
    except OSError:
        warn(f"tailseal: sent as {result['ref']}")  # Failing now would have it sent twice.
    return 0
