"""The escapes of mail, the web, Markdown and tables."""

from __future__ import annotations

import binascii
import re
from functools import lru_cache
from itertools import islice
from operator import itemgetter

from tailseal._support.text import excerpt
from tailseal.damage._lines import LOOSE_BEGIN, QUOTED_PRINTABLE_BEGIN, Damaged
from tailseal.damage._undos.base import (
    MOST_PLACES,
    Bodies,
    Edit,
    Proposals,
    edited,
    replace_each,
    some_of,
    sub_in_lines,
)
from tailseal.envelope import NAME

_PERCENT_IN_BEGIN = re.compile(NAME + rb"[^\n%]{0,48}%[0-9a-fA-F]{2}")
ENTITY = rb"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
PERCENT_ESCAPE = rb"%[0-9a-fA-F]{2}"
# The begin line ends in two LFs, so whatever stands twice after its length stands for an LF.
_TWICE_AFTER_BEGIN = re.compile(LOOSE_BEGIN + rb"(?![0-9])([^\s][^\n]{0,9}?\n?)\1")
# CSV, SQL, and two ways of the shell.
_QUOTED_QUOTES = {b'""': b'"', b"''": b"'", b"'\\''": b"'", b"'\"'\"'": b"'"}
_MOST_OWN_ESCAPES = 200
_MARKDOWN_ESCAPE = rb"\\[!-/:-@\[-`{-~]"


def percent(data: bytes) -> Proposals:
    """Decode percent escapes."""
    if not _PERCENT_IN_BEGIN.match(data, max(data.find(NAME), 0)):
        return
    if b"1+" in data[data.find(NAME) :][:20]:
        data = data.replace(b"+", b" ")  # As a web form writes a space.
    yield "decoded percent escapes", replace_each(PERCENT_ESCAPE, percent_byte, data)
    yield "decoded %0A and %0D", data.replace(b"%0A", b"\n").replace(b"%0D", b"\r")


@lru_cache(maxsize=1024)
def percent_byte(escape: bytes) -> bytes:
    """Decode one percent escape."""
    return bytes([int(escape[1:], 16)])


def spelled_line_ends(data: bytes) -> Proposals:
    """Restore line ends that were written as a backslash and n, as <br>, as syslog's #012, or the like."""
    if twice := _TWICE_AFTER_BEGIN.match(data, max(data.find(NAME), 0)):
        yield f"turned {excerpt(twice[1])} into LF", data.replace(twice[1], b"\n")


def own_backslash_n(damaged: Damaged) -> Bodies:
    """Guess which line ends were really a backslash and n of the body's own."""
    body = damaged.body
    if not 0 < -damaged.excess <= _MOST_OWN_ESCAPES or b"\\n" in body:
        return
    lines = islice(re.finditer(rb"(?m)^.*\n", body), MOST_PLACES)
    likeliest_first = sorted(lines, key=_signs_of_a_string, reverse=True)
    places = [Edit(line.end() - 1, line.end(), b"\\n") for line in likeliest_first]
    for chosen in some_of(places, -damaged.excess):
        yield edited(body, chosen)


def _signs_of_a_string(line: re.Match[bytes]) -> tuple[bool, bool]:
    """Whether a quote comes just after the line's end, and whether the line leaves one open."""
    is_before_quote = line.string.startswith((b'"', b"'"), line.end())
    return is_before_quote, any(line[0].count(quote) % 2 for quote in b"\"'")


def escaped_punctuation(body: bytes) -> Proposals:
    """Undo doubled quotes, and Markdown's backslashes."""
    for escaped, quote in _QUOTED_QUOTES.items():
        if escaped in body:
            yield f"turned {escaped.decode()} into {quote.decode()}", body.replace(escaped, quote)
    if re.search(_MARKDOWN_ESCAPE, body):
        step = "removed backslashes before punctuation"
        yield step, replace_each(_MARKDOWN_ESCAPE, itemgetter(slice(1, None)), body)


def quoted_printable(data: bytes) -> Proposals:
    """Decode quoted-printable."""
    if QUOTED_PRINTABLE_BEGIN in data:
        yield "decoded quoted-printable", binascii.a2b_qp(data)


def entities(data: bytes) -> Proposals:
    """Decode HTML and XML entities."""
    if re.search(ENTITY, data):
        yield "decoded entities", replace_each(ENTITY, entity_text, data)
        if b"&#" in data:
            yield (
                "decoded numeric entities",
                replace_each(rb"&#[0-9a-fA-FxX]{1,7};", entity_text, data),
            )
        yield "decoded &lt; and &gt;", data.replace(b"&lt;", b"<").replace(b"&gt;", b">")


@lru_cache(maxsize=4096)
def entity_text(entity: bytes) -> bytes:
    """Decode one entity, or return it as it is if it is unknown."""
    from html.entities import html5

    name = entity[1:].decode()
    try:
        if name[0] != "#":
            return html5[name].encode()
        return chr(int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])).encode()
    except (KeyError, ValueError):
        return entity


def mail_escapes(body: bytes) -> Proposals:
    """Undo mbox's `>From ` and SMTP's doubled dots."""
    lines = b"\n" + body
    if b">From " in lines:
        yield "removed '>' before 'From '", lines.replace(b"\n>From ", b"\nFrom ")[1:]
        yield "removed one '>' before '>From '", sub_in_lines(rb"\n>(?=>*From )", b"\n", body)
    if b"\n.." in lines:
        yield "removed doubled dots", lines.replace(b"\n..", b"\n.")[1:]


def some_from_lines(damaged: Damaged) -> Bodies:
    """Guess which `>From ` lines mbox made, and which were the body's own."""
    if damaged.excess <= 0:
        return
    lines = islice(re.finditer(rb"\n>From ", b"\n" + damaged.body), MOST_PLACES)
    marks = [Edit(line.start(), line.start() + 1, b"") for line in lines]
    for chosen in some_of(marks, damaged.excess):
        yield edited(damaged.body, chosen)
