"""Registration, which is soft state: a row means "reachable about now"."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support.clock import HOUR, SECOND, format_time, now, parse_time
from tailseal._support.files import PRIVATE, sync_folder, write_atomic
from tailseal._support.ids import is_id, valid_id
from tailseal.envelope import TailsealError
from tailseal.mailbox import _frontmatter
from tailseal.mailbox._lease import may_be_served, own_token, require_no_other_holder
from tailseal.mailbox._pool import (
    Pool,
    agent_lock,
    folder,
    ids_in,
    list_folder,
    move_aside,
    read_file,
    read_json,
    stale_after,
    state_file,
    write_json,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LAZY_SWEEP = 5
_CLOCK_SLACK = 2 * SECOND


class Row:
    def __init__(self, data: bytes) -> None:
        document = _frontmatter.parse(data)
        fields = document.fields or {}
        self.vendor = fields.get("vendor", "")
        self.version = fields.get("v", "")
        self.working_repos = document.lists.get("working_repos", [])
        self.bio = document.body
        paths = [fields.get("control_repo", ""), *self.working_repos]
        if not (
            is_id(fields.get("agent_id", "")) and self.vendor and all(map(os.path.isabs, paths))
        ):
            raise ValueError("it lacks an agent_id, a vendor or an absolute control_repo")
        self.last_seen = parse_time(fields.get("last_seen", ""))


def row_path(pool: Pool, agent: str) -> str:
    return os.path.join(folder(pool, "agents"), f"{agent}.md")


def read_row(pool: Pool, agent: str) -> Row | None:
    """Raise ValueError, with the cause, if the row is there but unreadable."""
    try:
        return Row(read_file(row_path(pool, agent), 1 << 20))
    except FileNotFoundError:
        return None


def last_seen_before_sweep(pool: Pool, agent: str) -> int | None:
    with suppress(TailsealError, ValueError, OSError):
        swept = read_json(state_file(pool, agent, "tailseal", "swept.json")) or {}
        return parse_time(str(swept.get("last_seen")))
    return None


def commit_log(pool: Pool, agent: str) -> str:
    """Return the list of what this tool archived, after a first line with when it began to."""
    path = state_file(pool, agent, "tailseal", "committed.log", create=True)
    if not os.path.lexists(path):
        write_atomic(path, format_time(now()).encode() + b"\n", PRIVATE)
    return path


def register(pool: Pool, agent: str, *, vendor: str | None = None) -> dict[str, Any]:
    """Say that `agent` is reachable now, and sweep a few rows that are stale."""
    with agent_lock(pool, valid_id(agent)):
        require_no_other_holder(pool, agent, own_token())
        seen = refresh(pool, agent, vendor)
    return {"id": agent, "last_seen": format_time(seen), "swept": lazy_sweep(pool)}


def refresh(pool: Pool, agent: str, vendor: str | None) -> int:
    """Write the row. The caller holds the agent's lock."""
    moment = now()
    try:
        old = read_row(pool, agent)
    except ValueError:
        move_aside(row_path(pool, agent), folder(pool, "malformed", create=True), agent, moment)
        old = None
    folder(pool, "inbox", agent, create=True)
    folder(pool, "agents", create=True)
    commit_log(pool, agent)
    fields: dict[str, str | list[str]] = {
        "agent_id": agent,
        "v": "3",
        "vendor": vendor or (old.vendor if old else "unknown"),
        "control_repo": pool.root,
        "working_repos": old.working_repos if old else [],
        "host": os.uname().nodename,
        "last_seen": format_time(moment),
    }
    bio = b"\n" + old.bio if old and old.bio else b""
    write_atomic(row_path(pool, agent), _frontmatter.render(fields) + bio, PRIVATE)
    return moment


def lazy_sweep(pool: Pool) -> list[str]:
    """Sweep on the way to another job, which trouble with other agents' files must not fail."""
    swept: list[str] = []
    for agent in ids_in(pool, "agents", ".md"):
        with suppress(TailsealError, OSError):
            if len(swept) < _LAZY_SWEEP and _sweep_row(pool, agent):
                swept.append(agent)
    return swept


def sweep(pool: Pool) -> dict[str, Any]:
    """Remove every stale row, and what crashed senders left half-written. Mail stays."""
    swept = [agent for agent in ids_in(pool, "agents", ".md") if _sweep_row(pool, agent)]
    for path in abandoned_files(pool):
        with suppress(FileNotFoundError):
            os.unlink(path)
    return {"swept": swept}


def abandoned_files(pool: Pool) -> list[str]:
    found = []
    for agent in ids_in(pool, "inbox"):
        with suppress(OSError):
            inbox = folder(pool, "inbox", agent)
            paths = (
                os.path.join(inbox, name) for name in list_folder(inbox) if name.startswith(".tmp_")
            )
            found += [path for path in paths if now() - os.lstat(path).st_mtime_ns // 1000 > HOUR]
    return found


def _sweep_row(pool: Pool, agent: str) -> bool:
    if _expired_since(pool, agent) is None:
        return False
    with agent_lock(pool, agent):
        last_seen = _expired_since(pool, agent)
        if last_seen is None:
            return False
        write_json(
            state_file(pool, agent, "tailseal", "swept.json", create=True),
            {"last_seen": format_time(last_seen)},
        )
        os.unlink(row_path(pool, agent))
        sync_folder(folder(pool, "agents"))
    return True


def _expired_since(pool: Pool, agent: str) -> int | None:
    try:
        row = read_row(pool, agent)
        last_seen = row.last_seen if row else None
    except ValueError:
        last_seen = os.lstat(row_path(pool, agent)).st_mtime_ns // 1000
    if last_seen is None or -_CLOCK_SLACK <= now() - last_seen <= stale_after(pool):
        return None
    return None if may_be_served(pool, agent) else last_seen
