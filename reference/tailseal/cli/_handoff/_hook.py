from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals
from tailseal.cli._handoff import project_parser, service
from tailseal.cli._hook_commands import (
    add_hook_options,
    check_hook_options,
    print_answer,
    print_settings,
    read_payload,
)


def parser() -> Parser:
    parser = project_parser(
        "hook",
        "Merge a hook into an agent's settings, or take it out again. At each session start and\n"
        "prompt, it gives the agent one pending part.",
        "tailseal handoff hook install --vendor codex",
    )
    add_hook_options(parser)
    parser.add_argument(
        "--as",
        dest="agent",
        metavar="ID",
        help="the target (default: told by its transcript or its vendor)",
    )
    return parser


def run(args: Namespace) -> int:
    check_hook_options(args)
    handoff = service(args)
    if args.action == "run":
        print_answer(handoff.answer_hook(args.vendor, read_payload(), agent=args.agent))
        return 0
    interrupt_on_signals()
    if args.action == "install":
        result = handoff.install_hook(
            args.vendor, agent=args.agent, settings=args.settings, dry_run=args.dry_run
        )
    else:
        result = handoff.uninstall_hook(
            args.vendor, agent=args.agent, settings=args.settings, dry_run=args.dry_run
        )
    print_settings(result, "handoff", args)
    return 0
