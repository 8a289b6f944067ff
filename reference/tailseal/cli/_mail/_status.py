from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import print_result, say
from tailseal._support.clock import describe_seconds
from tailseal._support.text import count
from tailseal.cli._mail import mail_parser, service
from tailseal.mailbox import AgentStatus


def parser() -> Parser:
    return mail_parser(
        "status",
        "Show who is reachable, how long mail has waited and what is owed. Exits 1 if something\n"
        "could not be read.",
        "tailseal mail status",
    )


def run(args: Namespace) -> int:
    result = service(args).status()
    lines = [line for agent in result["agents"] for line in _describe(agent)]
    if not lines:
        lines.append("No agent has registered.")
    if quarantined := result["quarantined"]:
        lines.append(f"{count(quarantined, 'file')} in quarantine; see `tailseal mail doctor`")
    if args.json:
        print_result(result)
    else:
        say("\n".join(lines))
    return 1 if any(agent["errors"] for agent in result["agents"]) else 0


def _describe(agent: AgentStatus) -> list[str]:
    facts = [f"{agent['state']} and served" if agent["served"] else agent["state"]]
    if agent["last_seen_seconds"] is not None:
        facts.append(f"last seen {describe_seconds(agent['last_seen_seconds'])} ago")
    elif agent["last_seen"]:
        facts.append(f"dated in the future, at {agent['last_seen']}")
    if agent["oldest_age_seconds"] is not None:
        facts.append(
            f"{agent['unread']:,} unread and {agent['claimed']:,} unacknowledged, "
            f"the oldest for {describe_seconds(agent['oldest_age_seconds'])}"
        )
    elif agent["unread"] is not None:
        facts.append("no mail")
    lines = [f"{agent['id']}: {'; '.join(facts)}"]
    lines += [f"  ERROR: {error}" for error in agent["errors"]]
    for owed in agent["owed"]:
        when = "OVERDUE since" if owed["expired"] else "due"
        lines.append(f"  is owed a reply by {owed['to']}, {when} {owed['due']}: {owed['ref']}")
    return lines
