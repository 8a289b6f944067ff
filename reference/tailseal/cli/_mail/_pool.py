"""The commands that manage a pool: `init`, `sweep`, `fence`, `doctor` and `accounts`."""

from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import print_result, say
from tailseal._support.text import count, escape
from tailseal.cli._mail import parser_with_mail_options, service
from tailseal.mailbox import FATAL_FINDINGS, Pool, nats_accounts


def init_parser() -> Parser:
    parser = parser_with_mail_options(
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


def run_init(args: Namespace) -> int:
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


def sweep_parser() -> Parser:
    parser = parser_with_mail_options(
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


def run_sweep(args: Namespace) -> int:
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


def fence_parser() -> Parser:
    parser = parser_with_mail_options(
        "fence",
        "End every lease, so that each serve stops, as before a pool-wide upgrade. Exits 1 if two\n"
        "samples show that a supervisor is still running.",
        "tailseal mail fence",
    )
    parser.add_argument(
        "--wait",
        type=seconds,
        default=6,
        metavar="SECONDS",
        help="between the samples (default: 6; a heartbeat takes up to 5)",
    )
    return parser


def run_fence(args: Namespace) -> int:
    result = service(args).fence(wait=args.wait)
    ended = f"Ended {count(len(result['fenced']), 'lease')}."
    beating = ", ".join(result["still_beating"])
    if args.json:
        print_result(result)
    elif beating:
        say(f"{ended} Still running: {beating}. Stop that, and fence again.")
    else:
        say(f"{ended} No supervisor is running.")
    return 1 if beating else 0


def doctor_parser() -> Parser:
    return parser_with_mail_options(
        "doctor",
        "Report what is wrong with the pool, or weakens its guarantees. Exits 1 if something cannot\n"
        "be read or written; all else is a warning.",
        "tailseal mail doctor",
    )


def run_doctor(args: Namespace) -> int:
    result = service(args).doctor()
    findings = result["findings"]
    if args.json:
        print_result(result)
    elif not findings:
        say("Nothing is wrong.")
    else:
        for finding in findings:
            level = "error" if finding["kind"] in FATAL_FINDINGS else "warning"
            say(f"{level}: {finding['agent'] or 'pool'}: {finding['text']}")
    return 1 if any(finding["kind"] in FATAL_FINDINGS for finding in findings) else 0


def accounts_parser() -> Parser:
    parser = parser_with_mail_options(
        "accounts",
        "Print the part of a NATS server's configuration that gives each of these agents a user,\n"
        "who can send only as that id and read only its inbox. It needs no server.",
        "tailseal mail accounts --pool nats://mail.example:4222/team alice bob > accounts.conf",
    )
    parser.add_argument("agents", nargs="+", metavar="ID", help="an agent")
    return parser


def run_accounts(args: Namespace) -> int:
    text = nats_accounts(args.pool, args.agents)
    if args.json:
        print_result({"accounts": text})
    else:
        say(text)
    return 0
