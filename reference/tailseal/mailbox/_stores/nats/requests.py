"""What passes over a connection. These need no nats-py, so a pool can be named without it."""

from __future__ import annotations

import re
from typing import NamedTuple

_STATUS = re.compile(r"NATS/1\.0 ([0-9]{3})")
_HEADER = re.compile(r"\r\n([^:\r\n]+): *([^\r\n]*)")


class Request(NamedTuple):
    subject: str
    data: bytes = b""
    headers: dict[str, str] | None = None
    is_batch: bool = False  # Its answer is several stored messages, and then a status.


class Reply(NamedTuple):
    data: bytes
    headers: dict[str, str]

    @property
    def status(self) -> str | None:
        """Return the server's own status, as opposed to a header that a sender has stored."""
        return None if "Nats-Sequence" in self.headers else self.headers.get("Status")


class Silence(Exception):
    """No answer came. The request may have been carried out, or not."""


def read_headers(block: bytes) -> dict[str, str]:
    """Parse a message's block of headers.

    A sender can store any bytes there. The server adds its own after them, so the last one counts.
    """
    text = block.decode("latin-1")
    headers = dict(_HEADER.findall(text))
    if status := _STATUS.match(text):
        headers["Status"] = status[1]
    return headers
