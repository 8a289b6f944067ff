from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.text import escape
from tailseal.cli._mail import mail_parser
from tailseal.mailbox import Pool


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
        help="or nats://HOST:PORT/NAME (default: --pool, or what a pointer or $AGENTCHUTE_CONTROL_REPO names, or this folder)",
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
    if args.folder and args.pool:
        args.usage_error("name the pool once: as DIR, or with --pool")
    if args.agent is not None and args.agent not in args.register:
        args.usage_error("--as has no effect here; to register an agent, give --register ID")
    pool = Pool.create(
        args.folder or args.pool, stale_after=args.stale_after, register=args.register
    )
    if args.json:
        print_result({"pool": pool.root})
    else:
        say(f"The pool is ready in {escape(pool.root)}")
    return 0
