from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.text import to_json
from tailseal.cli._handoff import project_parser
from tailseal.handoff._delivery import acknowledge
from tailseal.handoff._project import Project


def parser() -> Parser:
    parser = project_parser(
        "ack",
        "Advance the mark, given the token of every part. Exits 31 if one is missing or wrong.",
        "tailseal handoff ack 1a2b3c-4d5e6f-7a8b9c",
    )
    parser.add_argument(
        "tokens",
        nargs="+",
        metavar="TOKEN",
        help="a part's three pieces, joined by dashes or spaces",
    )
    return parser


def run(args: Namespace) -> int:
    if not "".join(args.tokens).strip("- "):
        args.usage_error("give a token")
    project = Project(args.project)
    with project.lock():
        pairs = [{"from": h.source, "to": h.target} for h in acknowledge(project, args.tokens)]
    say(
        to_json({"delivered": pairs})
        if args.json
        else "\n".join(f"{pair['from']} to {pair['to']}: delivered" for pair in pairs)
    )
    return 0
