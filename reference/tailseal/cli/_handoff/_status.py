from __future__ import annotations

from argparse import Namespace
from typing import Any

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._support.clock import age_seconds, describe_seconds, now
from tailseal._support.text import count, to_json
from tailseal.cli._handoff import project_parser
from tailseal.handoff._delivery import Handoff
from tailseal.handoff._project import Project


def parser() -> Parser:
    return project_parser(
        "status",
        "Look for evidence of what is pending, and show what is left, for how long and why.",
        "tailseal handoff status",
    )


def run(args: Namespace) -> int:
    project = Project(args.project)
    with project.lock():
        pairs = sorted(
            {tuple(pair) for kind in ("mark", "pending") for pair in project.named(kind)}
        )
        handoffs = [_examine(Handoff(project, *pair)) for pair in pairs]
        links = [project.link_of(link.agent) for link in project.links()]
        warnings = list(filter(None, map(project.newer_session, links)))
    if args.json:
        say(
            to_json(
                {
                    "links": [link.describe() for link in links],
                    "handoffs": handoffs,
                    "warnings": warnings,
                }
            )
        )
    else:
        say(
            "\n".join(
                [
                    *map(str, links),
                    *map(_describe, handoffs),
                    *(f"warning: {text}" for text in warnings),
                ]
            )
        )
    return 0


def _examine(handoff: Handoff) -> dict[str, Any]:
    handoff.settle()
    found, pending = handoff.unseen(), None
    if handoff.pending:
        pending = {
            "messages": handoff.pending.messages,
            "parts": list(map(str, handoff.part_files())),
            "age_seconds": age_seconds(handoff.pending.waiting_since, now()),
            "reason": _reason(handoff),
        }
    return {
        "from": handoff.source,
        "to": handoff.target,
        "state": found.state,
        "unseen": len(found.changes),
        "problems": [vars(problem) for problem in found.problems],
        "pending": pending,
    }


def _reason(handoff: Handoff) -> str:
    assert handoff.pending
    if not (handoff.pending.launches or handoff.pending.hook_runs or handoff.found):
        return "it has not been sent; run `tailseal handoff launch`, or install the hook"
    route = (
        "by launch"
        if handoff.pending.launches
        else "by hook"
        if handoff.pending.hook_runs
        else "by hand"
    )
    found = f"{len(handoff.found)} of {count(len(handoff.part_files()), 'part')}"
    return f"it was sent {route}, but the target's transcript shows {found}, and no ack has come"


def _describe(handoff: dict[str, Any]) -> str:
    lines = [
        f"{handoff['from']} to {handoff['to']}: {handoff['state']}, {count(handoff['unseen'], 'message')} unseen"
    ]
    if pending := handoff["pending"]:
        lines.append(f"pending for {describe_seconds(pending['age_seconds'])}: {pending['reason']}")
    return "\n  ".join([*lines, *(problem["text"] for problem in handoff["problems"])])
