from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals
from tailseal.arrival import answer_hook, install_hook, uninstall_hook
from tailseal.cli._hook_commands import (
    add_hook_options,
    check_hook_options,
    parse_payload,
    print_answer,
    print_settings,
    read_payload,
)


def parser() -> Parser:
    parser = Parser(
        "tailseal hook",
        "Merge the verifying hook into an agent's settings, or take it out again. It tells the model\n"
        "whether each sealed message in a prompt or a tool's result is intact. `tailseal setup` installs it too.",
        "tailseal hook install --vendor claude",
    )
    add_hook_options(parser)
    parser.add_json()
    return parser


def run(args: Namespace) -> int:
    check_hook_options(args)
    if args.action == "run":
        print_answer(answer_hook(args.vendor, read_payload()))
        return 0
    interrupt_on_signals()
    change = install_hook if args.action == "install" else uninstall_hook
    print_settings(
        change(args.vendor, settings=args.settings, dry_run=args.dry_run), "verifying", args
    )
    return 0


def answer(vendor: str, payload: bytes) -> int:
    """As `run`, for a payload that has been read."""
    print_answer(answer_hook(vendor, parse_payload(payload)))
    return 0
