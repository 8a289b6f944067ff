"""A good envelope with one thing changed. Accepting one is a false "intact"."""

from hashlib import sha1, sha256

from tailseal_conformance._recipes.book import (
    BODY,
    DIGEST,
    GOOD,
    Book,
    begin,
    digest_of,
    end,
    other_digit,
    sealed,
)
from tailseal_conformance._table import BOM


def write(book: Book) -> None:
    _body(book)
    _lines(book)
    _lengths(book)
    _lengths_with_no_body(book)
    _digests(book)
    _outside(book)
    _line_ends(book)


def _swapped(body: bytes, received: bytes) -> bytes:
    return begin(len(body)) + received + end(len(body), digest_of(body))


def _body(book: Book) -> None:
    for name, what, body, received in [
        ("word-changed", "One letter changed", BODY, b"Do now publish.\n"),
        ("first-byte", "The first byte changed", BODY, b"d" + BODY[1:]),
        ("last-byte", "The last byte changed", BODY, BODY[:-1] + b" "),
        ("high-bit", "One high bit was set", BODY, b"\xc4" + BODY[1:]),
        ("byte-added", "One byte was added", BODY, BODY + b"x"),
        ("byte-lost", "One byte was lost", BODY, BODY[1:]),
        ("few-bytes-lost", "Four bytes were lost from the middle", BODY, b"Do publish.\n"),
        ("lf-added", "A blank line was added at the end", BODY, BODY + b"\n"),
        ("lf-lost", "The final LF was lost", BODY, BODY[:-1]),
        ("leading-lf-added", "A blank line was added at the start", BODY, b"\n" + BODY),
        ("spaces-trimmed", "Trailing spaces were trimmed", b"one  \ntwo\n", b"one\ntwo\n"),
        ("spaces-added", "A trailing space was added", b"one\ntwo\n", b"one \ntwo\n"),
        ("lines-swapped", "Two lines changed places", b"one\ntwo\n", b"two\none\n"),
        ("decomposed", "NFC became NFD", "caf\u00e9".encode(), "cafe\u0301".encode()),
        ("after-nul", "A byte after a NUL changed", b"a\0bc", b"a\0bd"),
        ("invalid-utf-8", "One invalid byte became another", b"a\xfeb", b"a\xffb"),
        (
            "like-replacement",
            "U+FFFD became bytes that decode to it",
            b"\xef\xbf\xbd",
            b"\xf0\x9f\x98",
        ),
        ("bom-added", "A BOM was put first", BODY, BOM + BODY),
        ("filled", "An empty body gained a byte", b"", b"x"),
    ]:
        book.altered(
            f"body-{name}",
            f"{what}, in the body.",
            "DIGEST RAW RELEASE EXIT",
            _swapped(body, received),
        )


def _lines(book: Book) -> None:
    for name, what, old, new in [
        ("lower-case-marker", "tailseal in lower case", b"TAILSEAL/1 B", b"tailseal/1 B"),
        ("lower-case-word", "begin in lower case", b"BEGIN", b"begin"),
        ("upper-case-key", "BYTES in upper case", b"N bytes", b"N BYTES"),
        ("two-spaces", "two spaces", b" BEGIN", b"  BEGIN"),
        ("tab", "a tab for a space", b"BEGIN ", b"BEGIN\t"),
        ("colon", "a colon for the equals sign", b"N bytes=", b"N bytes:"),
        ("trailing-space", "a trailing space", b"16\n\n", b"16 \n\n"),
        ("extra-field", "a header field", b"16\n\n", b"16 to=bob\n\n"),
        ("header-line", "a header line after it", b"16\n\n", b"16\nto: bob\n\n"),
        ("one-lf", "no blank line after it", b"16\n\n", b"16\n"),
        ("space-for-lf", "a space for the second LF", b"16\n\n", b"16\n "),
        ("space-on-blank-line", "a space on the blank line", b"16\n\n", b"16\n \n"),
        ("says-end", "END for BEGIN", b"BEGIN", b"END"),
        ("nul", "a NUL after the length", b"16\n\n", b"16\0\n\n"),
    ]:
        book.altered(
            f"begin-{name}", f"The begin line has {what}.", "BEGIN", GOOD.replace(old, new, 1)
        )
    for name, what, old, new in [
        ("lower-case-marker", "tailseal in lower case", b"TAILSEAL/1 E", b"tailseal/1 E"),
        ("lower-case-word", "end in lower case", b"END", b"end"),
        ("upper-case-key", "SHA256 in upper case", b"sha256", b"SHA256"),
        ("other-version", "another version", b"/1 END", b"/2 END"),
        ("other-algorithm", "another algorithm's name", b"sha256", b"sha512"),
        ("two-spaces", "two spaces", b" sha256", b"  sha256"),
        ("tab", "a tab for a space", b" sha256", b"\tsha256"),
        ("wrapped", "an LF for a space", b" sha256", b"\nsha256"),
        ("indented", "a space before it", b"\nTAILSEAL/1 E", b"\n TAILSEAL/1 E"),
        ("space-for-lf", "a space for the LF before it", b"\nTAILSEAL/1 E", b" TAILSEAL/1 E"),
        ("cr-for-lf", "a CR for the LF before it", b"\nTAILSEAL/1 E", b"\rTAILSEAL/1 E"),
        ("nul-for-lf", "a NUL for the LF before it", b"\nTAILSEAL/1 E", b"\0TAILSEAL/1 E"),
        ("length-plus", "a sign before its length", b"END bytes=", b"END bytes=+"),
        ("length-space", "a space before its length", b"END bytes=", b"END bytes= "),
        ("no-space", "no space before the digest's key", b" sha256", b"sha256"),
        ("version-01", "the version 01", b"/1 END", b"/01 END"),
        ("space-before-digest", "a space before the digest", b"sha256=", b"sha256= "),
        ("no-length", "no length", b"END bytes=16", b"END"),
        ("extra-field", "a field after the digest", DIGEST, DIGEST + b" to=bob"),
        ("folded-equals", "0x1D for its last equals sign", b"256=", b"256\x1d"),
    ]:
        book.altered(f"end-{name}", f"The end line has {what}.", "END", GOOD.replace(old, new, 1))
    book.altered(
        "end-no-lf",
        "No LF stands between the body and the end line.",
        "END",
        sealed(b"text").replace(b"text\n", b"text"),
    )
    book.altered(
        "end-no-lf-empty-body",
        "An empty body lacks the LF before the end line.",
        "END",
        sealed(b"").replace(b"\n\n\n", b"\n\n"),
    )
    book.altered("end-twice", "The end line is repeated.", "OUTSIDE", GOOD + end(16, DIGEST))
    book.altered("begin-twice", "The begin line is repeated.", "FRAME", begin(16) + GOOD)


def _lengths(book: Book) -> None:
    for name, digits in [
        ("leading-zero", b"016"),
        ("plus", b"+16"),
        ("negative", b"-16"),
        ("space", b" 16"),
        ("hex", b"0x10"),
        ("decimal-point", b"16.0"),
        ("exponent", b"16e0"),
        ("underscore", b"1_6"),
        ("suffix", b"16b"),
        ("empty", b""),
        ("colon-as-digit", b"1:"),
        ("slash-as-digit", b"2/"),
        ("arabic-digits", "\u0661\u0666".encode()),
        ("full-width-digit", "1\uff16".encode()),
        ("16-digits", b"1" + b"0" * 15),
        ("wraps-64-bits", b"%d" % (2**64 + 16)),
        ("5000-digits", b"1" * 5000),
    ]:
        book.altered(
            f"length-{name}",
            f"Both lengths are spelt wrongly ({name}).",
            "LENGTH",
            sealed(length=digits),
        )
    book.altered(
        "length-two-zeros", "An empty body's length is 00.", "LENGTH", sealed(b"", length=b"00")
    )
    book.altered(
        "length-none-empty-body",
        "An empty body's length has no digit.",
        "LENGTH",
        sealed(b"", length=b""),
    )
    for name, length in [("one-short", 15), ("one-long", 17), ("zero", 0)]:
        book.altered(
            f"length-{name}",
            f"Both lengths say {length} for 16 bytes; the digest is right.",
            "FRAME",
            sealed(length=length),
        )
    book.altered(
        "length-in-characters",
        "The sender counted characters.",
        "FRAME RAW",
        sealed("caf\u00e9\n".encode(), length=5),
    )
    book.altered(
        "length-in-begin-only",
        "The begin line alone has a leading zero.",
        "LENGTH",
        begin(b"016") + BODY + end(16, DIGEST),
    )
    for name, digits in [
        ("differs", b"17"),
        ("prefix", b"1"),
        ("longer", b"160"),
        ("leading-zero", b"016"),
        ("wraps", b"%d" % (2**32 + 16)),
    ]:
        book.altered(
            f"end-length-{name}",
            f"The end line says {digits.decode()}, and the begin line 16.",
            "SAME-LENGTH",
            begin(16) + BODY + end(digits, DIGEST),
        )


def _lengths_with_no_body(book: Book) -> None:
    for length in (1, 2, 3, 27):
        data = sealed(b"", length=length)
        purpose = f"Both lengths say {length}, but there is no body, and the digest is of none."
        book.altered(f"length-{length}-no-body", purpose, "FRAME", data)
        shared = data.replace(b"\n\n\n", b"\n\n")
        book.altered(
            f"length-{length}-no-body-or-lf", f"{purpose} An LF is gone too.", "FRAME END", shared
        )


def _digests(book: Book) -> None:
    for at in (0, 8, 16, 31, 32, 40, 62, 63):
        book.altered(
            f"digest-digit-{at + 1}",
            f"Digit {at + 1} of the digest is wrong.",
            "DIGEST RELEASE",
            sealed(digest=other_digit(DIGEST, at)),
        )
    for name, what, digest in [
        ("63-digits", "lacks its last digit", DIGEST[:-1]),
        ("65-digits", "has one digit more", DIGEST + b"0"),
        ("leading-zero-added", "has a zero put first", b"0" + DIGEST),
        ("empty", "is empty", b""),
        ("zeros", "is all zeros", b"0" * 64),
        ("0x", "starts with 0x", b"0x" + DIGEST),
        ("not-hex", "has a g for a 0", DIGEST.replace(b"0", b"g", 1)),
        (
            "space-for-zero",
            "has a space for a byte's leading 0",
            DIGEST.replace(b"ac0a", b"ac a", 1),
        ),
        ("spaced", "has a space between two bytes", DIGEST[:32] + b" " + DIGEST[32:]),
        ("wrapped", "is broken across two lines", DIGEST[:40] + b"\n" + DIGEST[40:]),
        ("folded-control", "has 0x11, which `| 0x20` turns into a 1", b"\x11" + DIGEST[1:]),
        ("folded-letter", "has a Q, which `& 0x1f` confuses with a 1", b"Q" + DIGEST[1:]),
        ("high-bit", "has a digit with its high bit set", b"\xb1" + DIGEST[1:]),
        ("sha-1", "is a SHA-1", sha1(BODY).hexdigest().encode()),
        ("with-lf", "covers the envelope's LF too", digest_of(BODY + b"\n")),
        ("of-trimmed", "covers the trimmed body", digest_of(BODY.strip())),
        ("with-begin", "covers the begin line too", sha256(begin(16) + BODY).hexdigest().encode()),
    ]:
        book.altered(f"digest-{name}", f"The digest {what}.", "DIGEST", sealed(digest=digest))
    book.altered(
        "digest-empty-body",
        "An empty body has another body's digest.",
        "DIGEST",
        sealed(b"", digest=DIGEST),
    )
    body = next(b for n in range(999) if digest_of(b := b"%d\n" % n).startswith(b"0"))
    for name, start in (("plus-for-zero", b"+"), ("zero-dropped", b"")):
        data = sealed(body, digest=start + digest_of(body)[1:])
        book.altered(
            f"digest-{name}",
            "The digest is the right number, but not its 64 digits.",
            "DIGEST",
            data,
        )
    wrong = other_digit(DIGEST, 63).upper()
    book.altered(
        "wrong",
        "An upper-case digest is still compared.",
        "DIGEST DIGEST-CASE",
        sealed(digest=wrong),
        "uppercase-hash",
    )
    book.altered(
        "whole-end-line",
        "Only the digest may change its case.",
        "END DIGEST-CASE",
        begin(16) + BODY + end(16, DIGEST).upper(),
        "uppercase-hash",
    )


def _outside(book: Book) -> None:
    for name, text in [
        ("text", b"Thanks!\n"),
        ("nul", b"\0"),
        ("form-feed", b"\f"),
        ("vertical-tab", b"\v"),
        ("control-z", b"\x1a"),
        ("unit-separator", b"\x1f"),
        ("ff", b"\xff"),
        ("control-d", b"\x04"),
        ("backspace", b"\b"),
        ("escape", b"\x1b"),
        ("delete", b"\x7f"),
        ("latin-1-next-line", b"\x85"),
        ("latin-1-space", b"\xa0"),
        ("no-break-space", "\u00a0".encode()),
        ("next-line", "\x85".encode()),
        ("line-separator", "\u2028".encode()),
    ]:
        book.altered(
            f"before-{name}",
            f"Something ({name}) stands before the envelope.",
            "GRAMMAR OUTSIDE PAD",
            text + GOOD,
        )
        book.altered(
            f"after-{name}",
            f"Something ({name}) stands after the envelope.",
            "OUTSIDE PAD RELEASE EARLY",
            GOOD + text,
        )
    for name, purpose, rules, data in [
        (
            "after-padding-text",
            "Text follows the trailing padding.",
            "OUTSIDE EARLY",
            GOOD + b"\n \n\tx\n",
        ),
        (
            "after-digest-text",
            "A letter follows the digest with no LF.",
            "OUTSIDE",
            GOOD[:-1] + b"x",
        ),
        ("fenced", "The envelope is in a Markdown fence.", "OUTSIDE", b"```\n" + GOOD + b"```\n"),
        ("two-envelopes", "A second intact envelope follows.", "OUTSIDE RELEASE", GOOD + GOOD),
        (
            "second-envelope-cut",
            "The start of a second envelope follows.",
            "OUTSIDE",
            GOOD + b"TAILSEAL/1 BE",
        ),
        (
            "text-before-cut",
            "Text stands before a cut envelope.",
            "OUTSIDE",
            b"Note:\n" + GOOD[:33],
        ),
        ("bom-twice", "Two BOMs.", "BOM", BOM + BOM + GOOD),
        ("bom-after-padding", "A BOM follows padding.", "BOM", b"\n" + BOM + GOOD),
        ("bom-at-end", "A BOM follows the envelope.", "BOM", GOOD + BOM),
        ("bom-1-of-3", "One byte of a BOM comes first.", "BOM", BOM[:1] + GOOD),
        ("bom-2-of-3", "Two bytes of a BOM come first.", "BOM", BOM[:2] + GOOD),
        ("bom-wrong-last-byte", "A near-BOM comes first.", "BOM", b"\xef\xbb\xbe" + GOOD),
        ("bom-of-utf-16", "UTF-16's mark stands before UTF-8 text.", "BOM", b"\xff\xfe" + GOOD),
    ]:
        book.altered(name, purpose, rules, data)


def _line_ends(book: Book) -> None:
    text = b"one\ntwo\n"
    windows = text.replace(b"\n", b"\r\n")
    for name, purpose, data in [
        (
            "hashed-lf-wrote-crlf",
            "The sender hashed LF text and wrote it in text mode.",
            sealed(text).replace(b"\n", b"\r\n"),
        ),
        (
            "body-only",
            "The body's LFs became CRLF, and the frame's did not.",
            _swapped(text, windows),
        ),
        (
            "length-of-crlf",
            "The length counts CRLF, and the digest covers LF.",
            sealed(windows, digest=digest_of(text)),
        ),
        ("became-lf", "A body sealed with CRLF was converted to LF.", _swapped(windows, text)),
        (
            "frame-only",
            "The frame has CRLF around a body with no line end.",
            sealed(b"text").replace(b"\n", b"\r\n"),
        ),
        ("begin-line", "The begin line alone ends in CRLF.", GOOD.replace(b"16\n\n", b"16\r\n\n")),
        ("blank-line", "The blank line alone ends in CRLF.", GOOD.replace(b"16\n\n", b"16\n\r\n")),
        (
            "before-end-line",
            "The LF before the end line alone became CRLF.",
            _swapped(BODY, BODY + b"\r"),
        ),
        ("became-cr", "Every LF became CR, as a terminal paste does.", GOOD.replace(b"\n", b"\r")),
        ("cr-in-body", "An LF of the body became CR.", _swapped(text, b"one\rtwo\n")),
        ("and-cut", "CRLF line ends, then a cut.", sealed(text).replace(b"\n", b"\r\n")[:33]),
    ]:
        book.altered(name, purpose, "RAW", data, "crlf")
