"""The lease: at most one supervisor speaks for an agent. Callers hold the agent's lock."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.clock import SECOND, format_time, now, parse_time
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._errors import LeaseError
from tailseal.mailbox._pool import Pool, damaged, read_json, state_file, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TOKEN_VARIABLE = "AGENTCHUTE_SERVE_TOKEN"
_LIVE_FOR = 10 * SECOND


def own_token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE) or None


def lease_path(pool: Pool, agent: str) -> str:
    return state_file(pool, agent, "serve.claim")


def read_lease(pool: Pool, agent: str) -> dict[str, Any] | None:
    path = lease_path(pool, agent)
    lease = read_json(path, 1 << 16)
    if lease is not None:
        try:
            parse_time(str(lease.get("last_seen")))
        except ValueError as error:
            raise damaged(path, error) from None
    return lease


def is_live(lease: dict[str, Any] | None) -> bool:
    return lease is not None and now() - parse_time(lease["last_seen"]) < _LIVE_FOR


def may_be_served(pool: Pool, agent: str) -> bool:
    try:
        return is_live(read_lease(pool, agent))
    except TailsealError:
        return True


def require_not_fenced(pool: Pool, agent: str, token: str | None) -> None:
    if token and (read_lease(pool, agent) or {}).get("serve_token") != token:
        raise LeaseError(
            f"this session of {agent} has been fenced: its lease is gone or is another's"
        )


def require_no_other_holder(pool: Pool, agent: str, token: str | None) -> None:
    lease = read_lease(pool, agent)
    if lease and is_live(lease) and lease.get("serve_token") != token:
        raise _held(agent, lease)


def take(pool: Pool, agent: str) -> str:
    try:
        lease = read_lease(pool, agent)
    except TailsealError as error:
        raise LeaseError(str(error)) from None
    if lease and (is_live(lease) or _holder_is_alive(lease)):
        raise _held(agent, lease)
    token, moment = os.urandom(16).hex(), format_time(now(), "microseconds")
    holder = {"id": agent, "host": os.uname().nodename, "pid": os.getpid(), "boot_ref": _boot()}
    write_json(
        lease_path(pool, agent),
        {**holder, "serve_token": token, "started_at": moment, "last_seen": moment},
    )
    return token


def renew(pool: Pool, agent: str, token: str) -> None:
    require_not_fenced(pool, agent, token)
    renewed = {**(read_lease(pool, agent) or {}), "last_seen": format_time(now(), "microseconds")}
    write_json(lease_path(pool, agent), renewed)


def release(pool: Pool, agent: str, token: str) -> None:
    with suppress(LeaseError):
        require_not_fenced(pool, agent, token)
        os.unlink(lease_path(pool, agent))


def _held(agent: str, lease: dict[str, Any]) -> LeaseError:
    holder = escape(f"process {lease.get('pid')} on {lease.get('host')}")
    return LeaseError(f"{agent} is served by {holder}; stop that first, or use another id")


def _holder_is_alive(lease: dict[str, Any]) -> bool:
    pid, boot = lease.get("pid"), lease.get("boot_ref")
    if lease.get("host") not in (None, "", os.uname().nodename) or (
        boot and _boot() not in ("", boot)
    ):
        return False
    if not isinstance(pid, int) or not 0 < pid < 1 << 31:
        return False
    try:
        os.kill(pid, 0)  # Signal 0 only asks.
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _boot() -> str:
    with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
        return file.read().strip()
    return ""
