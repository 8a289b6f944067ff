from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import (
    interrupt_on_signals,
    print_notice,
    say_pieces,
    warn,
)
from tailseal._support.text import count, escape
from tailseal.agents import VENDORS
from tailseal.cli._handoff import EXIT_CODES
from tailseal.handoff import delta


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
        say_pieces(found.json_pieces())
    else:
        if found.count or found.problems:
            say_pieces(found.text_pieces())
        warn(f"{escape(args.path)}: {found.state}, {count(found.count, 'message')}")
    # Only now, so that a delta which could not be printed is not recorded as delivered.
    if args.write_mark and found.state != "absent":
        interrupt_on_signals()
        if copy := found.write_mark(args.write_mark):
            print_notice(f"{escape(args.write_mark)} was no mark, so it is kept as {escape(copy)}")
    return EXIT_CODES[found.state]
