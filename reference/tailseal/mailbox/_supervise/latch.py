"""The *latch*, which says that a served agent has been shown mail in this turn.

`check` sets it, the hook at the turn's end clears it, and the guard acts only while it is set. It
holds the lease's token, so one that an earlier session left behind means nothing.
"""

from __future__ import annotations

from contextlib import suppress

from tailseal._support.clock import format_time
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._stores.protocol import Edit, Key, Kind


def set_latch(context: Context, agent: str) -> None:
    """Record that a served agent has been shown mail."""
    if not context.token:
        return
    latch = {"v": 1, "session": context.token, "set_at": format_time(context.now())}
    # The guard is best effort, and must not keep claimed mail from its reader.
    with suppress(TailsealError, OSError):
        context.write_json(Key(Kind.LATCH, agent), latch)


def is_latched(context: Context, agent: str) -> bool:
    """Whether the agent has been shown mail in this turn, under this lease."""
    if not context.token:
        return False
    try:
        latch = context.read_json(Key(Kind.LATCH, agent))
    except OSError:
        if context.store.folder is None:
            raise  # A server that is away, or refuses us, must not switch the guard off.
        return False
    except TailsealError:
        return False
    return latch is not None and latch.get("session") == context.token


def clear_latch(context: Context, agent: str) -> None:
    """Remove the latch, if this lease set it."""

    def remove_if_ours() -> Edit | None:
        return Edit(None) if is_latched(context, agent) else None

    context.store.update(Key(Kind.LATCH, agent), remove_if_ours)
