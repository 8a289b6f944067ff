"""The names of a pool's streams and subjects.

Each thing has a *place*, such as `bob.record.row`. Its subject is that place under the prefix of
one of two streams: the *index*, which every member of the pool can read, or the *chunks*, of which
each agent can read only its own.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tailseal._support.ids import is_id
from tailseal.mailbox._names import Name

VERSION = "1"
VERSION_KEY = "tailseal.layout"  # In a stream's metadata.
ANY = "*"
_POOLS_OWN = "_pool"  # No agent can have this id.
_DUPLICATE_WINDOW_NANOSECONDS = 120 * 10**9

# Records that this store keeps for itself.
ARCHIVED, QUARANTINED, MARKER = "archived", "quarantined", "marker"


class Stream:
    """One JetStream stream of a pool: its name, and the start of its subjects."""

    def __init__(self, pool: str, part: str) -> None:
        self.name = f"tailseal_{pool}_{part}"
        self.prefix = f"tailseal.{pool}.{part}."

    def subject(self, place: str) -> str:
        return self.prefix + place


class Layout:
    """The names of one pool's streams and subjects."""

    def __init__(self, pool: str) -> None:
        self.index = Stream(pool, "index")
        self.chunks = Stream(pool, "chunks")
        self.imported_api = f"tailseal.{pool}.api"  # For an account that has no JetStream itself.
        self.elections = f"$JS.EVENT.ADVISORY.STREAM.LEADER_ELECTED.{self.index.name}"
        self._wake_prefix = f"tailseal.{pool}.wake."

    def wake_ups(self, agent: str) -> str:
        return f"{self._wake_prefix}{agent}.>"

    def settings(self, stream: Stream) -> dict[str, Any]:
        """Return what a stream is made with, apart from its number of replicas."""
        settings: dict[str, Any] = {
            "name": stream.name,
            "subjects": [stream.subject(">")],
            "metadata": {VERSION_KEY: VERSION},
            "storage": "file",
            "retention": "limits",
            "max_msgs_per_subject": 1,
            "max_age": 0,
            "discard": "new",  # A full stream refuses a send, and drops no mail that waits.
            "duplicate_window": _DUPLICATE_WINDOW_NANOSECONDS,
            "allow_direct": True,
            "allow_msg_ttl": True,
            "allow_rollup_hdrs": False,  # With them, any member could empty the stream.
        }
        if stream is self.index:
            settings["republish"] = {
                "src": stream.subject(inbox_places(ANY)),
                "dest": self.wake_ups("{{wildcard(1)}}"),
                "headers_only": True,
            }
        return settings


def record_place(agent: str, kind: str, name: str = "") -> str:
    """Return the place of a record: its subject, without the stream's prefix.

    A dot would divide the name, so it is written as a tilde, which no name has.
    """
    place = f"{agent or _POOLS_OWN}.record.{kind}"
    return f"{place}.{name.replace('.', '~')}" if name else place


def is_record(place: str) -> bool:
    return place.split(".")[1] == "record"


def has_wildcard(place: str) -> bool:
    """Say whether a place has a wildcard in it.

    A server can store such a subject, and would take it for a filter if it were purged.
    """
    return not {ANY, ">"}.isdisjoint(place.split("."))


def owner_of(place: str) -> str:
    return place.partition(".")[0]


def agents_of(places: Iterable[str]) -> list[str]:
    return sorted(filter(is_id, map(owner_of, places)))


def record_name(place: str) -> str:
    return place.rpartition(".")[2].replace("~", ".")


def inbox_places(agent: str) -> str:
    """Match the inbox's state and its entries. `entries.py` says why one filter has both."""
    return f"{agent}.inbox.>"


def state_place(agent: str) -> str:
    return f"{agent}.inbox.state"


def entry_places(agent: str, sender: str = ANY) -> str:
    return f"{agent}.inbox.from.{sender}.>"


def entry_place(agent: str, name: Name) -> str:
    return f"{agent}.inbox.from.{name.sender}.{name.file.removesuffix('.md')}"
