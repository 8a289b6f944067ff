"""`fence`: end every lease, as before a pool-wide upgrade, and show that nothing still beats.

Ending a lease only asks its supervisor to stop, and an older tool may not listen. But whatever
still runs keeps refreshing its row, so two samples of the rows, a heartbeat apart, give it away.
"""

from __future__ import annotations

import time

from tailseal.mailbox._context import Context
from tailseal.mailbox._results import FenceResult
from tailseal.mailbox._stores.protocol import Edit, Key, Kind, Store


def fence(context: Context, wait: float) -> FenceResult:
    store = context.store
    fenced = [agent for agent in store.agents_with(Kind.LEASE) if _end_lease(store, agent)]
    rows_before, leases_before = _sample_rows(store), store.agents_with(Kind.LEASE)
    time.sleep(wait)
    rows_after, leases_after = _sample_rows(store), store.agents_with(Kind.LEASE)
    refreshed = [agent for agent, tag in rows_after.items() if rows_before.get(agent) != tag]
    return {"fenced": fenced, "still_beating": sorted({*refreshed, *leases_before, *leases_after})}


def _end_lease(store: Store, agent: str) -> bool:
    key = Key(Kind.LEASE, agent)
    return store.update(key, lambda: Edit(None) if store.revision(key) else None)


def _sample_rows(store: Store) -> dict[str, object]:
    """A revision shows a rewritten row even if its format is one that we cannot read."""
    revisions = {
        agent: store.revision(Key(Kind.ROW, agent)) for agent in store.agents_with(Kind.ROW)
    }
    return {agent: revision.tag for agent, revision in revisions.items() if revision}
