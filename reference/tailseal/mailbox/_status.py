"""Who is reachable, how long mail has waited, and what is owed."""

from __future__ import annotations

from contextlib import suppress

from tailseal._support.clock import SECOND, age_seconds, format_time, now
from tailseal._support.errors import describe_error
from tailseal.envelope import TailsealError
from tailseal.mailbox import _ledger
from tailseal.mailbox._inbox import list_claimed, list_unread
from tailseal.mailbox._lease import is_live, read_lease
from tailseal.mailbox._pool import Pool, folder, ids_in, list_folder, stale_after
from tailseal.mailbox._rows import last_seen_before_sweep, read_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def status(pool: Pool) -> dict[str, Any]:
    """Describe every agent that has a row or an inbox. What could not be read is in `errors`."""
    return {
        "pool": pool.root,
        "stale_after_seconds": stale_after(pool) // SECOND,
        "quarantined": len(list_folder(folder(pool, "malformed"))),
        "agents": [agent_status(pool, agent) for agent in all_agents(pool)],
    }


def all_agents(pool: Pool) -> list[str]:
    return sorted({*ids_in(pool, "agents", ".md"), *ids_in(pool, "inbox")})


def agent_status(pool: Pool, agent: str) -> dict[str, Any]:
    found: dict[str, Any] = {
        "id": agent,
        "state": "unreadable",
        "last_seen": None,
        "last_seen_seconds": None,
        "served": False,
    }
    found.update(unread=None, claimed=None, oldest_age_seconds=None, owed=[], errors=[])
    for part in (_presence, _mail, _lease, _obligations):
        try:
            found.update(part(pool, agent))
        except (OSError, TailsealError) as error:
            found["errors"].append(describe_error(error))
        except ValueError as error:
            found["errors"].append(f"its row is unreadable: {error}")
    return found


def presence_warning(pool: Pool, agent: str) -> str | None:
    with suppress(ValueError, OSError):
        if _presence(pool, agent)["state"] == "reachable":
            return None
    return f"nobody can send to {agent} until it runs `tailseal mail register`"


def _presence(pool: Pool, agent: str) -> dict[str, Any]:
    row = read_row(pool, agent)
    state = (
        "gone"
        if row is None
        else "stale"
        if now() - row.last_seen > stale_after(pool)
        else "reachable"
    )
    seen = row.last_seen if row else last_seen_before_sweep(pool, agent)
    if seen is None:
        return {"state": state}
    return {
        "state": state,
        "last_seen": format_time(seen),
        "last_seen_seconds": age_seconds(seen, now()),
    }


def _mail(pool: Pool, agent: str) -> dict[str, Any]:
    unread, claimed = list_unread(pool, agent), list_claimed(pool, agent)
    times = []
    for listing in (unread, claimed):
        for name in listing.names:
            with suppress(FileNotFoundError):  # Its reader has just moved it.
                times.append(listing.sent_at(name))
    oldest = age_seconds(min(times), now()) if times else None
    return {
        "unread": len(unread.names),
        "claimed": len(claimed.names),
        "oldest_age_seconds": oldest,
    }


def _lease(pool: Pool, agent: str) -> dict[str, Any]:
    return {"served": is_live(read_lease(pool, agent))}


def _obligations(pool: Pool, agent: str) -> dict[str, Any]:
    return {"owed": _ledger.owed(pool, agent)}
