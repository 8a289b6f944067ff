"""The commands `setup`, `doctor` and `mcp`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_notice, print_result, say
from tailseal._support.errors import UsageError, require_posix
from tailseal._support.extras import mcp_unavailable_reason
from tailseal._support.text import count, escape
from tailseal.agents import VENDORS, VENDORS_WITH_SETUP
from tailseal.envelope import TailsealError
from tailseal.setup import SetupResult, doctor, set_up, undo

_DONE = {"create": "created", "change": "changed", "remove": "removed"}


def setup_parser() -> Parser:
    parser = Parser(
        "tailseal setup",
        "Give an agent in this project the hooks, the MCP server, a permission for its tools and a standing\n"
        "instruction. It merges with your settings, and grants no trust: it says which steps are yours.",
        "tailseal setup --vendor claude --as alice",
    )
    parser.add_argument("--vendor", choices=VENDORS_WITH_SETUP, required=True)
    parser.add_argument(
        "--as",
        dest="agent",
        metavar="ID",
        help="the agent's id for mail and handoffs; a second session is ID-2",
    )
    parser.add_argument(
        "--project",
        metavar="DIR",
        help="default: the project here or above in this repository, or else this folder",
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


def run_setup(args: Namespace) -> int:
    interrupt_on_signals()
    if args.undo:
        if args.pool is not None:
            args.usage_error("--undo takes out what is there, so it has no use for --pool")
        result = undo(args.vendor, agent=args.agent, project=args.project, dry_run=args.dry_run)
    elif args.agent is None:
        raise UsageError("give the agent an id with --as ID")
    else:
        result = set_up(
            args.vendor, args.agent, project=args.project, pool=args.pool, dry_run=args.dry_run
        )
    if args.json:
        print_result(result)
    else:
        say("\n".join(_describe_setup(result, args)))
    return 0


def _describe_setup(result: SetupResult, args: Namespace) -> Iterator[str]:
    """Yield the lines that say what setup changed, and which steps are the user's."""
    vendor, project = result["vendor"], escape(result["project"])
    for change in result["changes"]:
        done = f"{_DONE[change['action']]} {escape(change['path'])}"
        yield change["diff"] if args.dry_run else done
    if not result["changes"]:
        yield "No file needs a change."
    if result["kept_out_of_git"]:
        yield f"These name this machine, so git ignores them: {escape(', '.join(result['kept_out_of_git']))}"
    if args.undo:
        yield f"{vendor} {'would no longer be' if args.dry_run else 'is not'} set up in {project}."
    else:
        pool = f"{'a new' if result['pool_is_new'] else 'the'} pool {escape(result['pool'] or '')}"
        yield f"{vendor} {'would be' if args.dry_run else 'is'} {result['id']} in {project}, with {pool}."
    if result["steps"]:
        yield "These steps are yours" + ("." if args.undo else ". Then run `tailseal doctor`.")
        yield from (f"  - {escape(step)}" for step in result["steps"])


def doctor_parser() -> Parser:
    parser = Parser(
        "tailseal doctor",
        "Find what keeps this project's hooks and MCP server from working, such as an untrusted folder or\n"
        "a moved Python. It changes nothing, and runs each agent's --version. Exits 1 if there is an error.",
        "tailseal doctor",
    )
    parser.add_argument(
        "--vendor", choices=VENDORS_WITH_SETUP, help="default: each that is set up here"
    )
    parser.add_argument(
        "--project",
        metavar="DIR",
        help="default: the project here or above, or else this folder",
    )
    parser.add_json()
    return parser


def run_doctor(args: Namespace) -> int:
    result = doctor(vendor=args.vendor, project=args.project)
    if args.json:
        print_result(result)
    else:
        for found in result["findings"]:
            say(f"{found['level']}: {found['vendor'] or 'project'}: {escape(found['text'])}")
        outcome = (
            count(len(result["findings"]), "finding")
            if result["findings"]
            else "Nothing was found wrong"
        )
        examined = f" with {', '.join(result['vendors'])}" if result["vendors"] else ""
        say(f"{outcome}{examined} in {escape(result['project'])}.")
    return 1 if any(found["level"] == "error" for found in result["findings"]) else 0


def mcp_parser() -> Parser:
    parser = Parser(
        "tailseal mcp",
        "Serve tools for files, mail and handoffs to one MCP client, on the standard streams. It needs\n"
        "the extra [mcp]. `tailseal setup` makes an agent start it.",
        "tailseal mcp --as bob --vendor codex",
    )
    parser.add_argument(
        "--as",
        dest="agent",
        metavar="ID",
        help="who the client is (default: $AGENTCHUTE_AGENT_ID); with no id, there are only the tools for files",
    )
    parser.add_argument(
        "--vendor", choices=VENDORS, help="whose cap results have to fit (default: every agent's)"
    )
    parser.add_argument(
        "--project", metavar="DIR", help="no path may lead out of it (default: this folder)"
    )
    parser.add_argument(
        "--pool",
        metavar="DIR",
        help="or nats://HOST:PORT/NAME (default: $AGENTCHUTE_CONTROL_REPO, or the pool in the project or above)",
    )
    return parser


def run_mcp(args: Namespace) -> int:
    require_posix("the MCP server")
    if lack := mcp_unavailable_reason():
        raise TailsealError(lack)
    from tailseal.mailbox import ProjectAddress, whole_address
    from tailseal.mcp.server import serve

    agent = args.agent or os.environ.get("AGENTCHUTE_AGENT_ID")
    if args.pool and not agent:
        args.usage_error("--pool is for mail, which needs an id: give --as ID")
    pool = ProjectAddress(args.pool and whole_address(args.pool))
    serve(args.project, agent, args.vendor, pool, print_notice)
    return 0
