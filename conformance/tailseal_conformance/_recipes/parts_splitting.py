"""Wholes to split into parts."""

from hashlib import sha256

from tailseal_conformance._catalog import encode_bytes
from tailseal_conformance._recipes.book import (
    BODY,
    ODD_CHARACTERS,
    Book,
    prose,
    sealed,
)
from tailseal_conformance._table import BOM


def _uneven(unit: bytes, times: int) -> bytes:
    """Repeat `unit` with 0 to 7 letters between, so that cuts fall at every place in it.

    In an even text, all of a splitter's cuts can fall at the same harmless place.
    """
    return b"".join(b"a" * (sha256(b"%d" % n).digest()[0] % 8) + unit for n in range(times))


def write(book: Book) -> None:
    for name, purpose, rules, whole, cap in [
        ("empty", "An empty whole.", "", b"", 400),
        ("fits", "A whole that fits one part.", "", BODY, 4096),
        ("short-lines", "Every cut has a line end near.", "LINES", b"a line\n" * 400, 500),
        ("one-line", "There is no line end to cut at.", "", b"x" * 3000, 400),
        ("over-99-parts", "The count has three digits.", "", b"y" * 24_000, 400),
        ("length-gains-a-digit", "A part's body is about 1,000 bytes.", "", b"z" * 5000, 1127),
        (
            "three-byte-characters",
            "Text with no line end, in characters of three bytes.",
            "CHARACTERS",
            "\u65e5\u672c".encode() * 400,
            401,
        ),
        (
            "four-byte-characters",
            "Text in characters of one, two and four bytes.",
            "CHARACTERS",
            "a\u00e9\U0001f600".encode() * 400,
            403,
        ),
        (
            "uneven-characters",
            "Cuts fall on every byte of a character of four.",
            "CHARACTERS",
            _uneven("\U0001f600".encode() * 8, 250),
            400,
        ),
        (
            "uneven-lines",
            "The last line end that fits is at every distance, up to 16 bytes and beyond.",
            "LINES",
            _uneven(b" line of the text\n", 1000),
            400,
        ),
        (
            "nul-in-text",
            "Text with a NUL in it is still text.",
            "CHARACTERS",
            b"\0\x1b" + _uneven("\u20ac".encode() * 9, 90),
            400,
        ),
        (
            "bom-in-text",
            "So is text after a byte order mark.",
            "CHARACTERS",
            BOM + _uneven("\u20ac".encode() * 9, 90),
            400,
        ),
        (
            "odd-characters",
            "Each of these is a character, however rare.",
            "CHARACTERS",
            _uneven(ODD_CHARACTERS.encode(), 300),
            400,
        ),
        (
            "lines-of-wide-text",
            "A cut steps back over a character, and has a line end near.",
            "LINES CHARACTERS",
            _uneven(("\U0001f600" * 5 + "\n").encode(), 900),
            400,
        ),
        (
            "lines-in-binary",
            "The rule for line ends holds for any bytes.",
            "LINES",
            _uneven(b"\xff\0 not text\x80\n", 300),
            400,
        ),
        (
            "text-then-cut",
            "The whole ends inside a character, so it is no text.",
            "",
            "\u20ac".encode() * 200 + b"\xe2\x82",
            400,
        ),
        ("only-padding", "A whole of padding is not trimmed.", "", b" \t\r" * 200, 400),
        ("zero", "The whole is just the digit 0.", "", b"0", 400),
        ("count-9-or-10", "The count is about to gain a digit.", "", b"w" * 1500, 400),
        ("count-99-or-100", "The count is about to gain another.", "", b"w" * 15_900, 400),
        ("only-line-ends", "Every byte is a place to cut.", "LINES", b"\n" * 1500, 400),
        (
            "carriage-returns",
            "A CR is no LF, even after one.",
            "LINES",
            _uneven(b"\n\rab\r", 900),
            400,
        ),
        ("cap-past-32-bits", "The cap is 5 in its low 32 bits.", "", prose(900), 2**32 + 5),
        ("bom", "The whole starts with a byte order mark.", "", BOM + BODY, 400),
        ("binary", "Bytes that are no text.", "", bytes(range(256)) * 4 + b"\x80" * 900, 400),
        (
            "envelope",
            "The whole is an envelope with CRLF in it.",
            "",
            sealed(prose(900) + b"\r\n"),
            450,
        ),
    ]:
        content = {"whole": encode_bytes(whole), "max_bytes": cap}
        book.scenario(
            "split", "split", name, purpose, f"PART: {rules} CAP SLICES", content, {"exit_code": 0}
        )
    # A splitter has to know the count before it cuts, and early cuts raise the count.
    early_lines, early_text = (b"x" * 149 + b"\n") * 2, ("\U0001f600" * 37 + "\n").encode()
    for whole in [
        *(early_lines + b"y" * size for size in range(1040, 1200, 20)),
        *(early_text * 60 + b"y" * size for size in range(5400, 7000, 400)),
    ]:
        purpose = "Short slices come first, so that the count may gain a digit, and then full ones."
        content = {"whole": encode_bytes(whole), "max_bytes": 400}
        name = f"short-then-full-{len(whole)}"
        book.scenario(
            "split", "split", name, purpose, "PART: CAP SLICES", content, {"exit_code": 0}
        )
    for cap in (0, 199):
        content = {"whole": encode_bytes(BODY), "max_bytes": cap}
        book.scenario(
            "split",
            "split",
            f"cap-{cap}",
            f"A cap of {cap} bytes holds no part.",
            "PART: SMALL-CAP",
            content,
            {"exit_code": 1},
        )
    content = {"whole": "", "max_bytes": 199}
    purpose = "Even an empty whole needs room for its part."
    book.scenario(
        "split", "split", "cap-199-empty", purpose, "PART: SMALL-CAP", content, {"exit_code": 1}
    )
