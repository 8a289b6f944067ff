"""The rules of spec/parts.md for a joiner, stated plainly. It shares no code with the reference."""

from __future__ import annotations

import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from tailseal_conformance._table import body_of, verdict_of

HEADER = re.compile(
    rb"TAILSEAL-PART/1 number=([1-9][0-9]{0,14}) count=([1-9][0-9]{0,14})"
    rb" bytes=(0|[1-9][0-9]{0,14}) sha256=([0-9a-fA-F]{64})\n\n"
)


class Part(NamedTuple):
    number: int
    total: int
    length: int  # This and the digest are the whole's.
    digest: str
    slice: bytes


def part_of(message: bytes) -> Part | None:
    body = body_of(message) or b""
    if not (header := HEADER.match(body)) or int(header[1]) > int(header[2]):
        return None
    number, total, length = map(int, header.group(1, 2, 3))
    return Part(number, total, length, header[4].decode().lower(), body[header.end() :])


def join(inputs: Sequence[bytes]) -> tuple[str, bytes]:
    """Return the verdict, and what is released."""
    found = [part_of(one) for one in inputs]
    parts = sorted(set(filter(None, found)))
    sets = {(part.total, part.length, part.digest) for part in parts}
    if len(sets) > 1 or len(parts) > len({part.number for part in parts}):
        return "altered", b""
    if parts and len(parts) == parts[0].total:
        whole = b"".join(part.slice for part in parts)
        is_proved = (len(whole), sha256(whole).hexdigest()) == (parts[0].length, parts[0].digest)
        return ("intact", whole) if is_proved else ("altered", b"")
    faults = {verdict_of(one) for one, part in zip(inputs, found, strict=True) if not part}
    return "truncated" if faults <= {"truncated"} else "altered", b""
