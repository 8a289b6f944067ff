"""Reply obligations. They belong to the asker, and block nothing."""

from __future__ import annotations

from tailseal._support.clock import format_time, now, parse_time
from tailseal._support.text import to_json
from tailseal.envelope import TailsealError
from tailseal.mailbox._names import Name, is_reference
from tailseal.mailbox._pool import (
    LARGEST_FILE,
    Pool,
    agent_lock,
    damaged,
    read_json,
    state_file,
    write_json,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Entry = dict[str, Any]


def owed(pool: Pool, agent: str) -> list[Entry]:
    """Return each obligation's `ref`, `to`, `due` and `expired`."""
    return [_describe(entry) for entry in _read(pool, agent)]


def record(pool: Pool, name: Name, recipient: str, due: int) -> None:
    stamp, _, suffix = name.identity.partition("_r")
    times = {
        "by": format_time(due, "microseconds"),
        "recorded_at": format_time(now(), "microseconds"),
    }
    entry = {"to": recipient, "from": name.sender, "stamp": stamp, "suffix": suffix, **times}
    with agent_lock(pool, name.sender):
        ledger = {"owed": [*_read(pool, name.sender), entry]}
        if len(to_json(ledger, indent=2)) >= LARGEST_FILE:
            raise TailsealError("the ledger is full; run `tailseal mail sweep --clear-owed`")
        write_json(_path(pool, name.sender), ledger)


def remove(pool: Pool, agent: str, chosen: Callable[[Entry], bool]) -> list[str]:
    """Remove the obligations, as `owed` describes them, that are chosen. Return their references."""
    with agent_lock(pool, agent):
        pairs = [(entry, _describe(entry)) for entry in _read(pool, agent)]
        removed = [described["ref"] for _, described in pairs if chosen(described)]
        if removed:
            write_json(
                _path(pool, agent),
                {"owed": [entry for entry, described in pairs if not chosen(described)]},
            )
    return removed


def _path(pool: Pool, agent: str) -> str:
    return state_file(pool, agent, "owed.json")


def _read(pool: Pool, agent: str) -> list[Entry]:
    entries = (read_json(_path(pool, agent)) or {}).get("owed") or []
    try:
        if all(is_reference(_describe(entry)["ref"]) for entry in entries):
            return list(entries)
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise damaged(_path(pool, agent), "an entry is not an obligation")


def _describe(entry: Entry) -> Entry:
    identity = (
        f"seq-{entry['seq']:020d}" if entry.get("seq") else f"{entry['stamp']}_r{entry['suffix']}"
    )
    due = parse_time(entry["by"])
    reference = f"to-{entry['to']}_from-{entry['from']}_{identity}"
    return {"ref": reference, "to": entry["to"], "due": format_time(due), "expired": now() > due}
