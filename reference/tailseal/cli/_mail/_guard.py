from __future__ import annotations

from argparse import Namespace
from contextlib import suppress

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._hooks import SETTINGS, read_payload
from tailseal._support.text import to_json
from tailseal.cli._mail import identity, mail_parser
from tailseal.envelope import TailsealError
from tailseal.mailbox import Pool
from tailseal.mailbox._guard import denial
from tailseal.mailbox._latch import is_latched


def parser() -> Parser:
    parser = mail_parser(
        "guard",
        "The hook before a tool call. From when a served agent is shown mail until its turn ends,\n"
        "it denies a few risky commands. Best effort, and no security boundary.",
        'echo \'{"tool_input": {"command": "ls"}}\' | tailseal mail guard --vendor claude',
    )
    parser.add_argument(
        "--vendor",
        choices=list(SETTINGS),
        default="claude",
        help="whose answer to give (default: claude)",
    )
    return parser


def run(args: Namespace) -> int:
    payload, kind = read_payload(), None
    with suppress(TailsealError, OSError):
        kind = denial(payload) if is_latched(Pool(args.pool), identity(args)) else None
    if kind:
        reason = f"You were shown mail in this turn, so this waits until the turn ends: {kind}."
        verdict = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        say(
            to_json(
                {"decision": "block", "reason": reason}
                if args.vendor == "gemini"
                else {"hookSpecificOutput": verdict}
            )
        )
    return 0
