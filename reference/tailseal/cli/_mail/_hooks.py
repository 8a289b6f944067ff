from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals
from tailseal.cli._hook_commands import (
    add_hook_options,
    check_hook_options,
    print_answer,
    print_settings,
    read_payload,
)
from tailseal.cli._mail import mail_parser, service_for_hook
from tailseal.mailbox import Mailbox


def parser() -> Parser:
    parser = mail_parser(
        "hooks",
        "Merge hooks into an agent's settings, or take them out again. They keep the agent\n"
        "reachable, tell it when mail waits, and never commit any. Without --as, they act only\n"
        "under serve.",
        "tailseal mail hooks install --vendor claude --dry-run\ntailseal mail hooks uninstall --vendor claude",
    )
    add_hook_options(parser)
    return parser


def run(args: Namespace) -> int:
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
