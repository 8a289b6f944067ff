"""Spellings that a lenient parser reads as right, for the headers and envelopes of parts and frames."""

from __future__ import annotations

from collections.abc import Iterator

from tailseal_conformance._recipes.book import begin, digest_of, end, other_digit, sealed


def of_number(value: int) -> Iterator[tuple[str, bytes]]:
    """Yield each wrong spelling of a small number, with its name."""
    digits = b"%d" % value
    yield from {
        "leading-zero": b"0" + digits,
        "plus": b"+" + digits,
        "space-before": b" " + digits,
        "space-after": digits + b" ",
        "tab-before": b"\t" + digits,
        "lf-after": digits + b"\n",
        "nul-after": digits + b"\0",
        "letter-after": digits + b"x",
        "point": digits + b".0",
        "exponent": digits + b"e0",
        "underscore": b"0_" + digits if value < 10 else digits[:1] + b"_" + digits[1:],
        "hex": b"0x%x" % value,
        "full-width": "".join(chr(0xFF10 + int(digit)) for digit in str(value)).encode(),
        "negative": b"-" + digits,
        "wraps-64-bits": b"%d" % (2**64 + value),
        "16-digits": b"%d" % (10**15 + value),
        "left-out": b"",
    }.items()


def of_hex(digits: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each wrong spelling of hexadecimal digits that start with 00, with its name."""
    yield from {
        "without-leading-zeros": digits[2:],
        "one-short": digits[:-1],
        "one-long": digits + b"0",
        "two-long": digits + b"00",
        "0x": b"0x" + digits[2:],
        "plus": b"+" + digits[1:],
        "minus": b"-" + digits[1:],
        "space": b" " + digits[1:],
        "underscore": b"0_" + digits[2:],
        "letters-as-zero": b"zz" + digits[2:],
        "last-not-hex": digits[:-1] + b"g",
        "lf-after": digits + b"\n ",
    }.items()


def of_header(header: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield a header with each fault of layout, with its name."""
    line = header.removesuffix(b"\n\n")
    name, first, second, *others = line.split(b" ")
    yield from {
        "version-9": header.replace(b"/1", b"/9"),
        "version-01": header.replace(b"/1", b"/01"),
        "version-11": header.replace(b"/1", b"/11"),
        "version-dotted": header.replace(b"/1", b"/1.0"),
        "name-in-lower-case": name.lower() + header[len(name) :],
        "key-in-upper-case": header.replace(b"number", b"NUMBER"),
        "key-misspelt": header.replace(b"number", b"numbar"),
        "colon-for-equals": header.replace(b"number=", b"number:"),
        "space-first": b" " + header,
        "lf-first": b"\n" + header,
        "bom-first": b"\xef\xbb\xbf" + header,
        "line-first": b"Note.\n" + header,
        "tab-between": header.replace(b" ", b"\t", 1),
        "lf-between": header.replace(b" ", b"\n", 1),
        "spaces-between": header.replace(b" ", b"  ", 1),
        "fields-swapped": b" ".join([name, second, first, *others]) + b"\n\n",
        "field-twice": b" ".join([name, first, first, second, *others]) + b"\n\n",
        "unknown-field": line + b" x=1\n\n",
        "space-last": line + b" \n\n",
        "cr-last": line + b"\r\n\n",
        "nul-last": line + b"\0\n\n",
        "second-line": line + b"\nx: 1\n\n",
        "blank-line-has-space": line + b"\n \n",
        "blank-line-has-cr": line + b"\n\r\n",
        "letter-for-blank-line": line + b"\nx",
    }.items()


def of_envelope(body: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield an altered envelope of this body for each fault that a second parser of envelopes may miss."""
    good, length, digest = sealed(body), b"%d" % len(body), digest_of(body)
    head = begin(length) + body
    yield from {
        "length-leading-zero": sealed(body, length=b"0" + length),
        "length-plus": sealed(body, length=b"+" + length),
        "length-16-digits": sealed(body, length=10**15 + len(body)),
        "begin-cr": good.replace(b"\n", b"\r\n", 1),
        "begin-space": good.replace(b"\n", b" \n", 1),
        "begin-lower-case": good.replace(b"BEGIN", b"begin"),
        "blank-line-not-blank": good.replace(b"\n\n", b"\n ", 1),
        "letter-before-end": head + b"x" + end(length, digest)[1:],
        "end-word": good.replace(b" END ", b" FIN "),
        "end-version": head + end(length, digest).replace(b"/1", b"/9"),
        "end-length-other": head + end(len(body) + 1, digest),
        "end-length-leading-zero": head + end(b"0" + length, digest),
        "digest-first-digit": sealed(body, digest=other_digit(digest, 0)),
        "digest-middle-digit": sealed(body, digest=other_digit(digest, 33)),
        "digest-last-digit": sealed(body, digest=other_digit(digest, 63)),
        "digest-short": sealed(body, digest=digest[:-1]),
        "digest-long": sealed(body, digest=digest + b"0"),
        "vertical-tab-after": good + b"\v",
        "nul-before": b"\0" + good,
    }.items()
