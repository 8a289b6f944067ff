"""For `doctor`: the faults that only a pool on a server can have."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tailseal._support.errors import describe_error
from tailseal._support.text import count, escape, to_json
from tailseal.mailbox._errors import NotAllowedError
from tailseal.mailbox._results import Finding, finding
from tailseal.mailbox._stores.nats.address import USER
from tailseal.mailbox._stores.nats.chunks import CHUNK
from tailseal.mailbox._stores.nats.inbox import NatsInbox
from tailseal.mailbox._stores.nats.layout import MARKER, Stream, record_place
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
_SHORT_MAIL_BYTES = 4096
_SILENT_NANOSECONDS = 10 * 10**9


def examine(server: Server, agents: Sequence[str], quarantined: int) -> Iterator[Finding]:
    """Yield what is wrong with a pool on NATS."""
    for agent in agents:
        if strays := NatsInbox(server, agent).listing().strays:
            what = f"{count(len(strays), 'message')} that cannot be mail"
            yield finding(
                "stray", agent, f"its inbox holds {what}, such as {escape(strays[0].file)}"
            )
    if quarantined:
        place = server.describe("*.record.quarantined.*")
        yield finding("quarantined", None, f"{count(quarantined, 'record')} at {place}")
    streams = server.layout.index, server.layout.chunks
    is_nearly_full = False
    for text in _nearly_full_limits(server, streams):
        is_nearly_full = True
        yield finding("server", None, text)
    for stream in streams:
        for text in _trouble(server, stream, StreamClient(server, stream).info()):
            yield finding("server", None, f"the stream {stream.name} {text}")
    yield from _examine_writes(server, streams, agents, is_known_nearly_full=is_nearly_full)


def _nearly_full_limits(server: Server, streams: Sequence[Stream]) -> Iterator[str]:
    """Describe each storage limit of the account that is nearly reached."""
    # A credential that is pinned cannot ask about the pool's account.
    with suppress(NotAllowedError):
        account = server.call("INFO")
        for tier in (account.get("tiers") or {"": account}).values():
            if nearly := _nearly_full(tier["storage"], tier["limits"]["max_storage"]):
                yield f"its account {nearly}"
    for stream in streams:
        info = StreamClient(server, stream).info()
        if nearly := _nearly_full(info["state"]["bytes"], info["config"]["max_bytes"]):
            yield f"the stream {stream.name} {nearly}"


def _examine_writes(
    server: Server, streams: Sequence[Stream], agents: Sequence[str], *, is_known_nearly_full: bool
) -> Iterator[Finding]:
    """Try a write to each stream.

    Only a write shows a full disk, the server's own limit, or a store that has stopped.
    """
    remedy = "Free some room on the server, or raise its limit; if its disk was full, restart it"
    try:
        for stream in streams:
            _write_marker(server, stream, agents, _SHORT_MAIL_BYTES)
    except NotAllowedError:
        yield finding(
            "server", None, "this credential may write nothing, so writing was not tested"
        )
        return
    except OSError as error:
        text = f"it takes no writes, so mail can be neither sent nor read: {describe_error(error)}"
        yield finding("unwritable", None, f"{text}. {remedy}")
        return
    try:
        if not is_known_nearly_full:
            _write_marker(server, server.layout.chunks, agents, CHUNK)
    except OSError as error:
        text = f"it has no room for long mail: {describe_error(error)}"
        yield finding("server", None, f"{text}. {remedy}")


def _write_marker(server: Server, stream: Stream, agents: Sequence[str], size: int) -> None:
    """Store `size` bytes and remove them. A pinned credential can do so only among its own records."""
    client, user = StreamClient(server, stream), server.address.credentials().get(USER, "")
    for agent in dict.fromkeys([user if user in agents else "", "", *agents]):
        with suppress(NotAllowedError):
            client.write_padded_removal(record_place(agent, MARKER), size)
            client.write(record_place(agent, MARKER), None)
            return
    raise NotAllowedError


def _trouble(server: Server, stream: Stream, info: dict[str, Any]) -> Iterator[str]:
    """Describe what is wrong with one stream's settings or state."""
    wanted, settings = server.layout.settings(stream), info["config"]
    for name in _VITAL:
        if (settings.get(name) or None) != (wanted.get(name) or None):
            found, right = (escape(to_json(each.get(name))) for each in (settings, wanted))
            yield f"has {name} {found}, and a pool needs {right}"
    cluster = info.get("cluster") or {}
    if cluster.get("name") and settings["num_replicas"] < _SAFE_REPLICAS:
        yield f"has {count(settings['num_replicas'], 'replica')}, so it stops if one server does"
    for replica in cluster.get("replicas") or ():
        # `active` is how long ago the leader heard from it, and 0 if it never has.
        if replica.get("offline") or not 0 < replica.get("active", 0) < _SILENT_NANOSECONDS:
            yield f"has lost touch with its replica on {escape(str(replica.get('name')))}"


def _nearly_full(used: int, limit: int) -> str | None:
    """Describe a limit that is nearly reached, or return None."""
    if limit <= 0 or used < _NEARLY_FULL * limit:
        return None
    return (
        f"uses {used:,} of its {limit:,} bytes, and mail can be neither sent nor read once it is "
        "full; prune the archive, or raise the limit"
    )
