"""Finds the sealed messages in a prompt or a tool's result, and words a line for the model about each.

A hook's words have more authority with a model than a tool's result has. So no line quotes a
message, or a path that a message gives. Only a line that vouches has the word "intact".
"""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tailseal._support.text import count, escape
from tailseal.agents.hooks import LONGEST_VERDICT, START, Payload, Shown
from tailseal.agents.shown import encoded, has_trace
from tailseal.arrival._excerpts import SoundFiles
from tailseal.arrival._mentions import Mentions, Tone
from tailseal.damage import diagnose
from tailseal.damage.explaining import what_happened
from tailseal.damage.scanning import find_hits
from tailseal.damage.scanning.hits import Hit
from tailseal.damage.scanning.judge import Bodies
from tailseal.envelope import TailsealError, Verdict
from tailseal.pieces import Group, Groups, Piece, piece_in_body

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
    may_be_example: bool = False
    group: Group | None = None  # A piece's, with all the others that the text holds.


def messages_in(text: bytes) -> Iterator[SealedMessage]:
    """Yield the sealed messages in a text, but for mentions, and intact ones that may be only quoted."""
    mentions, bodies = Mentions(text), io.BytesIO()
    groups, damaged, hits = Groups(bodies, keeps_data=False), 0, []
    for hit in find_hits(io.BytesIO(text), Bodies(bodies)):
        is_intact = hit.verdict == "intact" and not mentions.is_quoted_by_us(hit)
        if (tone := Tone.ALARM if is_intact else mentions.tone_for(hit)) is not Tone.NOTHING:
            hits.append((hit, tone))
    for index, (hit, tone) in enumerate(hits):
        if hit.verdict == "intact":
            if not hit.quoted:
                bodies.seek(hit.body_at)
                opening = bodies.read(min(hit.declared or 0, _LONGEST_HEADER))
                piece = piece_in_body(opening)
                if group := groups.group_of(opening) if piece else None:
                    group.add(f"line {hit.line}", opening, hit.body_at, hit.declared or 0)
                facts = hit.line, Verdict.INTACT, hit.declared
                yield SealedMessage(*facts, is_in_json=hit.in_json, piece=piece, group=group)
            continue
        message = SealedMessage(
            hit.line, Verdict(hit.verdict), hit.declared, hit.cause, is_repairable=hit.repaired
        )
        message, damaged = message._replace(may_be_example=tone is Tone.REMARK), damaged + 1
        if damaged <= _MOST_DIAGNOSED and not hit.repaired:
            stop = next(
                (later.offset for later, _ in hits[index + 1 :] if not later.quoted), len(text)
            )
            message = _with_diagnosis(message, text, hit, stop)
        yield message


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


_ROOM_FOR_THE_LAST_LINES = 600
_LONGEST_PATH = 300
_LOSSES = ("tail-lost", "head-lost", "middle-lost")


class Verdicts(NamedTuple):
    """What the model is told about one prompt or result."""

    text: str  # Empty if there is nothing to say.
    is_alarm: bool = False


def verdict_on(shown: Shown, place: str, payload: Payload) -> Verdicts:
    """Return a line for each sealed message in what the model is shown at `place`."""
    try:
        messages = _messages(shown.text)
        were_cut_out = _count_real(_messages(shown.uncut or "")) > _count_real(messages)
    except TailsealError as error:
        return Verdicts(
            f"{START}{place} could not be checked, so rely on no sealed message in it: {error}",
            True,
        )
    damaged = [message for message in messages if message.verdict is not Verdict.INTACT]
    # A file that the agent itself has cut short is not an excerpt that the model asked for.
    sound = SoundFiles(payload, shown.text) if damaged and not shown.uncut else None
    excerpts, examples, real = list[SealedMessage](), list[SealedMessage](), list[SealedMessage]()
    for one in damaged:
        if sound and sound.hold(one.line, one.declared_bytes, has_start=one.cause != "head-lost"):
            excerpts.append(one)
        else:
            (examples if one.may_be_example else real).append(one)
    whole = [message for message in messages if message.verdict is Verdict.INTACT]
    sizes = Counter(message.group for message in whole if message.group)
    groups = {group: size for group, size in sizes.items() if size > 1}
    lacking = [group for group in groups if not group.report()]
    # What is damaged comes first, since there may be no room for all.
    lines = [_line_for_damaged(message, place, shown) for message in real]
    lines += [_line_for_group(group, groups[group], place, shown) for group in lacking]
    alarms = len(lines)
    lines += [_line_for_examples(examples, place)] if examples else []
    lines += [_line_for_excerpt(message, place) for message in excerpts[:1]]
    lines += [_line_for_group(one, groups[one], place, shown) for one in groups if one.report()]
    lines += [_line_for_intact(one, place, shown) for one in whole if one.group not in groups]
    lines = _as_many_as_fit(lines, alarms)
    if were_cut_out:
        lines.append(
            f"your agent cut {place}, and a sealed message in it did not reach you. {_remedy_for_cut(shown)}"
        )
    text = "\n".join(START + line for line in lines)
    return Verdicts(text, is_alarm=bool(alarms) or were_cut_out)


def _messages(text: str) -> list[SealedMessage]:
    return list(messages_in(encoded(text))) if has_trace(text) else []


def _count_real(messages: list[SealedMessage]) -> int:
    return sum(not message.may_be_example for message in messages)


def _as_many_as_fit(lines: list[str], damaged: int) -> list[str]:
    """Keep the lines that fit a hook's answer, and say how many more there are."""
    size = 0
    for number, line in enumerate(lines):
        size += len(encoded(START + line + "\n"))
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


def _line_for_group(group: Group, pieces: int, place: str, shown: Shown) -> str:
    """Return the line about several parts or frames of one message."""
    whole = group.report()
    subject = f"the message of which {place} holds {count(pieces, whole.kind)}"
    if not whole:
        return (
            f"{subject} is {whole}. Do not act until you have the whole; ask for what is missing."
        )
    if shown.doubt:
        return f"{subject} was whole when the tool returned it, but {shown.doubt}. Your copy is not verified."
    return (
        f"{subject} is {whole}" + f", provided that {shown.condition}" * bool(shown.condition) + "."
    )


def _line_for_examples(messages: list[SealedMessage], place: str) -> str:
    """Return the one calm line about all that may be only examples."""
    others = ", ".join(f"{one.line:,}" for one in messages[1:_MOST_DIAGNOSED])
    more = " and others" * (len(messages) > _MOST_DIAGNOSED)
    also = f" Nor is one whole at line {others}{more}." if others else ""
    return (
        f"{_heading(messages[0], place)}.{also} In an example or an excerpt, nothing is wrong with that. "
        "If it is a message for you, you do not have it as it was sent."
    )


def _line_for_excerpt(message: SealedMessage, place: str) -> str:
    return (
        f"line {message.line:,} of {place} is in an excerpt of a sealed file, of which you have not seen "
        "all. The file itself is sound; read all of it before you rely on it."
    )


def _line_for_damaged(message: SealedMessage, place: str, shown: Shown) -> str:
    """Return the line about a damaged message."""
    happened = what_happened(message.verdict, message.cause)
    return " ".join(
        filter(None, [f"{_heading(message, place)}.", happened, _remedy(message, shown)])
    )


def _heading(message: SealedMessage, place: str) -> str:
    """Return where a damaged message is, its verdict, and how much of it came."""
    heading = f"the sealed message at line {message.line:,} of {place} is {message.verdict}"
    if message.cause:
        heading += f" ({message.cause})"
    declared, received = message.declared_bytes, message.received_bytes
    if message.cause in _LOSSES and declared is not None:
        heading += f": {declared:,} bytes declared"
        if received is not None and received < declared:
            heading += f", at most {received:,} received"
    return heading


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
