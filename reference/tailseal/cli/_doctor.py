from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.text import escape
from tailseal.agents import VENDORS_WITH_SETUP
from tailseal.setup import doctor


def parser() -> Parser:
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
        "--project", metavar="DIR", help="default: the one that this folder is in, or this folder"
    )
    parser.add_json()
    return parser


def run(args: Namespace) -> int:
    result = doctor(vendor=args.vendor, project=args.project)
    if args.json:
        print_result(result)
    else:
        for found in result["findings"]:
            say(f"{found['level']}: {found['vendor'] or 'project'}: {escape(found['text'])}")
        troubled = {found["vendor"] for found in result["findings"]}
        if sound := [vendor for vendor in result["vendors"] if vendor not in troubled]:
            say(f"Nothing was found wrong with {', '.join(sound)}.")
    return 1 if any(found["level"] == "error" for found in result["findings"]) else 0
