from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._hooks import (
    PROMPT_EVENT,
    add_hook_options,
    change_settings,
    print_context,
    read_payload,
)
from tailseal._support.errors import describe_error
from tailseal._support.ids import valid_id
from tailseal.cli._handoff import project_parser
from tailseal.envelope import TailsealError
from tailseal.handoff._project import Project
from tailseal.handoff._routes import next_hook_part


def parser() -> Parser:
    parser = project_parser(
        "hook",
        "Merge a hook into an agent's settings, or take it out again. At each session start and\n"
        "prompt, it gives the agent one pending part.",
        "tailseal handoff hook install --vendor codex",
    )
    add_hook_options(parser, "answers the event on standard input")
    parser.add_argument(
        "--as",
        dest="agent",
        metavar="ID",
        help="the target (default: told by its transcript or its vendor)",
    )
    return parser


def run(args: Namespace) -> int:
    events = ["SessionStart", PROMPT_EVENT[args.vendor]]
    if args.action != "run":
        project = Project(args.project)
        options = [
            "--vendor",
            args.vendor,
            "--project",
            str(project.root),
            *(["--as", valid_id(args.agent)] if args.agent else []),
        ]
        change_settings(
            args,
            str(project.root),
            "handoff",
            {event: ["hook", "run", *options] for event in events},
        )
        return 0
    payload = read_payload()
    event, part = payload.get("hook_event_name"), None
    try:
        project = Project(args.project)
        if event in events and project.named("pending"):
            with project.lock():
                part = next_hook_part(
                    project, args.vendor, args.agent, payload.get("transcript_path")
                )
    except (TailsealError, OSError) as error:
        # A hook that exits 2 would block the user's prompt.
        part = f"Context from another agent is pending, but could not be given to you: {describe_error(error)}"
        warn(f"tailseal: {part}")
    if part and event in events:
        print_context(str(event), part)
    return 0
