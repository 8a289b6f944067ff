from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import escape, to_json
from tailseal.cli._mail import identity, mail_parser
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool, _ledger, sweep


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
    pool, cleared = Pool(args.pool), []
    if args.clear_owed is not None:
        cleared = _ledger.remove(
            pool,
            identity(args),
            lambda owed: owed["ref"] == args.clear_owed if args.clear_owed else owed["expired"],
        )
        if args.clear_owed and not cleared:
            raise TailsealError(
                f"no reply to {escape(args.clear_owed)} is owed; see `tailseal mail status`"
            )
    result = {**sweep(pool), "cleared": cleared}
    lines = [f"swept {agent}" for agent in result["swept"]] + [f"cleared {ref}" for ref in cleared]
    say(to_json(result) if args.json else "\n".join(lines) or "Nothing to sweep.")
    return 0
