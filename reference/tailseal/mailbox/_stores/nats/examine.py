"""For `doctor`: the faults that only a pool on a server can have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tailseal._support.text import count, escape, to_json
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._results import Finding, finding
from tailseal.mailbox._stores.nats.inbox import NatsInbox
from tailseal.mailbox._stores.nats.layout import Stream
from tailseal.mailbox._stores.nats.server import Server
from tailseal.mailbox._stores.nats.streams import StreamClient

# With any other value of these, mail can be lost, doubled or not noticed.
_VITAL = (
    "storage",
    "retention",
    "max_msgs_per_subject",
    "max_age",
    "discard",
    "allow_direct",
    "allow_msg_ttl",
    "allow_rollup_hdrs",
    "republish",
)
_SAFE_REPLICAS = 3
_NEARLY_FULL = 0.9
_SILENT_NANOSECONDS = 10 * 10**9


def examine(server: Server, agents: Sequence[str], quarantined: int) -> Iterator[Finding]:
    for agent in agents:
        if strays := NatsInbox(server, agent).listing().strays:
            what = f"{count(len(strays), 'message')} that cannot be mail"
            yield finding(
                "stray", agent, f"its inbox holds {what}, such as {escape(strays[0].file)}"
            )
    if quarantined:
        place = server.describe("*.record.quarantined.*")
        yield finding("quarantined", None, f"{count(quarantined, 'record')} at {place}")
    # A credential that is pinned cannot ask about the pool's account.
    with suppress(NotAllowedError):
        account = server.call("INFO")
        for tier in (account.get("tiers") or {"": account}).values():
            if nearly := _nearly_full(tier["storage"], tier["limits"]["max_storage"]):
                yield finding("server", None, f"its account {nearly}")
    for stream in (server.layout.index, server.layout.chunks):
        for text in _trouble(server, stream, StreamClient(server, stream).info()):
            yield finding("server", None, f"the stream {stream.name} {text}")


def _trouble(server: Server, stream: Stream, info: dict[str, Any]) -> Iterator[str]:
    wanted, settings = server.layout.settings(stream), info["config"]
    for name in _VITAL:
        if (settings.get(name) or None) != (wanted.get(name) or None):
            found, right = (escape(to_json(each.get(name))) for each in (settings, wanted))
            yield f"has {name} {found}, and a pool needs {right}"
    if nearly := _nearly_full(info["state"]["bytes"], settings["max_bytes"]):
        yield nearly
    cluster = info.get("cluster") or {}
    if cluster.get("name") and settings["num_replicas"] < _SAFE_REPLICAS:
        yield f"has {count(settings['num_replicas'], 'replica')}, so it stops if one server does"
    for replica in cluster.get("replicas") or ():
        # `active` is how long ago the leader heard from it, and 0 if it never has.
        if replica.get("offline") or not 0 < replica.get("active", 0) < _SILENT_NANOSECONDS:
            yield f"has lost touch with its replica on {escape(str(replica.get('name')))}"


def _nearly_full(used: int, limit: int) -> str | None:
    if limit <= 0 or used < _NEARLY_FULL * limit:
        return None
    return (
        f"uses {used:,} of its {limit:,} bytes, and mail can be neither sent nor read once it is "
        "full; prune the archive, or raise the limit"
    )
