"""The undos. Each proposes what a text might have been; only the digest says whether it was."""

from __future__ import annotations

import binascii
import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import combinations, islice
from typing import Any, NamedTuple

from tailseal._support.text import excerpt, normalize, wide_encoding
from tailseal.damage._disguises import ESCAPED_BEGIN, LOOSE_BEGIN, QUOTED_PRINTABLE_BEGIN
from tailseal.damage._json_string import ESCAPE, unescape
from tailseal.envelope import BEGIN_KIND, END_KIND, LENGTH_KEY, TRACE, UTF16_TRACE, VERSION_WORD

Proposals = Iterator[tuple[str, bytes]]

_CODE_PAGES = ("latin-1", "cp1252", "cp437", "cp850", "mac-roman", "cp1250", "cp1251", "cp866")
_LONGEST_PREFIX = 200
_MOST_FROM_CHOICES = 2000
_SLICE = 1 << 15
_LONGEST_ESCAPE = 40  # Or entity.


class Undo(NamedTuple):
    cause: str
    propose: Callable[[bytes], Proposals]
    # What a proposal costs, in passes over the text, and the byte that makes it slower.
    passes: int
    slow_byte: bytes = b""


def _wide_characters(data: bytes) -> Proposals:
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


def _carriage_returns(data: bytes) -> Proposals:
    if begin := re.search(LOOSE_BEGIN + rb"(\r+\n|\r)", data):
        if begin[1] == b"\r":
            yield "turned CR into LF", data.replace(b"\r", b"\n")
        else:
            yield "turned CRLF into LF", data.replace(b"\r\n", b"\n")


def _json_string(data: bytes) -> Proposals:
    if not (begin := ESCAPED_BEGIN.search(data)):
        return
    before, rest = data[: begin.start()], data[begin.start() :]
    # Blanking the two escapes that can hide a quote leaves the closing one to be found.
    close = rest.replace(b"\\\\", b"__").replace(b'\\"', b"__").find(b'"')
    inside, after = (rest, b"") if close < 0 else (rest[:close], rest[close:])
    if before.strip() == after.strip() == b'"':
        before = after = b""
    yield "decoded a JSON string", before + _replace_each(ESCAPE, unescape, inside) + after


def _quoted_printable(data: bytes) -> Proposals:
    if QUOTED_PRINTABLE_BEGIN in data:
        yield "decoded quoted-printable", binascii.a2b_qp(data)


def _trailing_spaces(data: bytes) -> Proposals:
    if spaces := re.search(LOOSE_BEGIN + rb"([ \t]+)\n", data):
        yield "removed spaces added to each line", data.replace(spaces[1] + b"\n", b"\n")
        yield "removed all trailing spaces", _sub_in_lines(rb"(?<![ \t])[ \t]+(?=\n)", b"", data)


def _line_prefix(data: bytes) -> Proposals:
    # The end line shows the prefix best: the begin line often follows a bullet or a prompt.
    at = data.rfind(VERSION_WORD + END_KIND + b" ")
    at = at if at >= 0 else data.find(VERSION_WORD + BEGIN_KIND + b" ")
    prefix = data[data.rfind(b"\n", 0, max(at, 0)) + 1 : max(at, 0)]
    if not 0 < len(prefix) <= _LONGEST_PREFIX:
        return
    step = f"removed a prefix like {excerpt(prefix, 40)} from each line"
    whole, bare = _prefix_pattern(prefix), _prefix_pattern(prefix.rstrip())
    # On an empty line, tools trim the prefix or put spaces in its place.
    yield step, _sub_in_lines(rb"\n(?:%b|(?:%b| *)(?=\r?\n))" % (whole, bare), b"\n", data)
    # Others leave every line of white space alone.
    yield step, _sub_in_lines(rb"\n(?![ \t]*\r?\n)%b" % whole, b"\n", data)
    if prefix.endswith(b"> "):
        # Mail puts no space between its ">" and one that starts the line.
        yield step, _sub_in_lines(rb"\n%b(?: |(?=[>\r\n]))" % bare, b"\n", data)
    # Numbers that are aligned left, or words that vary, still take one width.
    yield step, _sub_in_lines(rb"\n[^\n]{0,%d}" % len(prefix), b"\n", data)


def _sub_in_lines(pattern: bytes, replacement: bytes, data: bytes) -> bytes:
    """Substitute within lines, where every line, the first too, is seen to follow an LF.

    re.sub holds about 200 bytes for each match, so it is given a slice of whole lines at a time.
    """
    slices, start = [], 0
    while start < len(data):
        stop = data.find(b"\n", start + _SLICE) + 1 or len(data)
        slices.append(re.sub(pattern, replacement, b"\n" + data[start:stop])[1:])
        start = stop
    return b"".join(slices)


def _prefix_pattern(prefix: bytes) -> bytes:
    """Match the same prefix with any other numbers in it, however they are aligned."""
    *literals, last = re.split(rb" *[0-9]+(?: *(?=[^ ]))?", prefix)
    # Look-aheads leave each run only one way to match, so that nothing backtracks.
    number, gap = rb" *[0-9]+(?![0-9])", rb" *(?! )"
    pattern = b"".join(re.escape(literal) + number + gap for literal in literals)
    # Spaces that end a prefix have to be counted exactly: any more belong to the line.
    return (pattern if last.strip(b" ") else pattern.removesuffix(gap)) + re.escape(last)


def _entities(data: bytes) -> Proposals:
    entity = rb"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
    if re.search(entity, data):
        yield "decoded entities", _replace_each(entity, _entity_text, data)
        if b"&#" in data:
            yield (
                "decoded numeric entities",
                _replace_each(rb"&#[0-9a-fA-FxX]{1,7};", _entity_text, data),
            )
        yield "decoded &lt; and &gt;", data.replace(b"&lt;", b"<").replace(b"&gt;", b">")


@lru_cache(maxsize=4096)
def _entity_text(entity: bytes) -> bytes:
    from html.entities import html5

    name = entity[1:].decode()
    try:
        if name[0] != "#":
            return html5[name].encode()
        return chr(int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])).encode()
    except (KeyError, ValueError):
        return entity


def _replace_each(pattern: bytes, replace: Callable[[bytes], bytes], data: bytes) -> bytes:
    """Like re.sub, but with a cached `replace` it runs no Python code for most matches."""
    slices, start = [], 0
    while start < len(data):
        # Slices bound the memory of the split.
        pieces = re.split(b"(%b)" % pattern, data[start : start + _SLICE])
        start += _SLICE
        if start < len(data):
            start -= _put_back_end(pieces)
        pieces[1::2] = map(replace, pieces[1::2])
        slices.append(b"".join(pieces))
    return b"".join(slices)


def _put_back_end(pieces: list[bytes]) -> int:
    """Take off the end of a split slice, where a match may have been cut. Return its length."""
    taken = 0
    while len(pieces[-1]) + taken < _LONGEST_ESCAPE:
        taken += len(pieces.pop()) + len(pieces.pop())  # Some text, and the match before it.
    more = max(_LONGEST_ESCAPE - taken, 0)
    pieces[-1] = pieces[-1][: len(pieces[-1]) - more]
    return taken + more


@cache
def _code_page(name: str) -> Any:
    """Windows maps the bytes that a code page leaves undefined to the same code points."""
    characters = (bytes([byte]).decode(name, "ignore") or chr(byte) for byte in range(256))
    return codecs.charmap_build("".join(characters))


def _mojibake(body: bytes) -> Proposals:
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


def _normal_forms(body: bytes) -> Proposals:
    if body.isascii():
        return
    with suppress(ValueError):
        text = body.decode()
        yield "normalised to NFC", normalize("NFC", text).encode()
        yield "normalised to NFD", normalize("NFD", text).encode()


def _mail_escapes(body: bytes) -> Proposals:
    lines = b"\n" + body
    if b">From " in lines:
        yield "removed '>' before 'From '", lines.replace(b"\n>From ", b"\nFrom ")[1:]
        yield "removed one '>' before '>From '", _sub_in_lines(rb"\n>(?=>*From )", b"\n", body)
    if b"\n.." in lines:
        yield "removed doubled dots", lines.replace(b"\n..", b"\n.")[1:]


def _lost_carriage_returns(body: bytes) -> Proposals:
    if b"\r\n" in body:
        yield "turned CRLF into LF", body.replace(b"\r\n", b"\n")
    elif b"\n" in body:
        yield "turned the body's LF into CRLF", body.replace(b"\n", b"\r\n")
        if b"\r" not in body:
            yield "turned the body's LF into CR", body.replace(b"\n", b"\r")


def some_from_lines(body: bytes, excess: int) -> Proposals:
    """mbox writes 'From ' as '>From ' and leaves '>From ' alone, so try which was which."""
    marks = [line.start() for line in islice(re.finditer(rb"\n>From ", b"\n" + body), 65)]
    if 0 < excess < len(marks) <= 64:
        for chosen in islice(combinations(marks, excess), _MOST_FROM_CHOICES):
            spans = zip((-1, *chosen), (*chosen, len(body)), strict=True)
            yield "removed '>' before 'From '", b"".join(body[a + 1 : b] for a, b in spans)


def count_traces(data: bytes) -> int:
    return data.count(TRACE) + (data.count(UTF16_TRACE) if b"\0" in data else 0)


# These show in the begin line or the end line.
VISIBLE_UNDOS = (
    Undo("encoding", _wide_characters, 4),
    Undo("escaped", _json_string, 6, b"\\"),
    Undo("line-ends", _carriage_returns, 4),
    Undo("escaped", _quoted_printable, 4),
    Undo("line-prefix", _line_prefix, 6, b"\n"),
    Undo("changed", _trailing_spaces, 30),
)
ENTITIES = Undo("escaped", _entities, 4, b"&")
# These can leave both lines as they were.
BODY_UNDOS = (
    ENTITIES,
    Undo("encoding", _mojibake, 8),
    Undo("escaped", _mail_escapes, 4),
    Undo("encoding", _normal_forms, 40),
    Undo("line-ends", _lost_carriage_returns, 4),
)
