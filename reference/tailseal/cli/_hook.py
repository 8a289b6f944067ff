from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_notice
from tailseal.agents.hook_command import EVENTS_OF_PART, PartOptions, choose_parts
from tailseal.arrival import answer_event, answer_hook, install_hook, uninstall_hook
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
    written = parser.add_argument_group("for run, as the installers write them")
    help = f"which of {', '.join(EVENTS_OF_PART)} to ask (default: verify)"
    written.add_argument("--parts", metavar="PART,...", help=help)
    written.add_argument("--as", dest="agent", metavar="ID", help="whose mail")
    written.add_argument("--pool", metavar="DIR", help="where that mail is")
    written.add_argument("--handoff-as", metavar="ID", help="whose handoffs")
    written.add_argument("--project", metavar="DIR", help="where those handoffs are")
    return parser


def run(args: Namespace) -> int:
    check_hook_options(args)
    names = (args.parts or "verify").split(",")
    mail, handoff = PartOptions(args.agent, args.pool), PartOptions(args.handoff_as, args.project)
    if args.action != "run" and (args.parts or any([*mail, *handoff])):
        args.usage_error("--parts and the parts' options go with run")
    if not set(names) <= set(EVENTS_OF_PART):
        args.usage_error(f"--parts takes some of {', '.join(EVENTS_OF_PART)}")
    if (any(mail) and "mail" not in names) or (any(handoff) and "handoff" not in names):
        args.usage_error("an option is for a part that --parts does not name")
    if args.action == "run":
        parts = choose_parts(names, mail, handoff)
        print_answer(answer_event(args.vendor, read_payload(), parts, print_notice))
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
