"""The sealed messages in a prompt or a tool's result, each with its verdict and cause."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

from tailseal.arrival._talk import Mentions
from tailseal.damage import diagnose
from tailseal.damage._scan import find_hits
from tailseal.damage._scan.hits import Hit
from tailseal.damage._scan.judge import Bodies
from tailseal.envelope import Verdict, seal
from tailseal.pieces import Piece, claimed_piece

_LONGEST_HEADER = 400  # Of a part or a frame.
_MOST_DIAGNOSED = 5  # No more are told one by one.


class SealedMessage(NamedTuple):
    line: int
    verdict: Verdict
    declared_bytes: int | None
    cause: str | None = None
    received_bytes: int | None = None  # Text that follows a cut message counts here too.
    is_repairable: bool = False
    is_in_json: bool = False
    piece: Piece | None = None
    names_a_copy: bool = False  # A tool's notice says where all of it was saved.


def messages_in(text: bytes, *, is_prompt: bool) -> Iterator[SealedMessage]:
    """An intact envelope that a damaged one may only be quoting is left out."""
    mentions, bodies = Mentions(text, is_prompt=is_prompt), io.BytesIO()
    hits = [hit for hit in find_hits(io.BytesIO(text), Bodies(bodies)) if not mentions.covers(hit)]
    damaged = 0
    for index, hit in enumerate(hits):
        if hit.verdict == "intact":
            if not hit.quoted:
                piece = _piece(hit, bodies)
                yield SealedMessage(
                    hit.line, Verdict.INTACT, hit.declared, is_in_json=hit.in_json, piece=piece
                )
            continue
        message = SealedMessage(
            hit.line, Verdict(hit.verdict), hit.declared, hit.cause, is_repairable=hit.repaired
        )
        damaged += 1
        if damaged <= _MOST_DIAGNOSED and not hit.repaired:
            stop = next(
                (later.offset for later in hits[index + 1 :] if not later.quoted), len(text)
            )
            message = _with_diagnosis(message, text, hit, stop)
        yield message


def _piece(hit: Hit, bodies: IO[bytes]) -> Piece | None:
    bodies.seek(hit.body_at)
    return claimed_piece(seal(bodies.read(min(hit.declared or 0, _LONGEST_HEADER))))


def _with_diagnosis(message: SealedMessage, text: bytes, hit: Hit, stop: int) -> SealedMessage:
    if hit.cause == "head-lost":
        return message._replace(names_a_copy=bool(diagnose(text[:stop]).full_copy))
    found = diagnose(text[_start_of(text, hit) : stop])
    return message._replace(
        cause=found.cause or message.cause,
        received_bytes=found.received_bytes,
        is_repairable=found.repairable,
        names_a_copy=bool(found.full_copy),
    )


def _start_of(text: bytes, hit: Hit) -> int:
    """Words before the begin line belong to the damage only if the next line has a prefix too."""
    line_end = text.find(b"\n", hit.offset)
    is_plain = text[line_end + 1 : line_end + 2] in (b"", b"\n", b"\r")
    return hit.offset if is_plain and not hit.in_json else text.rfind(b"\n", 0, hit.offset) + 1
