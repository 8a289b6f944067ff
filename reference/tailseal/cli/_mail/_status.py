from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._command.mail_words import describe_status
from tailseal.cli._mail import mail_parser, service


def parser() -> Parser:
    return mail_parser(
        "status",
        "Show who is reachable, how long mail has waited and what is owed. Exits 1 if something\n"
        "could not be read.",
        "tailseal mail status",
    )


def run(args: Namespace) -> int:
    result = service(args).status()
    if args.json:
        print_result(result)
    else:
        say(describe_status(result))
    return 1 if any(agent["errors"] for agent in result["agents"]) else 0
