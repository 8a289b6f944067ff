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
        choices=("auto", "type", "none"),
        default="auto",
        help="auto: cue only a known agent; type: also type into any other program, which can "
        "answer a question that it asks; none: leave it to the agent's hooks",
    )
    return parser


def run(args: Namespace) -> int:
    if not args.command:
        args.usage_error("give the agent's command after --")
    if args.json:
        args.usage_error("the agent has standard output, so there is no --json")
    return service(args).serve(args.command, vendor=args.vendor, cue=args.cue)["exit_code"]
