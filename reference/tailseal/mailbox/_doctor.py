"""`doctor`: what is wrong with a pool, or weakens its guarantees. It changes no mail and no state."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from tailseal._support.clock import describe_seconds, format_time, is_future
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._leases import renewed_at
from tailseal.mailbox._obligations import last_ask_at
from tailseal.mailbox._presence import ROW_VERSION, Row, read_row, trouble_with_setup
from tailseal.mailbox._receipts import known_to_be_shown
from tailseal.mailbox._results import AgentStatus, Finding, finding
from tailseal.mailbox._sending import read_floor
from tailseal.mailbox._status import status


def examine(context: Context) -> list[Finding]:
    """Return each agent's findings in turn, and then the pool's."""
    agents = status(context)["agents"]
    findings = [found for agent in agents for found in _examine_agent(context, agent)]
    readable = [agent["id"] for agent in agents if not agent["errors"]]
    findings += context.store.examine(readable, partial(known_to_be_shown, context), context.now())
    if trouble := trouble_with_setup(context):
        findings.append(finding("setup", None, trouble))
    return sorted(findings, key=lambda found: (found["agent"] is None, found["agent"] or ""))


def _examine_agent(context: Context, status: AgentStatus) -> Iterator[Finding]:
    """Yield what is wrong with one agent's row, mail and times."""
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
        for text in _times_from_the_future(context, agent, row):
            yield finding("future", agent, text)
    except (TailsealError, OSError) as trouble:
        yield finding("unreadable", agent, escape(str(trouble)))


def _times_from_the_future(context: Context, agent: str, row: Row | None) -> Iterator[str]:
    """Yield a sentence for each of an agent's records that is dated in the future."""
    listing = context.store.inbox(agent).listing()
    stamps = [name.time for name in (*listing.unread, *listing.claimed) if name.time]
    last_seen, last_mail = row and row.last_seen, max(stamps, default=None)
    renewed, last_ask = renewed_at(context, agent), last_ask_at(context, agent)
    floor = read_floor(context, agent)
    for moment, text in (
        (last_seen, "its row is dated {}, so it should register again"),
        (renewed, "its lease is dated {}, so it holds only while its process runs"),
        (last_mail, "mail for it is stamped {}, so that mail's age is taken from when it arrived"),
        (last_ask, "it asked for a reply at {}, so that will not be overdue in time"),
        (
            floor,
            "its last stamp was {}, so the ages of all that it sends are taken from when it arrives",
        ),
    ):
        if moment and is_future(moment, context.now()):
            yield "a clock is or was wrong: " + text.format(f"{format_time(moment)}, in the future")
