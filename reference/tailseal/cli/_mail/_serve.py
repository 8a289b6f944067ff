from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal.cli._mail import mail_parser, service


def parser() -> Parser:
    parser = mail_parser(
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
        choices=("auto", "none"),
        default="auto",
        help="none: never tell the agent of mail, except by its hooks",
    )
    return parser


def run(args: Namespace) -> int:
    if not args.command:
        args.usage_error("give the agent's command after --")
    mailbox = service(args)
    serve = mailbox.serve_without_cues if args.cue == "none" else mailbox.serve
    return serve(args.command, vendor=args.vendor)["exit_code"]
