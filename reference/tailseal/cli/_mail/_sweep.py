from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal.cli._mail import mail_parser, service


def parser() -> Parser:
    parser = mail_parser(
        "sweep",
        "Remove the rows that are stale. Inboxes and their mail stay.",
        "tailseal mail sweep\ntailseal mail sweep --as alice --clear-owed",
    )
    parser.add_argument(
        "--clear-owed",
        nargs="?",
        const="",
        metavar="REF",
        help="also give up on this reply, or on all that are overdue",
    )
    return parser


def run(args: Namespace) -> int:
    mailbox = service(args)
    cleared = [] if args.clear_owed is None else mailbox.clear_owed(args.clear_owed)
    swept = mailbox.sweep()["swept"]
    if args.json:
        print_result({"swept": swept, "cleared": cleared})
    else:
        lines = [f"swept {agent}" for agent in swept] + [f"cleared {ref}" for ref in cleared]
        say("\n".join(lines) or "Nothing to sweep.")
    return 0
