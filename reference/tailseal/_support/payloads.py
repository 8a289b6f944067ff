"""Read the event that an agent gives its hook. It runs at every tool's result, so it imports little."""

from __future__ import annotations

import json
import re

from tailseal.envelope import BOM, NAME, read_chunks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

LARGEST_PAYLOAD = 16 << 20
TOO_LARGE = "is too large for Tailseal"  # A key that stands in for the rest of such a payload.
_EVENT_NAME = rb'"hook_event_name"\s{0,9}:\s{0,9}"(\w{1,40})"'
_OVERLAP = 100
_WIDE_NAME = rb"\u0000".join(bytes([letter]) for letter in NAME)  # UTF-16, as JSON spells it.
# In records of one token each, one string ends with the name's start, and another starts with its end.
_START_OF_NAME = rb'T(?:A(?:I(?:L(?:S(?:E(?:AL?)?)?)?)?)?)?\\*"'
_END_OF_NAME = rb'"(?:(?:(?:(?:(?:(?:A?I)?L)?S)?E)?A)?L)?\\*/(?:1|\\*")'


def read_event(source: IO[bytes]) -> bytes:
    """Return a payload's bytes. For one past the limit, return a short payload that has only its kind."""
    chunks, data = read_chunks(source), bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > LARGEST_PAYLOAD:
            break
    else:
        return bytes(data)
    name = re.search(_EVENT_NAME, data)
    for chunk in chunks:
        data = data[-_OVERLAP:] + chunk
        name = name or re.search(_EVENT_NAME, data)
    return json.dumps({"hook_event_name": name and name[1].decode(), TOO_LARGE: True}).encode()


def parse_payload(data: bytes) -> dict[str, Any]:
    """Parse a hook's event. Input that is no JSON object counts as an empty event."""
    try:
        payload = json.loads(data.removeprefix(BOM))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def may_hold_an_envelope(payload: bytes) -> bool:
    return NAME in payload or _WIDE_NAME in payload or has_split_name(payload)


def has_split_name(data: bytes) -> bool:
    """Whether the format's name may be spread over several JSON strings."""
    return bool(re.search(_END_OF_NAME, data) and re.search(_START_OF_NAME, data))
