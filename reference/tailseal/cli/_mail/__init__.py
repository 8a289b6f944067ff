"""`tailseal mail`, and the options that its commands share."""

from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Group, Parser
from tailseal._command.console import print_notice
from tailseal.mailbox import Mailbox, ProjectAddress

GROUP = Group(
    "tailseal mail",
    "Sealed mail between agents, in plain files that agentchute can share, or on NATS. Needs POSIX.",
    {
        "tailseal.cli._mail._messages": {
            "register": "say that an agent is reachable now",
            "send": "deliver a message, or fail if nobody is there",
            "check": "claim and show the mail that fits a budget",
            "ack": "commit what one check showed",
            "status": "show who is reachable, what waits and what is owed",
        },
        "tailseal.cli._mail._pool": {
            "init": "make a pool",
            "sweep": "remove stale rows, clear obligations, or prune the archive",
            "fence": "end every lease, and show that every serve has stopped",
            "doctor": "report what is wrong with the pool",
            "accounts": "print a NATS server's accounts, each pinned to one id",
        },
        "tailseal.cli._mail._agent": {
            "serve": "run an agent, keep it reachable, and cue it when mail waits",
            "hooks": "install, remove or run an agent's hooks",
            "guard": "the hook that denies risky tool calls after mail was shown",
        },
    },
    "tailseal mail init\ntailseal mail register --as bob\ntailseal mail check --as bob",
)


def parser_with_mail_options(name: str, description: str, example: str) -> Parser:
    """Make a mail command's parser, with the options that all of them have."""
    parser = Parser(f"tailseal mail {name}", description, example)
    parser.add_argument(
        "--pool",
        metavar="DIR",
        help="or nats://HOST:PORT/NAME (default: $AGENTCHUTE_CONTROL_REPO, or the pool here or above)",
    )
    parser.add_argument(
        "--as",
        dest="agent",
        metavar="ID",
        help="who you are (default: your agent's session, or $AGENTCHUTE_AGENT_ID)",
    )
    parser.add_json()
    return parser


def service(args: Namespace) -> Mailbox:
    return Mailbox.of_this_session(args.pool, args.agent, on_notice=print_notice)


def service_for_hook(args: Namespace) -> Mailbox:
    """As `service`, for a command whose options and environment come from a project's settings."""
    return Mailbox.from_environment(ProjectAddress(args.pool), args.agent, on_notice=print_notice)
