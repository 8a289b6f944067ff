from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds, whole_number
from tailseal._command.console import print_or_report_partial
from tailseal.cli._mail import mail_parser, service
from tailseal.mailbox import Mailbox


def parser() -> Parser:
    parser = mail_parser(
        "check",
        "Claim and show the mail that fits a budget. It is shown again until you give `ack` the\n"
        "receipt, whose halves are on the first and the last line.",
        "tailseal mail check --as bob --wait 60",
    )
    parser.add_argument(
        "--max-bytes",
        type=whole_number,
        default=8000,
        metavar="N",
        help="the most to print (default: 8000; 0 for no limit)",
    )
    parser.add_argument(
        "--wait", type=seconds, default=0, metavar="SECONDS", help="wait this long for mail"
    )
    parser.add_argument(
        "--require-sealed", action="store_true", help="withhold the body of unsealed mail"
    )
    return parser


def run(args: Namespace) -> int:
    layout = "json" if args.json else "text"
    service(args).check(
        max_bytes=args.max_bytes,
        wait=args.wait,
        require_sealed=args.require_sealed,
        layout=layout,
        show=lambda result: print_or_report_partial(Mailbox.render(result, layout)),
    )
    return 0
