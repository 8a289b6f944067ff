from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import print_result, say
from tailseal.agents import VENDORS
from tailseal.cli._handoff import EXIT_CODES, describe_link, project_parser, service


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
    link = service(args).link(args.vendor, args.path, agent=args.agent, wait=args.wait)
    if args.json:
        print_result(link)
    else:
        say(describe_link(link))
    if args.wait and not link["exists"]:
        return EXIT_CODES["absent"]
    return 0
