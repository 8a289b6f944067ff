"""The command `hook`, and what `mail hooks`, `mail guard` and `handoff hook` share with it."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_notice, say
from tailseal._command.streams import reading
from tailseal._support.payloads import parse_payload, read_event
from tailseal._support.text import escape, to_json
from tailseal.agents import VENDORS_WITH_HOOKS, VENDORS_WITH_SETUP
from tailseal.agents.hook_command import EVENTS_OF_PART, PartOptions, choose_parts
from tailseal.arrival import answer_event, install_hook, uninstall_hook
from tailseal.envelope import TailsealError

if TYPE_CHECKING:
    from tailseal.mailbox import HookResult, SettingsResult


def hook_parser() -> Parser:
    parser = Parser(
        "tailseal hook",
        "Merge the verifying hook into an agent's settings, or take it out again. It tells the model\n"
        "whether each sealed message in a prompt or a tool's result is intact, and when one holds only a\n"
        "piece of another agent's answer. `tailseal setup` installs it too.",
        "tailseal hook install --vendor claude",
    )
    add_hook_options(parser, VENDORS_WITH_SETUP)
    parser.add_json()
    written = parser.add_argument_group("for run, as the installers write them")
    help = f"which of {', '.join(EVENTS_OF_PART)} to ask (default: verify)"
    written.add_argument("--parts", metavar="PART,...", help=help)
    written.add_argument("--as", dest="agent", metavar="ID", help="whose mail")
    written.add_argument("--pool", metavar="DIR", help="where that mail is")
    written.add_argument("--handoff-as", metavar="ID", help="whose handoffs")
    written.add_argument("--project", metavar="DIR", help="where those handoffs are")
    return parser


def run_hook(args: Namespace, payload: dict[str, Any] | None = None) -> int:
    check_hook_options(args)
    names = (args.parts or "verify").split(",")
    mail, handoff = PartOptions(args.agent, args.pool), PartOptions(args.handoff_as, args.project)
    if args.action != "run" and (args.parts or any([*mail, *handoff])):
        args.usage_error(
            "--parts, --as, --pool and --project go with run; to choose the file, give --settings"
        )
    if not set(names) <= set(EVENTS_OF_PART):
        args.usage_error(f"--parts takes some of {', '.join(EVENTS_OF_PART)}")
    if (any(mail) and "mail" not in names) or (any(handoff) and "handoff" not in names):
        args.usage_error("an option is for a part that --parts does not name")
    if args.action == "run":
        parts = choose_parts(names, mail, handoff)
        payload = read_payload() if payload is None else payload
        print_answer(answer_event(args.vendor, payload, parts, print_notice))
        return 0
    interrupt_on_signals()
    change = install_hook if args.action == "install" else uninstall_hook
    print_settings(
        change(args.vendor, settings=args.settings, dry_run=args.dry_run), "verifying", args
    )
    return 0


def add_hook_options(parser: Parser, vendors: Sequence[str] = VENDORS_WITH_HOOKS) -> None:
    """Add the options that the three hook commands share."""
    parser.add_argument(
        "action",
        nargs="?",
        choices=["install", "uninstall", "run"],
        default="run",
        help="run, the default, answers the event on standard input",
    )
    parser.add_argument("--vendor", choices=vendors, required=True)
    parser.add_argument(
        "--settings", metavar="FILE", help="default: the vendor's file in this project"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print the new settings, and write nothing"
    )


def check_hook_options(args: Namespace) -> None:
    if args.action == "run" and (args.settings is not None or args.dry_run):
        args.usage_error("--settings and --dry-run go with install or uninstall, and not with run")


def read_payload() -> dict[str, Any]:
    """Return what the vendor sent, or nothing if it is unreadable: a hook must not fail."""
    try:
        with reading("-") as stdin:
            return parse_payload(read_event(stdin))
    except (TailsealError, OSError):
        return {}


def print_answer(result: HookResult) -> None:
    if result["answer"]:
        say(to_json(result["answer"]))


def print_settings(result: SettingsResult, profile: str, args: Namespace) -> None:
    """Print what installing or uninstalling did to a settings file, or would do."""
    name = escape(result["settings"])
    if args.dry_run:
        say(to_json(result["content"], indent=2))
    elif args.json:
        say(to_json({"settings": result["settings"], "changed": result["changed"]}))
    elif not result["changed"]:
        say(f"{name} needs no change")
    else:
        done = "removed from" if args.action == "uninstall" else "installed in"
        say("; ".join(filter(None, [f"{profile} hooks {done} {name}", result["next_step"]])))
