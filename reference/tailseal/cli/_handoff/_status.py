from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.clock import describe_seconds
from tailseal._support.text import count
from tailseal.cli._handoff import describe_link, project_parser, service
from tailseal.handoff import PairStatus


def parser() -> Parser:
    return project_parser(
        "status",
        "Look for evidence of what is pending, and show what is left, for how long and why.",
        "tailseal handoff status",
    )


def run(args: Namespace) -> int:
    result = service(args).status()
    if args.json:
        print_result(result)
        return 0
    lines = [describe_link(link) for link in result["links"]]
    lines += [_describe_pair(pair) for pair in result["handoffs"]]
    lines += [f"warning: {warning}" for warning in result["warnings"]]
    say("\n".join(lines))
    return 0


def _describe_pair(pair: PairStatus) -> str:
    unseen = count(pair["unseen"], "message")
    lines = [f"{pair['from']} to {pair['to']}: {pair['state']}, {unseen} unseen"]
    if pending := pair["pending"]:
        lines.append(f"pending for {describe_seconds(pending['age_seconds'])}: {pending['reason']}")
    lines += [problem["text"] for problem in pair["problems"]]
    return "\n  ".join(lines)
