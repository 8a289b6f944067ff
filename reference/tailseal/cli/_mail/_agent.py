"""The commands that run around an agent: `serve`, `hooks` and `guard`."""

from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_notice
from tailseal._support.errors import require_posix
from tailseal.agents import VENDORS_WITH_HOOKS, VENDORS_WITH_SETUP
from tailseal.cli._hook import (
    add_hook_options,
    check_hook_options,
    print_answer,
    print_settings,
    read_payload,
)
from tailseal.cli._mail import parser_with_mail_options, service_for_hook
from tailseal.mailbox import Mailbox


def serve_parser() -> Parser:
    parser = parser_with_mail_options(
        "serve",
        "Run an agent in a pseudo-terminal, keep it reachable, and cue it when mail waits. Exits\n"
        "with the agent's code, or 32 if the id is taken or the lease is ended.",
        "tailseal mail serve --as bob -- codex",
    )
    parser.add_command("the agent")
    parser.add_argument(
        "--vendor",
        help="who makes the agent, for its row (default: as before, or unknown); "
        "a known one is never sent a key that could answer a dialog",
    )
    parser.add_argument(
        "--cue",
        choices=("auto", "type", "none"),
        default="auto",
        help="auto: cue only a known agent; type: also type into any other program, which can "
        "answer a question that it asks; none: leave it to the agent's hooks",
    )
    return parser


def run_serve(args: Namespace) -> int:
    require_posix("the mailbox")
    if not args.command:
        args.usage_error("give the agent's command after --")
    if args.json:
        args.usage_error("the agent has standard output, so there is no --json")
    mailbox = Mailbox.from_environment(args.pool, args.agent, on_notice=print_notice)
    return mailbox.serve(args.command, vendor=args.vendor, cue=args.cue)["exit_code"]


def hooks_parser() -> Parser:
    parser = parser_with_mail_options(
        "hooks",
        "Merge hooks into an agent's settings, or take them out again. They keep the agent\n"
        "reachable, tell it when mail waits, and never commit any. Without --as, they act only\n"
        "under serve.",
        "tailseal mail hooks install --vendor claude --dry-run\ntailseal mail hooks uninstall --vendor claude",
    )
    add_hook_options(parser, VENDORS_WITH_SETUP)
    return parser


def run_hooks(args: Namespace) -> int:
    check_hook_options(args)
    if args.action == "run":
        print_answer(service_for_hook(args).answer_hook(args.vendor, read_payload()))
        return 0
    interrupt_on_signals()
    # An id in the environment is only this session's, so it is not written into the settings.
    mailbox = Mailbox(args.pool, args.agent)
    change = mailbox.install_hooks if args.action == "install" else mailbox.uninstall_hooks
    print_settings(change(args.vendor, settings=args.settings, dry_run=args.dry_run), "mail", args)
    return 0


def guard_parser() -> Parser:
    parser = parser_with_mail_options(
        "guard",
        "The hook before a tool call. From when a served agent is shown mail until its turn ends,\n"
        "it denies a few risky commands. Best effort, and no security boundary.",
        'echo \'{"tool_input": {"command": "ls"}}\' | tailseal mail guard --vendor claude',
    )
    parser.add_argument(
        "--vendor",
        choices=VENDORS_WITH_HOOKS,
        default="claude",
        help="whose answer to give (default: claude)",
    )
    return parser


def run_guard(args: Namespace) -> int:
    print_answer(service_for_hook(args).guard(args.vendor, read_payload()))
    return 0
