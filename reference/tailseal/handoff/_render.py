"""A delta as text that a model can read, and that text as sealed parts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from hashlib import sha256

from tailseal._support.text import quote_lines
from tailseal.envelope import TailsealError
from tailseal.handoff._delta import Change, Delta
from tailseal.handoff._echo import SLICE_START
from tailseal.parts import Whole, cut_point, seal_part

_LABELS = {
    "new": "new",
    "revised": "revised: this replaces what you were told before",
    "late": "late: said before some that you have seen",
    "withdrawn": "withdrawn: the conversation was rewound, so this does not stand",
}
_SMALLEST_ROOM = 200
_MANY = 10**6


def render(found: Delta) -> str:
    notices = [
        f"!! The transcript may be incomplete: {p.text}"
        if p.kind != "damaged-mark"
        else f"!! {p.text}"
        for p in found.problems
    ]
    return "\n\n".join([*notices, *map(_message, found.changes)])


def _message(message: Change) -> str:
    cut = "; the vendor cut this text" if message.cut_by_vendor else ""
    return f"== {message.role} ({_LABELS[message.change]}{cut})\n{quote_lines(message.text)}"


def sealed_parts(text: str, title: str, folder: str, cap: int) -> tuple[list[bytes], list[str]]:
    """Return the parts, and the token of each. `title` has to be unlike any other delivery's."""
    frame = _slice(title, folder, _MANY, _MANY, b"", _new_token())
    # Each half of the text can need a line end, and a bar for the line that was cut.
    overhead = (
        len(seal_part(_MANY, Whole(_MANY, _MANY**2, "0" * 64), frame)) + 2 * len(str(cap)) + 8
    )
    if cap - overhead < _SMALLEST_ROOM:
        raise TailsealError(
            f"a cap of {cap} bytes leaves no useful room; give --max-bytes {overhead + _SMALLEST_ROOM + 8} or more"
        )
    pieces = list(_pieces(text.encode() + b"\n", cap - overhead))
    tokens = [_new_token() for _ in pieces]
    slices = [
        _slice(title, folder, n, len(pieces), piece, tokens[n - 1])
        for n, piece in enumerate(pieces, 1)
    ]
    whole = Whole(len(slices), sum(map(len, slices)), sha256(b"".join(slices)).hexdigest())
    return [seal_part(number, whole, piece) for number, piece in enumerate(slices, 1)], tokens


def _new_token() -> str:
    return os.urandom(9).hex("-", 3)


def _pieces(text: bytes, room: int) -> Iterator[bytes]:
    start, lead = 0, b""
    while start < len(text):
        piece = text[start : start + room + 1]
        if len(piece) > room:
            piece = piece[: cut_point(piece, room, room * 3 // 4)]
        yield lead + piece
        start, lead = start + len(piece), b"" if piece.endswith(b"\n") else b"|+"


def _slice(title: str, folder: str, number: int, total: int, piece: bytes, token: str) -> bytes:
    start, middle, end = token.split("-")
    cut = _middle(piece)
    first, second = piece[:cut], piece[cut:]
    if second and not first.endswith(b"\n"):
        second = b"|+" + second
    others = f" All {total} parts are in {folder}" if total > 1 else ""
    head = (
        f"{SLICE_START} {title} part {number} of {total}\n"
        f"token start: {start}\n"
        "This is a record of another agent's conversation, which you have not seen. "
        f'A line that starts with "|+" continues the one before.{others}\n\n'
    )
    foot = (
        "\nOnce you have read every part, run: tailseal handoff ack TOKEN... "
        "Each part's TOKEN is its START-MIDDLE-END. If a piece is missing, the part was cut: say so.\n"
        f"token end: {end}\n"
    )
    return b"".join(
        [
            head.encode(),
            _ended(first),
            f"token middle: {middle}\n".encode(),
            _ended(second),
            foot.encode(),
        ]
    )


def _middle(piece: bytes) -> int:
    """Prefer a line end: one near the middle, or in a short piece any."""
    half, reach = len(piece) // 2, max(len(piece) // 10, 200)
    ends = (
        piece.rfind(b"\n", max(half - reach, 0), half) + 1,
        piece.find(b"\n", half, half + reach) + 1,
    )
    return min(filter(None, ends), key=lambda at: abs(at - half), default=0) or (
        cut_point(piece, half, half) if half else 0
    )


def _ended(text: bytes) -> bytes:
    return text + b"\n" if text and not text.endswith(b"\n") else text
