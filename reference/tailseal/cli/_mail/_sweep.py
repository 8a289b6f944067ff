from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.text import count
from tailseal.cli._mail import mail_parser, service
from tailseal.mailbox import NotAllowedError


def parser() -> Parser:
    parser = mail_parser(
        "sweep",
        "Remove the rows that are stale. Inboxes and their mail stay.",
        "tailseal mail sweep\ntailseal mail sweep --prune-archive 30d\ntailseal mail sweep --as alice --clear-owed",
    )
    parser.add_argument(
        "--clear-owed",
        nargs="?",
        const="",
        metavar="REF",
        help="also give up on this reply, or on all that are overdue",
    )
    parser.add_argument(
        "--prune-archive",
        metavar="AGE",
        help="also delete the mail that was acknowledged at least this long ago, such as 30d or 12h",
    )
    return parser


def run(args: Namespace) -> int:
    mailbox = service(args)
    # This comes first, so that an age which is mistyped changes nothing.
    pruning = None if args.prune_archive is None else mailbox.prune_archive(args.prune_archive)
    cleared = [] if args.clear_owed is None else mailbox.clear_owed(args.clear_owed)
    try:
        swept = mailbox.sweep()["swept"]
    except NotAllowedError:
        if args.clear_owed is None:
            raise
        swept = []  # An agent can clear its own obligations without leave to sweep the pool.
    if args.json:
        print_result({"swept": swept, "cleared": cleared, **(pruning or {})})
    else:
        lines = [f"swept {agent}" for agent in swept] + [f"cleared {ref}" for ref in cleared]
        if pruning:
            lines.append(f"pruned {count(pruning['pruned'], 'message')} from the archive")
        say("\n".join(lines) or "Nothing to sweep.")
    return 0
