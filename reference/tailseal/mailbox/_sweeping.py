"""Sweeping: removing the rows of agents that have gone. Their inboxes and mail stay.

Only on request is mail deleted, and then only mail that was acknowledged.
"""

from __future__ import annotations

from tailseal._support.clock import is_future
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._leases import may_be_served
from tailseal.mailbox._presence import parse_age, read_row, remove_row, stale_after
from tailseal.mailbox._stores.protocol import Key, Kind

_MOST_IN_PASSING = 5


def sweep(context: Context) -> list[str]:
    """Remove every stale row, and return the agents whose rows those were."""
    with context.store.reading_ahead(Kind.SETUP, Kind.ROW):
        agents = context.store.agents_with(Kind.ROW)
        swept = [agent for agent in agents if _sweep_row(context, agent)]
    context.store.tidy(context.now())
    return swept


def prune_archive(context: Context, older_than: str) -> int:
    """Delete the mail that was archived at least that long ago, and return how much that was."""
    age = parse_age(older_than)
    return context.store.prune_archive(archived_by=context.now() - age)


def sweep_in_passing(context: Context) -> list[str]:
    """Sweep a few rows on the way to another job, which trouble with them must not fail."""
    swept: list[str] = []
    with context.store.reading_ahead(Kind.SETUP, Kind.ROW):
        for agent in context.store.agents_with(Kind.ROW):
            try:
                if len(swept) < _MOST_IN_PASSING and _sweep_row(context, agent):
                    swept.append(agent)
            except (NotAllowedError, ConnectionError):
                break  # The same would happen with each of the others.
            except (TailsealError, OSError):
                continue
    return swept


def _sweep_row(context: Context, agent: str) -> bool:
    """Remove an agent's row if it is stale. Return whether it was removed."""
    last_seen = _last_seen_if_expired(context, agent)
    if last_seen is None:
        return False
    return remove_row(
        context, agent, last_seen, lambda: _last_seen_if_expired(context, agent) == last_seen
    )


def _last_seen_if_expired(context: Context, agent: str) -> int | None:
    """Return when an agent was last seen, if its row is stale and it is not served."""
    last_seen = _last_seen(context, agent)
    if last_seen is None:
        return None
    now = context.now()
    is_fresh = now - last_seen <= stale_after(context) and not is_future(last_seen, now)
    if is_fresh or may_be_served(context, agent):
        return None
    return last_seen


def _last_seen(context: Context, agent: str) -> int | None:
    """Return when an agent was last seen.

    A row that cannot be read counts as seen when it was written.
    """
    try:
        row = read_row(context, agent)
        return row.last_seen if row else None
    except ValueError:
        revision = context.store.revision(Key(Kind.ROW, agent))
        return revision.written_at if revision else None
