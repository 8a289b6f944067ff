from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._support.text import count, escape, to_json
from tailseal.handoff._delta import EXIT_CODES, delta
from tailseal.handoff._render import render
from tailseal.handoff._vendors import VENDORS


def parser() -> Parser:
    parser = Parser(
        "tailseal handoff delta",
        "Print the messages of a transcript that are new, revised, late or withdrawn since a mark.\n"
        "\n"
        "Exits 0 if there are some, 40 if it is quiet, 41 if the transcript is absent, and 42 if the\n"
        "read is incomplete.",
        "tailseal handoff delta --vendor claude session.jsonl --since seen --write-mark seen",
    )
    parser.add_argument("path", metavar="PATH", help="the transcript")
    parser.add_argument("--vendor", choices=VENDORS, required=True)
    parser.add_argument(
        "--since", metavar="MARK", help="what was delivered before (default, or if absent: nothing)"
    )
    parser.add_argument(
        "--write-mark", metavar="MARK", help="after printing, record all of it as delivered"
    )
    parser.add_json()
    return parser


def run(args: Namespace) -> int:
    found = delta(args.vendor, args.path, args.since)
    if args.json:
        lists: dict[str, Sequence[object]] = {
            "messages": found.messages,
            "plans": found.plans,
            "problems": found.problems,
        }
        say(
            to_json(
                {
                    "state": found.state,
                    **{key: list(map(vars, items)) for key, items in lists.items()},
                }
            )
        )
    else:
        if found.changes or found.problems:
            say(render(found))
        warn(f"{escape(args.path)}: {found.state}, {count(len(found.changes), 'message')}")
    if args.write_mark and found.state != "absent":
        found.write_mark(args.write_mark)
    return EXIT_CODES[found.state]
