"""Undoes changes to characters: another encoding, or added terminal codes and invisible characters."""

from __future__ import annotations

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice, product
from typing import Any

from tailseal._support.text import normalize, wide_encoding
from tailseal.damage._lines import INVISIBLE, TERMINAL_CODE, Damaged
from tailseal.damage._undos.base import (
    Bodies,
    Edit,
    Proposals,
    edited,
    kinds_in,
    replace_each,
    some_of,
)
from tailseal.envelope import LENGTH_KEY, UTF16_TRACE

_CODE_PAGES = ("latin-1", "cp1252", "cp437", "cp850", "mac-roman", "cp1250", "cp1251", "cp866")
REPLACEMENT = "\ufffd".encode()
_LOST_CHARACTER = re.compile(b"(?:%b){1,4}" % REPLACEMENT)
_MOST_LOST_CHARACTERS = 12
_SAMPLE_BYTES = 1 << 16
_USUAL_CHARACTERS = (
    "\u2019\u2014\u201c\u201d\u2013\u2026\u2018\u2022\u2192\u2705\u2713\u20ac\u00e9\u00a0"
)
# For each size in UTF-8, its code points. The rarer ones come last, and the rarest not at all.
_CODE_POINTS = {
    2: [range(0x80, 0x800)],
    3: [range(0x2000, 0x3400), range(0x4E00, 0xD800), range(0x800, 0x2000), range(0xE000, 0x10000)],
    4: [range(0x1F000, 0x1FB00), range(0x10000, 0x1F000), range(0x20000, 0x30000)],
}


def wide_characters(data: bytes) -> Proposals:
    """Decode UTF-16 or UTF-32."""
    if LENGTH_KEY in data:
        return  # Decoding would garble what is left of a plain envelope around the wide one.
    if wide_encoding(data) == "utf-32":
        yield "decoded UTF-32", data.decode("utf-32", "replace").encode()
    elif (at := data.find(UTF16_TRACE)) >= 0:
        # Before the trace's first letter, big-endian text has a NUL that belongs to it.
        orders = [("utf-16-le", at % 2), ("utf-16-be", (at + 1) % 2)]
        for codec, start in orders[::-1] if at % 2 else orders:
            stop = len(data) - (len(data) - start) % 2
            text = data[start:stop].decode(codec, "replace")
            yield "decoded UTF-16", text.encode() + data[stop:]


@cache
def _code_page(name: str) -> Any:
    """Return the table that encodes text in a code page.

    Windows maps the bytes that a code page leaves undefined to the same code points.
    """
    characters = (bytes([byte]).decode(name, "ignore") or chr(byte) for byte in range(256))
    return codecs.charmap_build("".join(characters))


def mojibake(body: bytes) -> Proposals:
    """Undo the reading of UTF-8 in another code page, or convert from one."""
    if body.isascii():
        return
    try:
        text = body.decode()
    except UnicodeDecodeError:
        for name in ("cp1252", "latin-1"):
            yield f"converted {name} to UTF-8", body.decode(name, "replace").encode()
        return
    for name in _CODE_PAGES:
        with suppress(UnicodeEncodeError):
            original = codecs.charmap_encode(text, "strict", _code_page(name))[0]
            yield f"undid a misreading as {name}", original


def normal_forms(body: bytes) -> Proposals:
    """Normalise to NFC, and to NFD."""
    if body.isascii():
        return
    with suppress(ValueError):
        text = body.decode()
        yield "normalised to NFC", normalize("NFC", text).encode()
        yield "normalised to NFD", normalize("NFD", text).encode()


def lost_characters(damaged: Damaged) -> Bodies:
    """Guess the characters that became U+FFFD.

    A stream that is decoded piece by piece gets U+FFFD for each character that a cut divides.
    """
    body = damaged.body
    if REPLACEMENT not in body:
        return
    gaps = list(islice(_LOST_CHARACTER.finditer(body), _MOST_LOST_CHARACTERS + 1))
    lost_bytes = sum(len(gap[0]) for gap in gaps) - damaged.excess
    if len(gaps) > _MOST_LOST_CHARACTERS or not 0 < 2 * len(gaps) <= lost_bytes <= 4 * len(gaps):
        return
    for characters in _fillings(_likely_characters(body), len(gaps), lost_bytes):
        if sum(map(len, characters)) != lost_bytes:
            yield b""  # A miss has to be counted too.
        else:
            yield edited(body, [Edit(*g.span(), c) for g, c in zip(gaps, characters, strict=True)])


def _likely_characters(body: bytes) -> list[bytes]:
    """Return the characters to try: first those that the text has elsewhere, and then common ones."""
    sample = body[:_SAMPLE_BYTES] + body[_SAMPLE_BYTES:][-_SAMPLE_BYTES:]
    seen = Counter(sample.translate(None, bytes(range(128))).decode("utf-8", "ignore"))
    del seen["\ufffd"]
    ranked = chain((character for character, _ in seen.most_common()), _USUAL_CHARACTERS)
    return [character.encode() for character in dict.fromkeys(ranked)]


def _fillings(likely: list[bytes], gaps: int, lost_bytes: int) -> Iterator[tuple[bytes, ...]]:
    """Yield combinations of characters for the gaps, the likeliest first."""
    if gaps == 1:
        yield from ((character,) for character in likely if len(character) == lost_bytes)
        yield from ((chr(code).encode(),) for code in chain(*_CODE_POINTS[lost_bytes]))
        return
    # Each round lets in one more character, and yields only what holds it.
    for rank, newest in enumerate(likely):
        for first_use in range(gaps):
            earlier, later = (
                [likely[:rank]] * first_use,
                [likely[: rank + 1]] * (gaps - first_use - 1),
            )
            yield from product(*earlier, [newest], *later)


_LONGEST_CODE = 2100
_MOST_MIXED = 30


def terminal_codes(data: bytes) -> Proposals:
    """Remove terminal control codes."""
    if b"\x1b" in data:
        yield "removed terminal codes", replace_each(TERMINAL_CODE, _nothing, data, _LONGEST_CODE)


def _nothing(_: bytes) -> bytes:
    return b""


def invisible_characters(data: bytes) -> Proposals:
    """Remove all invisible characters, or all of one kind."""
    if not (kinds := kinds_in(INVISIBLE, data)):
        return
    yield "removed invisible characters", replace_each(INVISIBLE, _nothing, data)
    # A body can have some of its own: many emoji hold a joiner.
    for kind in kinds if len(kinds) > 1 else ():
        yield f"removed each U+{ord(kind.decode()):04X}", data.replace(kind, b"")


def some_insertions(damaged: Damaged) -> Bodies:
    """Guess which terminal codes or invisible characters were added, and which are the body's own."""
    if damaged.excess <= 0:
        return
    found = islice(re.finditer(b"%b|%b" % (TERMINAL_CODE, INVISIBLE), damaged.body), _MOST_MIXED)
    removals = [Edit(*match.span(), b"") for match in found]
    # Mostly either few were added, or few are the body's own.
    for count in range(1, len(removals)):
        for chosen in some_of(removals, count):
            for edits in (chosen, set(removals).difference(chosen)):
                fits = sum(edit.growth for edit in edits) == -damaged.excess
                yield edited(damaged.body, edits) if fits else b""  # A miss has to be counted too.
