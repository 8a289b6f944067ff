from __future__ import annotations

from argparse import Namespace
from typing import Any

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.clock import describe_seconds
from tailseal._support.text import count, to_json
from tailseal.cli._mail import mail_parser
from tailseal.mailbox import Pool, status


def parser() -> Parser:
    return mail_parser(
        "status",
        "Show who is reachable, how long mail has waited and what is owed. Exits 1 if something\n"
        "could not be read.",
        "tailseal mail status",
    )


def run(args: Namespace) -> int:
    result = status(Pool(args.pool))
    lines = [line for agent in result["agents"] for line in _describe(agent)] or [
        "No agent has registered."
    ]
    if result["quarantined"]:
        lines.append(
            f"{count(result['quarantined'], 'file')} in quarantine; see `tailseal mail doctor`"
        )
    say(to_json(result) if args.json else "\n".join(lines))
    return 1 if any(agent["errors"] for agent in result["agents"]) else 0


def _describe(agent: dict[str, Any]) -> list[str]:
    facts = [agent["state"] + (" and served" if agent["served"] else "")]
    if agent["last_seen"]:
        facts.append(f"last seen {describe_seconds(agent['last_seen_seconds'])} ago")
    if agent["oldest_age_seconds"] is not None:
        waited = describe_seconds(agent["oldest_age_seconds"])
        facts.append(
            f"{agent['unread']:,} unread and {agent['claimed']:,} unacknowledged, the oldest for {waited}"
        )
    elif agent["unread"] is not None:
        facts.append("no mail")
    return [
        f"{agent['id']}: {'; '.join(facts)}",
        *(f"  ERROR: {error}" for error in agent["errors"]),
        *(
            f"  is owed a reply by {o['to']}, {'OVERDUE since' if o['expired'] else 'due'} {o['due']}: {o['ref']}"
            for o in agent["owed"]
        ),
    ]
