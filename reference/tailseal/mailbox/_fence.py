"""End every lease, as before a pool-wide upgrade, and show that nothing still beats."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from tailseal._support.files import sync_folder
from tailseal.mailbox._lease import lease_path
from tailseal.mailbox._pool import Pool, agent_lock, ids_in
from tailseal.mailbox._rows import row_path


def fence(pool: Pool, wait: float) -> dict[str, list[str]]:
    fenced = []
    for agent in _leased(pool):
        with agent_lock(pool, agent), suppress(FileNotFoundError):
            os.unlink(lease_path(pool, agent))
            sync_folder(os.path.dirname(lease_path(pool, agent)))
            fenced.append(agent)
    first, leased = _sample(pool), _leased(pool)
    time.sleep(wait)
    moved = [agent for agent, mark in _sample(pool).items() if first.get(agent) != mark]
    return {"fenced": fenced, "still_beating": sorted({*moved, *leased, *_leased(pool)})}


def _leased(pool: Pool) -> list[str]:
    return [agent for agent in ids_in(pool, "state") if os.path.lexists(lease_path(pool, agent))]


def _sample(pool: Pool) -> dict[str, tuple[int, int]]:
    """A rewritten row shows here even if its tool's format is one that this cannot read."""
    marks = {}
    for agent in ids_in(pool, "agents", ".md"):
        with suppress(FileNotFoundError):
            facts = os.lstat(row_path(pool, agent))
            marks[agent] = facts.st_ino, facts.st_mtime_ns
    return marks
