from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.text import count, escape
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
        "--project",
        metavar="DIR",
        help="default: the project here or above, or else this folder",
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
        outcome = (
            count(len(result["findings"]), "finding")
            if result["findings"]
            else "Nothing was found wrong"
        )
        examined = f" with {', '.join(result['vendors'])}" if result["vendors"] else ""
        say(f"{outcome}{examined} in {escape(result['project'])}.")
    return 1 if any(found["level"] == "error" for found in result["findings"]) else 0
