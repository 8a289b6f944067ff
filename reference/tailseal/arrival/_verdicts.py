"""Finds the sealed messages in a prompt or a tool's result, and words a line for the model about each.

A hook's words have more authority with a model than a tool's result has. So no line quotes a
message, or a path that a message gives. Only a line that vouches has the word "intact".
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, NamedTuple

from tailseal._support.text import count, escape
from tailseal.agents.hooks import LONGEST_VERDICT, Shown
from tailseal.agents.shown import encoded, has_trace
from tailseal.arrival._mentions import Mentions
from tailseal.damage import diagnose
from tailseal.damage.explaining import what_happened
from tailseal.damage.scanning import find_hits
from tailseal.damage.scanning.hits import Hit
from tailseal.damage.scanning.judge import Bodies
from tailseal.envelope import TailsealError, Verdict, seal
from tailseal.pieces import Piece, claimed_piece

_LONGEST_HEADER = 400  # Of a part or a frame.
_MOST_DIAGNOSED = 5  # No more are told one by one.


class SealedMessage(NamedTuple):
    """One sealed message in a text, with its verdict."""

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
    """Yield the sealed messages in a text, except an intact one that a damaged one may only be quoting."""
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
    """Return which part or frame an intact hit is, if it is one."""
    bodies.seek(hit.body_at)
    return claimed_piece(seal(bodies.read(min(hit.declared or 0, _LONGEST_HEADER))))


def _with_diagnosis(message: SealedMessage, text: bytes, hit: Hit, stop: int) -> SealedMessage:
    """Add the cause of damage to a message, whose text runs up to `stop`."""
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
    """Return where a damaged message's text starts.

    Words before the begin line belong to the damage only if the next line has a prefix too.
    """
    line_end = text.find(b"\n", hit.offset)
    is_plain = text[line_end + 1 : line_end + 2] in (b"", b"\n", b"\r")
    return hit.offset if is_plain and not hit.in_json else text.rfind(b"\n", 0, hit.offset) + 1


_START = "Tailseal check: "
_ROOM_FOR_THE_LAST_LINES = 600
_LONGEST_PATH = 300
_LOSSES = ("tail-lost", "head-lost", "middle-lost")


class Verdicts(NamedTuple):
    """What the model is told about one prompt or result."""

    text: str  # Empty if there is nothing to say.
    is_alarm: bool = False


def verdict_on(shown: Shown, *, is_prompt: bool) -> Verdicts:
    """Return a line for each sealed message in what the model is shown."""
    place = "this prompt" if is_prompt else "this result"
    try:
        messages = _messages(shown.text, is_prompt)
        were_cut_out = len(_messages(shown.uncut or "", is_prompt)) > len(messages)
    except TailsealError as error:
        return Verdicts(
            f"{_START}{place} could not be checked, so rely on no sealed message in it: {error}",
            True,
        )
    damaged = [message for message in messages if message.verdict is not Verdict.INTACT]
    whole = [message for message in messages if message.verdict is Verdict.INTACT]
    # What is damaged comes first, since there may be no room for all.
    lines = [_line_for_damaged(message, place, shown) for message in damaged]
    lines += [_line_for_intact(message, place, shown) for message in whole]
    lines = _as_many_as_fit(lines, len(damaged))
    if were_cut_out:
        lines.append(
            f"your agent cut {place}, and a sealed message in it did not reach you. {_remedy_for_cut(shown)}"
        )
    text = "\n".join(_START + line for line in lines)
    return Verdicts(text, is_alarm=bool(damaged) or were_cut_out)


def _messages(text: str, is_prompt: bool) -> list[SealedMessage]:
    return list(messages_in(encoded(text), is_prompt=is_prompt)) if has_trace(text) else []


def _as_many_as_fit(lines: list[str], damaged: int) -> list[str]:
    """Keep the lines that fit a hook's answer, and say how many more there are."""
    size = 0
    for number, line in enumerate(lines):
        size += len(encoded(_START + line + "\n"))
        if number and size > LONGEST_VERDICT - _ROOM_FOR_THE_LAST_LINES:
            rest = (
                f"there is no room to report on {count(len(lines) - number, 'more sealed message')}"
            )
            also = (
                f"{damaged - number:,} of them damaged"
                if damaged > number
                else "none of them found damaged"
            )
            return [
                *lines[:number],
                f"{rest}, {also}. `tailseal scan` lists all that a file holds.",
            ]
    return lines


def _line_for_intact(message: SealedMessage, place: str, shown: Shown) -> str:
    """Return the line about an intact message."""
    subject = f"the sealed message at line {message.line:,} of {place}"
    if shown.doubt:
        return f"{subject} was whole when the tool returned it, but {shown.doubt}. Your copy is not verified."
    facts = count(message.declared_bytes or 0, "byte") + ", in a JSON string" * message.is_in_json
    line = f"{subject} is intact ({facts})"
    if shown.condition:
        line += f", provided that {shown.condition}"
    if message.piece and message.piece.total != 1:
        return f"{line}. It is only {message.piece}, so do not act until you have the whole."
    return f"{line}. That says nothing of the text around it, or of who wrote it."


def _line_for_damaged(message: SealedMessage, place: str, shown: Shown) -> str:
    """Return the line about a damaged message."""
    heading = f"the sealed message at line {message.line:,} of {place} is {message.verdict}"
    if message.cause:
        heading += f" ({message.cause})"
    declared, received = message.declared_bytes, message.received_bytes
    if message.cause in _LOSSES and declared is not None:
        heading += f": {declared:,} bytes declared"
        if received is not None and received < declared:
            heading += f", at most {received:,} received"
    return " ".join(
        filter(
            None,
            [f"{heading}.", what_happened(message.verdict, message.cause), _remedy(message, shown)],
        )
    )


def _remedy(message: SealedMessage, shown: Shown) -> str:
    """Return what the model should do about a damaged message."""
    if message.is_repairable:
        return "Do not act on this copy. `tailseal repair` restores it exactly; or ask the sender to resend it."
    if shown.uncut:
        return f"Do not act on this copy: your agent cut the result. {_remedy_for_cut(shown)}"
    if shown.is_excerpt:
        return "Do not act on this copy: the tool showed only some of the file. Verify the file, and read all of it."
    if message.names_a_copy:
        return "Do not act on this copy. The tool's notice says where it saved the full text, so verify that."
    return "Do not act on it, and do not guess what it said. Say that it is damaged, and ask the sender to resend it."


def _remedy_for_cut(shown: Shown) -> str:
    """Return how to get the text that the agent itself has cut."""
    if shown.full_copy and len(path := escape(shown.full_copy)) <= _LONGEST_PATH:
        return f"Verify and read the full text, which it saved in {path}"
    return "Verify the message in a file, and read it in smaller pieces."
