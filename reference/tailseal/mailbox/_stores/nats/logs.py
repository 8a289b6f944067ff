"""The records that say when entries were archived or quarantined. An inbox's state does not."""

from __future__ import annotations

import json
from typing import NamedTuple

from tailseal._support.clock import format_time, parse_time
from tailseal.mailbox._stores.nats.streams import Stored


class Log(NamedTuple):
    at: int
    entries: list[int]  # Their numbers.

    def to_stored(self, **more: str) -> bytes:
        fields = {"v": 1, "at": format_time(self.at, "microseconds"), "entries": self.entries}
        return json.dumps(fields | more, separators=(",", ":")).encode()


def read_log(stored: Stored) -> Log:
    """Raise ValueError, with the cause, if it is none."""
    try:
        fields = json.loads(stored.data)
        return Log(parse_time(fields["at"]), [int(number) for number in fields["entries"]])
    except (ValueError, RecursionError, KeyError, TypeError, OverflowError):
        raise ValueError("it lists no entries") from None
