"""The latch: this served session has been shown mail in this turn."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.clock import format_time, now
from tailseal.envelope import TailsealError
from tailseal.mailbox._lease import own_token
from tailseal.mailbox._pool import Pool, agent_lock, read_json, state_file, write_json


def set_latch(pool: Pool, agent: str) -> None:
    if token := own_token():
        # The guard is best effort, and must not keep claimed mail from its reader.
        with suppress(TailsealError, OSError), agent_lock(pool, agent):
            write_json(_path(pool, agent), {"v": 1, "session": token, "set_at": format_time(now())})


def is_latched(pool: Pool, agent: str) -> bool:
    with suppress(TailsealError, OSError):
        return bool((read_json(_path(pool, agent), 4096) or {}).get("session", "") == own_token())
    return False


def clear_latch(pool: Pool, agent: str) -> None:
    with agent_lock(pool, agent):
        if is_latched(pool, agent):
            os.unlink(_path(pool, agent))


def _path(pool: Pool, agent: str) -> str:
    return state_file(pool, agent, "guard.latch")
