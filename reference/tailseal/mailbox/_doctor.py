"""`doctor`: what is wrong with a pool, or weakens its guarantees. It changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tailseal._support.clock import describe_seconds
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._presence import ROW_VERSION, read_row
from tailseal.mailbox._receipts import known_to_be_shown
from tailseal.mailbox._results import AgentStatus, Finding, finding
from tailseal.mailbox._status import status
from tailseal.mailbox._stores.protocol import Key, Kind


def examine(context: Context) -> list[Finding]:
    """Return each agent's findings in turn, and then the pool's."""
    agents = status(context)["agents"]
    findings = [found for agent in agents for found in _examine_agent(context, agent)]
    readable = [agent["id"] for agent in agents if not agent["errors"]]
    findings += context.store.examine(readable, partial(known_to_be_shown, context), context.now())
    return sorted(findings, key=lambda found: (found["agent"] is None, found["agent"] or ""))


def _examine_agent(context: Context, status: AgentStatus) -> Iterator[Finding]:
    agent = status["id"]
    for error in status["errors"]:
        yield finding("unreadable", agent, error)
    if status["state"] != "reachable" and status["oldest_age_seconds"] is not None:
        waited = describe_seconds(status["oldest_age_seconds"])
        text = f"mail has waited {waited} for an agent that is {status['state']}"
        yield finding("stranded", agent, text)
    if status["errors"]:
        return
    row = read_row(context, agent)
    if row and row.version != ROW_VERSION:
        version = f"v: {escape(row.version[:20])}" if row.version else "no v"
        text = (
            f"a mixed pool: its row has {version}, not v: {ROW_VERSION}; "
            "upgrade its tool, then run `tailseal mail fence`"
        )
        yield finding("mixed-pool", agent, text)
    try:
        context.read_json(Key(Kind.FLOOR, agent))
    except (TailsealError, OSError) as trouble:
        yield finding("unreadable", agent, escape(str(trouble)))
