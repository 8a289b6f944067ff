"""The *lease*, by which at most one supervisor (a running `serve`) speaks for an agent.

A supervisor writes a random *token* into the lease, renews the lease at each heartbeat, and hands
the token to the agent that it runs. A lease is *live* for ten seconds after its last renewal.

Say that supervisor A hangs, the user ends its lease, and B takes a new one. When A wakes, its token
is no longer the lease's. It is *fenced*: it cannot renew, and its agent cannot send.

Over a network, A can also be cut off while its agent runs on. So there a lease is *held* for longer
than it is live. A stops its agent before that time is up, and B does not take the lease until then.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from tailseal._support.clock import SECOND, format_time, is_future, parse_time
from tailseal._support.process_table import boot_id, is_running, pid_namespace
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._errors import LeaseError
from tailseal.mailbox._stores.protocol import Edit, Key, Kind, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tailseal.mailbox._results import FenceResult

    Lease = dict[str, Any]  # It stays as it was read, since another tool's can have more fields.

_LIVE_FOR = 10 * SECOND


def is_served(context: Context, agent: str) -> bool:
    """Whether a supervisor holds a live lease for the agent."""
    lease = _read(context, agent)
    return lease is not None and _is_live(context, agent, lease)


def may_be_served(context: Context, agent: str) -> bool:
    """As `is_served`, but a lease that cannot be read counts as live."""
    try:
        return is_served(context, agent)
    except TailsealError:
        return True


def require_not_fenced(context: Context, agent: str) -> None:
    """Raise LeaseError if the caller's token is no longer the lease's. A caller with no token passes."""
    if context.token:
        _own_lease(context, agent)


def require_no_other_holder(context: Context, agent: str) -> None:
    """Raise LeaseError if another supervisor holds a live lease for the agent."""
    lease = _read(context, agent)
    if lease and _is_live(context, agent, lease) and lease.get("serve_token") != context.token:
        raise _held_by_another(agent, lease)


def take(context: Context, agent: str) -> str:
    """Take the agent's lease, and return its new token. Raise LeaseError if another holds it."""
    token = os.urandom(16).hex()

    def new_lease_if_free() -> Edit:
        try:
            old = _read(context, agent)
        except TailsealError as error:
            raise LeaseError(str(error)) from None
        # A holder that has stopped renewing may only be paused, with its agent still running.
        if old and (_is_live(context, agent, old) or _holder_is_alive(old)):
            raise _held_by_another(agent, old)
        if old and (left := _still_held_for(context, old)):
            raise LeaseError(
                f"{agent} was served by {_holder(old)}, which may only be cut off; "
                f"try again in {-(-left // SECOND)} seconds"
            )
        moment = format_time(context.now(), "microseconds")
        holder = {
            "id": agent,
            "host": os.uname().nodename,
            "pid": os.getpid(),
            "boot_ref": boot_id(),
        }
        if context.store.lease_is_held_for:
            holder["pid_namespace"] = pid_namespace()
        times = {"started_at": moment, "last_seen": moment}
        return Edit(as_json({**holder, "serve_token": token, **times}))

    context.store.update(Key(Kind.LEASE, agent), new_lease_if_free)
    return token


def renew(context: Context, agent: str) -> None:
    """Renew our lease. Raise LeaseError if it is no longer ours."""

    def renewed() -> Edit:
        lease = _own_lease(context, agent)
        return Edit(as_json({**lease, "last_seen": format_time(context.now(), "microseconds")}))

    context.store.update(Key(Kind.LEASE, agent), renewed)


def release(context: Context, agent: str) -> None:
    """Remove the lease, if it is still ours."""

    def remove_if_ours() -> Edit:
        _own_lease(context, agent)
        return Edit(None)

    with suppress(LeaseError):
        context.store.update(Key(Kind.LEASE, agent), remove_if_ours)


def _read(context: Context, agent: str) -> Lease | None:
    key = Key(Kind.LEASE, agent)
    lease = context.read_json(key)
    if lease is not None:
        try:
            parse_time(str(lease.get("last_seen")))
        except ValueError as error:
            raise context.damaged(key, error) from None
    return lease


def _own_lease(context: Context, agent: str) -> Lease:
    """Return the lease. Raise LeaseError unless it has the caller's token."""
    lease = _read(context, agent)
    if lease is None or lease.get("serve_token") != context.token:
        raise LeaseError(
            f"this session of {agent} has been fenced: its lease was ended, or another "
            "`tailseal mail serve` has taken it"
        )
    return lease


def _is_live(context: Context, agent: str, lease: Lease) -> bool:
    """Whether a lease was renewed within the last ten seconds."""
    renewed, now = parse_time(lease["last_seen"]), context.now()
    if not is_future(renewed, now):
        return now - renewed < _LIVE_FOR
    # Its holder's clock was ahead, so only other signs can show that it still runs.
    if _is_on_this_host(lease):
        return _holder_is_alive(lease)
    revision = context.store.revision(Key(Kind.LEASE, agent))
    return revision is not None and abs(now - revision.written_at) < _LIVE_FOR


def _still_held_for(context: Context, lease: Lease) -> int:
    """Return how much longer a lease is held for a holder that may only be cut off from the server."""
    here = os.uname().nodename, boot_id(), pid_namespace()
    is_seen = all(here) and here == tuple(map(lease.get, ("host", "boot_ref", "pid_namespace")))
    age = context.now() - parse_time(lease["last_seen"])
    if is_seen or age < 0:
        return 0
    return max((context.store.lease_is_held_for or 0) - age, 0)


def renewed_at(context: Context, agent: str) -> int | None:
    """Return when the agent's lease was last renewed, if it has one."""
    lease = _read(context, agent)
    return parse_time(lease["last_seen"]) if lease else None


def _is_on_this_host(lease: Lease) -> bool:
    return lease.get("host") in (None, "", os.uname().nodename)


def _held_by_another(agent: str, lease: Lease) -> LeaseError:
    return LeaseError(f"{agent} is served by {_holder(lease)}; stop that first, or use another id")


def _holder(lease: Lease) -> str:
    """Name the process that holds a lease."""
    return escape(f"process {lease.get('pid')} on {lease.get('host')}")


def _holder_is_alive(lease: Lease) -> bool:
    """Whether the holder's process is running on this host.

    A process id means something only on its own host, and until that host is restarted.
    """
    if not _is_on_this_host(lease):
        return False
    if lease.get("boot_ref") and boot_id() not in ("", lease["boot_ref"]):
        return False
    if lease.get("pid_namespace", pid_namespace()) != pid_namespace():
        return False
    pid = lease.get("pid")
    if type(pid) is not int or not 0 < pid < 1 << 31:
        return False
    return is_running(pid)


# `fence`: end every lease, as before a pool-wide upgrade, and show that nothing still beats.
#
# Ending a lease only asks its supervisor to stop, and an older tool may not listen. But whatever
# still runs keeps refreshing its row, so two samples of the rows, a heartbeat apart, give it away.


def fence(context: Context, wait: float) -> FenceResult:
    """End every lease, and report the supervisors that still run after `wait` seconds."""
    store = context.store
    fenced = [agent for agent in store.agents_with(Kind.LEASE) if _end_lease(store, agent)]
    rows_before, leases_before = _sample_rows(store), store.agents_with(Kind.LEASE)
    time.sleep(wait)
    rows_after, leases_after = _sample_rows(store), store.agents_with(Kind.LEASE)
    refreshed = [agent for agent, tag in rows_after.items() if rows_before.get(agent) != tag]
    return {"fenced": fenced, "still_beating": sorted({*refreshed, *leases_before, *leases_after})}


def _end_lease(store: Store, agent: str) -> bool:
    """Remove an agent's lease. Return whether there was one."""
    key = Key(Kind.LEASE, agent)
    return store.update(key, lambda: Edit(None) if store.revision(key) else None)


def _sample_rows(store: Store) -> dict[str, object]:
    """Return each row's revision. That shows a rewrite even in a format that we cannot read."""
    revisions = {
        agent: store.revision(Key(Kind.ROW, agent)) for agent in store.agents_with(Kind.ROW)
    }
    return {agent: revision.tag for agent, revision in revisions.items() if revision}
