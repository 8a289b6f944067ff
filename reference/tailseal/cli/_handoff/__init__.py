"""`tailseal handoff`, and the options that its commands share."""

from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Group, Parser
from tailseal._command.console import print_notice
from tailseal._support.text import escape
from tailseal.handoff import Handoff, LinkStatus

# By the state of a delta.
EXIT_CODES = {"new": 0, "quiet": 40, "absent": 41, "incomplete": 42}

GROUP = Group(
    "tailseal handoff",
    __name__,
    "Tell one coding agent what it has not yet seen of another's transcript.",
    {
        "delta": "print what a transcript holds that a mark does not",
        "link": "find an agent's transcript for this project",
        "prepare": "seal what one agent has not seen of another, in parts",
        "launch": "give that to the agent through its resume command",
        "hook": "give it through a hook; install, remove or run that hook",
        "ack": "prove by its tokens that every part was read",
        "status": "show what is pending, for how long and why",
    },
    "tailseal handoff link --vendor claude\ntailseal handoff link --vendor codex\n"
    "tailseal handoff launch --from claude --to codex",
)


def project_parser(name: str, description: str, example: str) -> Parser:
    parser = Parser(f"tailseal handoff {name}", description, example)
    parser.add_argument(
        "--project", metavar="DIR", help="default: the project here or above, or else this folder"
    )
    parser.add_json()
    return parser


def add_pair(parser: Parser, *, required: bool) -> None:
    parser.add_argument(
        "--from", dest="source", required=required, metavar="ID", help="whose transcript"
    )
    parser.add_argument(
        "--to", dest="target", required=required, metavar="ID", help="who has not seen it"
    )


def service(args: Namespace) -> Handoff:
    return Handoff(args.project, on_notice=print_notice)


def describe_link(link: LinkStatus) -> str:
    place = escape(link["path"] or "a transcript in this project")
    if not link["exists"]:
        place = f"waiting for {place}"
    return f"{link['id']} ({link['vendor']}): {place}"
