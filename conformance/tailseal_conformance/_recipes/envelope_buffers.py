"""Inputs whose deciding bytes lie across, or past, the edge of a read buffer."""

from tailseal_conformance._recipes.book import (
    BODY,
    GOOD,
    Book,
    begin,
    digest_of,
    other_digit,
    prose,
    sealed,
)
from tailseal_conformance._table import BOM, TRACE, WIDE_TRACE

_KIB = 1024
# An edge of the largest buffer is an edge of every smaller one too.
_LARGEST = 128 * _KIB


def write(book: Book) -> None:
    for kib in (4, 8, 16, 32, 64, 128):
        _across(book, f"{kib}k", kib * _KIB)
    _at_the_largest_edge(book, _LARGEST)
    _past_every_edge(book, _LARGEST + 100)


def _padding(size: int) -> bytes:
    return (b" \t\r\n" * (size // 4 + 1))[:size]


def _body_ending_at(offset: int) -> bytes:
    return prose(offset - len(begin(offset - 30)))


def _across(book: Book, name: str, edge: int) -> None:
    where = f"lies across byte {edge:,}."
    book.intact(
        f"end-line-across-{name}",
        f"The end line {where}",
        "ANY-SIZE END",
        _body_ending_at(edge - 12),
    )
    book.intact(
        f"begin-line-across-{name}",
        f"After padding, the length {where}",
        "ANY-SIZE PAD",
        before=_padding(edge - 24),
    )
    book.altered(
        f"trace-across-{name}", f"The only trace {where}", "ANY-SIZE", prose(edge - 8) + TRACE
    )
    book.altered(
        f"utf-16-trace-across-{name}",
        f"The only trace, in UTF-16, {where}",
        "ANY-SIZE",
        prose(edge - 16) + WIDE_TRACE,
    )
    padded = GOOD + _padding(edge - len(GOOD))
    book.altered(
        f"text-just-past-{name}",
        f"Padding follows the envelope up to byte {edge:,}, then a letter.",
        "ANY-SIZE OUTSIDE EARLY",
        padded + b"x",
    )


def _at_the_largest_edge(book: Book, edge: int) -> None:
    book.intact(
        "body-ends-at-128k",
        "The body ends exactly where a buffer does.",
        "ANY-SIZE FRAME",
        _body_ending_at(edge),
    )
    book.intact(
        "body-of-128k", "The body is a whole number of buffers.", "ANY-SIZE FRAME", prose(edge)
    )
    book.intact(
        "blank-line-across-128k",
        "The edge lies between the two LFs.",
        "ANY-SIZE BEGIN",
        before=_padding(edge - 26),
    )
    book.intact(
        "character-across-128k",
        "A character of the body lies across the edge.",
        "ANY-SIZE RAW",
        _body_ending_at(edge - 2) + "\U0001f600".encode(),
    )
    book.intact(
        "across-128k",
        "A CRLF of the body lies across the edge.",
        "ANY-SIZE RAW",
        _body_ending_at(edge - 1) + b"\r\n \n",
        family="crlf",
    )
    body = _body_ending_at(edge - 60)
    book.intact(
        "across-128k",
        "An upper-case digest lies across the edge.",
        "ANY-SIZE DIGEST-CASE",
        body,
        digest=digest_of(body).upper(),
        family="uppercase-hash",
    )
    book.altered(
        "digest-across-128k",
        "The digest is right up to the edge, and wrong after it.",
        "DIGEST ANY-SIZE RELEASE",
        sealed(body, digest=other_digit(digest_of(body), 63)),
    )
    book.truncated(
        "digest-at-128k", "Cut in the digest, exactly at the edge.", "ANY-SIZE", sealed(body)[:edge]
    )
    book.truncated(
        "body-at-128k",
        "Cut in the body, exactly at the edge.",
        "ANY-SIZE RELEASE",
        sealed(prose(edge + 50))[:edge],
    )
    whole = sealed(_body_ending_at(edge - 100))[:-1]
    assert len(whole) == edge, len(whole)
    book.altered(
        "text-after-envelope-at-128k",
        "The envelope ends exactly at the edge, and a letter follows.",
        "ANY-SIZE OUTSIDE EARLY RELEASE",
        whole + b"x",
    )
    book.unsupported(
        "version-across-128k",
        "The edge lies between the 1 and the 2 of version 12.",
        "ANY-SIZE",
        _padding(edge - 10) + b"TAILSEAL/12 BEGIN",
    )
    book.altered(
        "bom-at-128k", "A BOM starts a later buffer.", "ANY-SIZE BOM", _padding(edge) + BOM + GOOD
    )
    book.altered(
        "envelope-at-128k",
        "After text, an envelope starts a later buffer.",
        "ANY-SIZE OUTSIDE",
        prose(edge) + GOOD,
    )
    book.altered(
        "padding-in-begin-at-128k",
        "A space inside the begin line starts a later buffer.",
        "ANY-SIZE BEGIN",
        _padding(edge - 4) + b"TAIL " + GOOD[4:],
    )
    book.altered(
        "trace-starts-before-128k",
        "Only the trace's first letter lies before the edge.",
        "ANY-SIZE",
        prose(edge - 1) + TRACE + b"\n",
    )
    book.altered(
        "trace-across-120000",
        "The only trace lies across an edge of decimal buffer sizes.",
        "ANY-SIZE",
        prose(120_000 - 8) + TRACE,
    )
    book.unsealed(
        "near-trace-across-128k",
        "The name lies across the edge, with no slash.",
        "ANY-SIZE",
        prose(edge - 4) + b"TAILSEAL\n",
    )


def _past_every_edge(book: Book, size: int) -> None:
    book.intact(
        "long-line",
        "The body is one line, longer than any buffer.",
        "ANY-SIZE FRAME",
        prose(size).replace(b"\n", b" "),
    )
    book.intact(
        "padding-past-128k",
        "Padding longer than any buffer follows.",
        "ANY-SIZE PAD",
        after=_padding(size),
    )
    book.intact(
        "begin-line-past-128k",
        "A BOM and padding longer than any buffer come first.",
        "ANY-SIZE PAD",
        before=BOM + _padding(size),
    )
    book.truncated(
        "padding-past-128k",
        "Padding alone, longer than any buffer.",
        "ANY-SIZE PAD",
        _padding(size),
    )
    book.altered(
        "text-after-padding-past-128k",
        "Padding longer than any buffer follows, and then a letter.",
        "ANY-SIZE OUTSIDE EARLY",
        GOOD + _padding(size) + b"x",
    )
    book.altered(
        "text-amid-padding-past-128k",
        "A letter is far from both ends of the trailing padding.",
        "ANY-SIZE OUTSIDE",
        GOOD + _padding(size) + b"x" + _padding(size),
    )
    book.altered(
        "utf-16-trace-amid-text-past-128k",
        "The only trace, in UTF-16, is far from both ends.",
        "ANY-SIZE",
        prose(size) + WIDE_TRACE + prose(size),
    )
    changed = bytearray(sealed(prose(size)))
    changed[size] ^= 1
    book.altered(
        "body-past-128k",
        "One byte of the body changed, past every buffer.",
        "DIGEST ANY-SIZE RELEASE",
        bytes(changed),
    )
    book.altered(
        "trace-amid-text-past-128k",
        "The only trace is far from both ends.",
        "ANY-SIZE EARLY",
        prose(size) + TRACE + prose(size),
    )
    book.altered(
        "trace-early-in-long-text",
        "The only trace is in the first buffer of many.",
        "ANY-SIZE",
        b"see " + TRACE + prose(size),
    )
    book.unsealed(
        "text-past-128k",
        "Padding longer than any buffer, then text.",
        "ANY-SIZE PAD",
        _padding(size) + BODY,
    )
    book.unsupported(
        "past-128k",
        "Version 2 after padding longer than any buffer.",
        "ANY-SIZE",
        _padding(size) + b"TAILSEAL/2",
    )
