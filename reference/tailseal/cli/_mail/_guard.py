from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal.agents import VENDORS_WITH_HOOKS
from tailseal.cli._hook_commands import print_answer, read_payload
from tailseal.cli._mail import mail_parser, service_for_hook


def parser() -> Parser:
    parser = mail_parser(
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


def run(args: Namespace) -> int:
    print_answer(service_for_hook(args).guard(args.vendor, read_payload()))
    return 0
