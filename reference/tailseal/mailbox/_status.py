"""`status`: who is reachable, how long mail has waited, and what is owed."""

from __future__ import annotations

from tailseal._support.clock import SECOND, age_seconds, format_time, is_future
from tailseal._support.errors import describe_error
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context, sent_at
from tailseal.mailbox._leases import is_served
from tailseal.mailbox._obligations import owed_to
from tailseal.mailbox._presence import presence, stale_after
from tailseal.mailbox._sessions.record import session_status
from tailseal.mailbox._stores.protocol import Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.mailbox._results import AgentStatus, StatusResult


def status(context: Context) -> StatusResult:
    """Describe the pool and each agent in it, also those that have gone, since nobody else looks at their mail."""
    store = context.store
    with store.reading_ahead(
        Kind.SETUP, Kind.ROW, Kind.SWEPT, Kind.LEASE, Kind.LEDGER, Kind.SESSION
    ):
        agents = sorted({*store.agents_with(Kind.ROW), *store.agents_with_inbox()})
        return {
            "pool": store.address,
            "stale_after_seconds": stale_after(context) // SECOND,
            "quarantined": store.count_quarantined(),
            "agents": [agent_status(context, agent) for agent in agents],
        }


def agent_status(context: Context, agent: str) -> AgentStatus:
    """Describe one agent.

    Each part is read on its own, so that one which cannot be read hides no other.
    """
    found: AgentStatus = {
        "id": agent,
        "state": "unreadable",
        "last_seen": None,
        "last_seen_seconds": None,
        "served": False,
        "unread": None,
        "claimed": None,
        "oldest_age_seconds": None,
        "owed": [],
        "errors": [],
    }
    for add_part in (_add_presence, _add_mail, _add_lease, _add_obligations, _add_session):
        try:
            add_part(context, found)
        except (OSError, TailsealError) as error:
            found["errors"].append(describe_error(error))
        except ValueError as error:
            found["errors"].append(f"its row is unreadable: {error}")
    return found


def _add_presence(context: Context, found: AgentStatus) -> None:
    found["state"], last_seen = presence(context, found["id"])
    if last_seen is not None:
        found["last_seen"] = format_time(last_seen)
        if not is_future(last_seen, context.now()):
            found["last_seen_seconds"] = age_seconds(last_seen, context.now())


def _add_mail(context: Context, found: AgentStatus) -> None:
    inbox = context.store.inbox(found["id"])
    listing = inbox.listing()
    now = context.now()
    times = [sent_at(inbox, name, now, claimed=False) for name in listing.unread]
    times += [sent_at(inbox, name, now, claimed=True) for name in listing.claimed]
    times += [now] * listing.just_arriving
    found["unread"] = len(listing.unread) + listing.just_arriving
    found["claimed"] = len(listing.claimed)
    if known_times := [moment for moment in times if moment is not None]:
        found["oldest_age_seconds"] = age_seconds(min(known_times), now)


def _add_lease(context: Context, found: AgentStatus) -> None:
    found["served"] = is_served(context, found["id"])


def _add_session(context: Context, found: AgentStatus) -> None:
    if session := session_status(context, found["id"]):
        found["session"] = session


def _add_obligations(context: Context, found: AgentStatus) -> None:
    found["owed"] = owed_to(context, found["id"])
