from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.text import escape
from tailseal.cli._mail import mail_parser
from tailseal.mailbox import Mailbox, Pool, whole_address


def parser() -> Parser:
    parser = mail_parser(
        "init",
        "Make a pool, or complete one. Nothing that is there is lost.",
        "tailseal mail init --stale-after 2h",
    )
    parser.add_argument(
        "folder",
        nargs="?",
        metavar="DIR",
        help="or nats://HOST:PORT/NAME (default: --pool, or a server that is named here, or this folder)",
    )
    parser.add_argument(
        "--stale-after", metavar="DURATION", help="how long a row stays fresh (default: 1h)"
    )
    parser.add_argument(
        "--register",
        action="append",
        default=[],
        metavar="ID",
        help="also register this agent; can be repeated",
    )
    return parser


def run(args: Namespace) -> int:
    pool = Pool.create(whole_address(args.folder or args.pool), stale_after=args.stale_after)
    for agent in args.register:
        Mailbox.from_environment(pool, agent).register()
    if args.json:
        print_result({"pool": pool.root})
    else:
        say(f"The pool is ready in {escape(pool.root)}")
    return 0
