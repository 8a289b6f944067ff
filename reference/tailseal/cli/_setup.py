from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_result, say
from tailseal._support.errors import UsageError
from tailseal._support.text import escape
from tailseal.agents import VENDORS_WITH_SETUP
from tailseal.setup import SetupResult, set_up, undo

_DONE = {"create": "created", "change": "changed", "remove": "removed"}


def parser() -> Parser:
    parser = Parser(
        "tailseal setup",
        "Give an agent in this project the hooks, the MCP server, a permission for its tools and a standing\n"
        "instruction. It merges with your settings, and grants no trust: it says which steps are yours.",
        "tailseal setup --vendor claude --as alice",
    )
    parser.add_argument("--vendor", choices=VENDORS_WITH_SETUP, required=True)
    parser.add_argument(
        "--as", dest="agent", metavar="ID", help="the agent's id for mail and handoffs"
    )
    parser.add_argument(
        "--project", metavar="DIR", help="default: the project here or above, or else this folder"
    )
    parser.add_argument(
        "--pool",
        metavar="DIR",
        help="or nats://HOST:PORT/NAME (default: that of another agent here, or one here or above, or a new one)",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print the changes, and write nothing"
    )
    parser.add_argument(
        "--undo", action="store_true", help="take it all out again; mail and handoff state stay"
    )
    parser.add_json()
    return parser


def run(args: Namespace) -> int:
    interrupt_on_signals()
    if args.undo:
        if args.pool is not None:
            args.usage_error("--undo takes out what is there, so it has no use for --pool")
        if args.agent is not None:
            _require_id(args)
        result = undo(args.vendor, project=args.project, dry_run=args.dry_run)
    elif args.agent is None:
        raise UsageError("give the agent an id with --as ID")
    else:
        result = set_up(
            args.vendor, args.agent, project=args.project, pool=args.pool, dry_run=args.dry_run
        )
    if args.json:
        print_result(result)
    else:
        say("\n".join(_describe(result, args)))
    return 0


def _require_id(args: Namespace) -> None:
    present = undo(args.vendor, project=args.project, dry_run=True)["id"]
    if present not in (None, args.agent):
        raise UsageError(f"{args.vendor} is {present} here, so nothing was undone")


def _describe(result: SetupResult, args: Namespace) -> Iterator[str]:
    vendor, project = result["vendor"], escape(result["project"])
    for change in result["changes"]:
        done = f"{_DONE[change['action']]} {escape(change['path'])}"
        yield change["diff"] if args.dry_run else done
    if not result["changes"]:
        yield "No file needs a change."
    if args.undo:
        yield f"{vendor} {'would no longer be' if args.dry_run else 'is not'} set up in {project}."
    else:
        pool = f"{'a new' if result['pool_is_new'] else 'the'} pool {escape(result['pool'] or '')}"
        yield f"{vendor} {'would be' if args.dry_run else 'is'} {result['id']} in {project}, with {pool}."
    if result["steps"]:
        yield "These steps are yours" + ("." if args.undo else ". Then run `tailseal doctor`.")
        yield from (f"  - {escape(step)}" for step in result["steps"])
