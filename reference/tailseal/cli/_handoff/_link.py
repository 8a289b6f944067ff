from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import say
from tailseal._support.ids import valid_id
from tailseal._support.text import to_json
from tailseal.cli._handoff import project_parser
from tailseal.handoff._delta import EXIT_CODES
from tailseal.handoff._project import Link, Project
from tailseal.handoff._vendors import VENDORS


def parser() -> Parser:
    parser = project_parser(
        "link",
        "Tie an agent to its transcript: PATH, or the vendor's newest for this project. If there is\n"
        "none yet, the link waits for one. Linking to another session starts its context afresh.",
        "tailseal handoff link --vendor claude --as reviewer",
    )
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="the transcript, which need not exist yet"
    )
    parser.add_argument("--vendor", choices=VENDORS, required=True)
    parser.add_argument(
        "--as", dest="agent", metavar="ID", help="the agent's id (default: the vendor's name)"
    )
    parser.add_argument(
        "--wait",
        type=seconds,
        default=0,
        metavar="SECONDS",
        help="wait this long for the transcript, and exit 41 if it is still absent",
    )
    return parser


def run(args: Namespace) -> int:
    project, deadline = Project(args.project), time.monotonic() + args.wait
    link = Link(
        valid_id(args.agent or args.vendor),
        args.vendor,
        Path(args.path).resolve() if args.path else None,
    )
    project.create()
    with project.lock():
        link = project.relink(
            link._replace(path=link.path or next(iter(project.unclaimed(link)), None))
        )
    while not link.exists and time.monotonic() < deadline:
        time.sleep(0.2)
        with project.lock():
            link = project.link_of(link.agent)
    say(to_json(link.describe()) if args.json else str(link))
    return EXIT_CODES["absent"] if args.wait and not link.exists else 0
