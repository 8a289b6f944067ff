from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal.cli._mail import mail_parser
from tailseal.mailbox import nats_accounts


def parser() -> Parser:
    parser = mail_parser(
        "accounts",
        "Print the part of a NATS server's configuration that gives each of these agents a user,\n"
        "who can send only as that id and read only its inbox. It needs no server.",
        "tailseal mail accounts --pool nats://mail.example:4222/team alice bob > accounts.conf",
    )
    parser.add_argument("agents", nargs="+", metavar="ID", help="an agent")
    return parser


def run(args: Namespace) -> int:
    text = nats_accounts(args.pool, args.agents)
    if args.json:
        print_result({"accounts": text})
    else:
        say(text)
    return 0
