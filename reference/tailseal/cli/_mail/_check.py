from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds, whole_number
from tailseal._command.console import say, warn
from tailseal.cli._mail import identity, mail_parser
from tailseal.mailbox import Pool
from tailseal.mailbox._check import DEFAULT_BUDGET, check_for
from tailseal.mailbox._layouts import JsonLayout, TextLayout
from tailseal.mailbox._status import presence_warning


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
        default=DEFAULT_BUDGET,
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
    agent, pool = identity(args), Pool(args.pool)
    layout = JsonLayout() if args.json else TextLayout()
    batch = check_for(layout, _notify, pool, agent, args.max_bytes, args.wait, args.require_sealed)
    if not 0 < args.max_bytes <= DEFAULT_BUDGET:
        _notify(
            "with this budget, a tool may cut the middle of the output, and a receipt cannot show that"
        )
    if warning := presence_warning(pool, agent):
        _notify(warning)
    say(layout.render(batch))
    return 0


def _notify(notice: str) -> None:
    warn(f"tailseal: {notice}")
