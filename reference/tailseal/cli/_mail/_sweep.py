from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.text import count
from tailseal.cli._mail import mail_parser, service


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
    result = service(args).sweep(prune_archive=args.prune_archive, clear_owed=args.clear_owed)
    cleared = result.get("cleared", [])
    if args.json:
        print_result({**result, "cleared": cleared})
    else:
        lines = [f"swept {agent}" for agent in result["swept"]]
        lines += [f"cleared {reference}" for reference in cleared]
        if "pruned" in result:
            lines.append(f"pruned {count(result['pruned'], 'message')} from the archive")
        say("\n".join(lines) or "Nothing to sweep.")
    return 0
