from __future__ import annotations

import os
from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_notice
from tailseal._support.extras import mcp_unavailable_reason
from tailseal.agents import VENDORS
from tailseal.envelope import TailsealError


def parser() -> Parser:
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


def run(args: Namespace) -> int:
    if lack := mcp_unavailable_reason():
        raise TailsealError(lack)
    from tailseal.mailbox import ProjectAddress, whole_address
    from tailseal.mcp.server import serve

    agent = args.agent or os.environ.get("AGENTCHUTE_AGENT_ID")
    if args.pool and not agent:
        args.usage_error("--pool is for mail, which needs an id: give --as ID")
    pool = ProjectAddress(args.pool and whole_address(args.pool))
    # A client can start us anywhere, and the pool is looked for from here.
    os.chdir(args.project or ".")
    serve(os.getcwd(), agent, args.vendor, pool, print_notice)
    return 0
