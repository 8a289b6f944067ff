"""Digests and lengths that a lenient parser reads as the right number.

A library's parser for hex or for integers accepts more than the grammar does, and few report what
they skipped. Each spelling here is wrong, and has the right value to some parser in common use.
"""

import base64
from hashlib import md5, sha256, sha512

from tailseal_conformance._recipes.book import (
    BODY,
    DIGEST,
    Book,
    begin,
    body_with,
    digest_of,
    end,
    prose,
    sealed,
)


def write(book: Book) -> None:
    _pairs_of_digits(book)
    _single_digits(book)
    _whole_digests(book)
    _lengths(book)


def _pairs_of_digits(book: Book) -> None:
    """Many decoders give each pair of digits to a parser of integers."""
    for name, byte, pair, why in [
        ("digit-then-letter", 0x0A, b"ag", "parseInt and strtol stop at the g"),
        ("digit-then-space", 0x0A, b"a ", "a parser skips the space"),
        ("plus", 0x0A, b"+a", "a parser takes a sign"),
        ("minus-zero", 0x00, b"-0", "a parser takes a sign"),
        ("minus-one", 0xFF, b"-1", "-1 is 0xff in a byte"),
        ("error-as-zero", 0x00, b"zz", "a parser that fails returns 0"),
        ("error-as-ff", 0xFF, b"zz", "a parser that fails returns -1"),
        ("low-error-as-f", 0xFF, b"fz", "only the first digit's -1 may be checked"),
        ("high-error-as-f", 0xFF, b"zf", "only the second digit's -1 may be checked"),
        ("low-error-as-0", 0x00, b"0z", "only the first digit may be checked"),
        ("high-error-as-0", 0x00, b"z0", "only the second digit may be checked"),
        ("upper-g-as-16", 0x10, b"0G", "G follows F, and so counts as 16"),
        ("0x", 0x00, b"0x", "a parser takes the prefix"),
        ("g-as-16", 0x10, b"0g", "g follows f, and so counts as 16"),
        ("ligature", 0xFF, "\ufb00".encode(), "that ligature in upper case is FF"),
    ]:
        body = body_with(byte, at=1)
        digest = digest_of(body)
        book.altered(
            f"digest-pair-{name}",
            f"The digest's byte {byte:02x} is misspelt, and {why}.",
            "DIGEST",
            sealed(body, digest=digest[:2] + pair + digest[4:]),
        )
    purpose = "The digest's last two digits are not hex, and some decoders stop there in silence."
    book.altered("digest-last-pair-not-hex", purpose, "DIGEST", sealed(digest=DIGEST[:62] + b"zz"))


def _single_digits(book: Book) -> None:
    """Others work a digit's value out of its code, and do not check its range."""
    for name, digit, stand_in, why in [
        ("colon", b"a", b":", "it follows 9"),
        ("at-sign", b"9", b"@", "it comes before A"),
        ("backtick", b"9", b"`", "it comes before a"),
        ("slash", b"f", b"/", "it comes before 0, and -1 is f in four bits"),
        ("q", b"a", b"q", "its low four bits are those of a"),
        ("upper-q", b"a", b"Q", "its low four bits are those of A"),
        ("nul", b"0", b"\0", "it is 0 in a table that lacks it"),
        ("full-width", b"1", "\uff11".encode(), "Unicode gives it the value 1"),
        ("wide-character", b"1", "\u0131".encode(), "the low byte of U+0131 is a 1"),
    ]:
        book.altered(
            f"digest-digit-{name}",
            f"Another character ({name}) stands for a digit {digit.decode()}: {why}.",
            "DIGEST",
            sealed(digest=DIGEST.replace(digit, stand_in, 1)),
        )


def _whole_digests(book: Book) -> None:
    right = sha256(BODY).digest()
    for name, what, digest in [
        ("unpadded-bytes", "has each byte as %x prints it", b"".join(b"%x" % b for b in right)),
        ("colons", "has a colon between its bytes", right.hex(":").encode()),
        ("base64", "is in base64", base64.b64encode(right)),
        ("md5", "is an MD5", md5(BODY, usedforsecurity=False).hexdigest().encode()),
        ("sha-512", "is a SHA-512", sha512(BODY).hexdigest().encode()),
    ]:
        book.altered(f"digest-{name}", f"The digest {what}.", "DIGEST", sealed(digest=digest))


def _lengths(book: Book) -> None:
    for name, digits in [
        ("octal", b"020"),
        ("thousands-comma", b"1,6"),
        ("tab", b"\t16"),
        ("negative-wraps-32-bits", b"%d" % (16 - 2**32)),
        ("negative-wraps-64-bits", b"%d" % (16 - 2**64)),
    ]:
        purpose = f"Both lengths are 16 to a lenient parser ({name})."
        book.altered(f"length-{name}", purpose, "LENGTH", sealed(length=digits))
    for name, digits, size in [
        ("colon-as-10", b":", 10),
        ("slash-as-minus-1", b"1/", 9),
        ("letter-as-hex", b"a", 10),
    ]:
        purpose = f"Both lengths are {digits.decode()}: {size}, if a digit's range is not checked."
        book.altered(f"length-{name}", purpose, "LENGTH", sealed(prose(size), length=digits))
    for name, digits in (("minus-zero", b"-0"), ("plus-zero", b"+0"), ("letter", b"x")):
        purpose = f"An empty body's length is {digits.decode()}, which atoi reads as 0."
        book.altered(f"length-{name}", purpose, "LENGTH", sealed(b"", length=digits))
    for name, digits in [
        ("decimal-point", b"16.0"),
        ("suffix", b"16b"),
        ("wraps-16-bits", b"%d" % (2**16 + 16)),
        ("wraps-64-bits", b"%d" % (2**64 + 16)),
    ]:
        purpose = f"The end line says {digits.decode()}, which is 16 to a lenient parser."
        data = begin(16) + BODY + end(digits, DIGEST)
        book.altered(f"end-length-{name}", purpose, "SAME-LENGTH", data)
