"""What `hook`, `mail hooks`, `mail guard` and `handoff hook` share: their options, input and output."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._command.streams import reading
from tailseal._support.reading import LARGEST_PAYLOAD, read_limited
from tailseal._support.text import escape, to_json
from tailseal.agents import VENDORS_WITH_HOOKS
from tailseal.envelope import BOM, TailsealError

if TYPE_CHECKING:
    from tailseal.mailbox import HookResult, SettingsResult  # Every hook has the same two.


def add_hook_options(parser: Parser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=["install", "uninstall", "run"],
        default="run",
        help="run, the default, answers the event on standard input",
    )
    parser.add_argument("--vendor", choices=VENDORS_WITH_HOOKS, required=True)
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
            return parse_payload(read_limited(stdin, LARGEST_PAYLOAD, ""))
    except (TailsealError, OSError):
        return {}


def parse_payload(data: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(data.removeprefix(BOM))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def print_answer(result: HookResult) -> None:
    if result["answer"]:
        say(to_json(result["answer"]))


def print_settings(result: SettingsResult, profile: str, args: Namespace) -> None:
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
