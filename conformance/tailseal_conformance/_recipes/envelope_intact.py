"""Inputs that a reader has to accept. Rejecting one is a false alarm."""

from tailseal_conformance._recipes.book import (
    BODY,
    DIGEST,
    GOOD,
    Book,
    digest_of,
    end,
    prose,
    sealed,
)
from tailseal_conformance._table import BOM, WIDE_TRACE

AWKWARD = (
    "Two trailing spaces  \n\ttab\t\n---\n"
    f"TAILSEAL/1 END bytes=16 sha256={DIGEST.decode()}\n"
    "caf\u00e9, cafe\u0301, \u65e5\u672c\u8a9e, \U0001f600\nthen a trailing blank line\n\n"
).encode()


def write(book: Book) -> None:
    _text_bodies(book)
    _bodies_like_the_frame(book)
    _sizes(book)
    _outside(book)
    _line_ends_and_case(book)


def _text_bodies(book: Book) -> None:
    book.intact(
        "spec-example", "The example of the spec.", "GRAMMAR BEGIN END DIGEST SAME-LENGTH EXIT"
    )
    book.intact(
        "awkward-body",
        "Trailing spaces, a trailing blank line, a false end line, a separator and non-ASCII.",
        "FRAME RAW",
        AWKWARD,
    )
    for name, what, body in [
        ("no-final-lf", "has no final LF", b"Do not publish."),
        ("one-lf", "is one LF", b"\n"),
        ("only-padding", "is only white space", b" \t\r\n \n"),
        ("leading-blank-lines", "starts with blank lines", b"\n\n\ntext\n"),
        ("leading-spaces", "starts with spaces", b"  \ttext\n"),
        ("trailing-spaces", "ends in spaces", b"text  \t"),
        ("trailing-blank-lines", "ends in blank lines", b"text\n\n\n"),
        ("multibyte", "has more bytes than characters", "\u017dlu\u0165 \u65e5\u672c\n".encode()),
        ("astral", "has characters outside the basic plane", "\U0001f600\U0001f680\n".encode()),
        ("decomposed", "is in NFD", "cafe\u0301\n".encode()),
        ("composed", "is in NFC but not NFKC", "caf\u00e9 \ufb01\n".encode()),
        ("unicode-line-breaks", "holds NEL, LS, VT and FF", "a\x85b\u2028c\vd\fe\n".encode()),
        ("replacement-character", "holds U+FFFD", "a\ufffdb\n".encode()),
        ("bom-in-body", "starts with a BOM", BOM + b"text\n"),
        ("latin-1", "is not UTF-8", b"caf\xe9\n"),
        ("cut-character", "ends inside a character", b"text \xe6\x97"),
        ("surrogate", "holds an encoded surrogate", b"\xed\xa0\x80\n"),
        ("utf-16-body", "is UTF-16 text", b"\xff\xfe" + "text\n".encode("utf-16-le")),
        ("nul", "holds NULs, also last", b"\0before\0after\0"),
        ("ff", "holds 0xFF, which a signed char takes for the end of input", b"a\xffb\xff"),
        ("control-z", "holds Ctrl-D and Ctrl-Z", b"a\x04b\x1ac\n"),
        ("every-byte", "holds every byte value", bytes(range(256))),
        ("escapes", "looks like escapes and formats", b"%s %n 100% \\n \\0 $1 $& &amp; =3D {0}\n"),
    ]:
        book.intact(name, f"The body {what}.", "RAW END", body)


def _bodies_like_the_frame(book: Book) -> None:
    # The digest is right for the text before it, and the length is the real body's.
    decoy = b"first" + end(200, digest_of(b"first"))
    for name, what, body in [
        ("nested", "a whole envelope", GOOD),
        (
            "nested-twice",
            "an envelope in an envelope, with text around",
            b"see\n" + sealed(GOOD) + b"ok",
        ),
        ("nested-cut", "a cut envelope", GOOD[:-20]),
        ("nested-other-version", "another version's begin line", b"TAILSEAL/2 BEGIN bytes=1\n\n"),
        ("begin-line-in-body", "a begin line", b"TAILSEAL/1 BEGIN bytes=3\n\nabc"),
        ("end-line-in-body", "an end line with this envelope's own length", decoy.ljust(200, b".")),
        ("ends-like-end-line", "the start of an end line, last", b"text\nTAILSEAL/1 END bytes="),
        ("utf-16-trace-in-body", "a UTF-16 trace", WIDE_TRACE),
    ]:
        book.intact(name, f"The body holds {what}.", "FRAME ORDER", body)


def _sizes(book: Book) -> None:
    book.intact("empty", "An empty body still has its LF before the end line.", "LENGTH END", b"")
    for size in (1, 9, 10, 99, 100, 255, 256, 1000):
        book.intact(f"length-{size}", f"A length of {size}.", "LENGTH", prose(size))
    for size in (55, 56, 63, 64, 65, 119, 120, 127, 128):
        book.intact(
            f"hash-block-{size}",
            f"{size} bytes, at an edge of SHA-256's padding.",
            "DIGEST",
            prose(size),
        )
    zeros = next(b for n in range(9999) if digest_of(b := b"%d\n" % n).startswith(b"00"))
    book.intact(
        "digest-leading-zeros",
        "The digest starts with zeros, which a number would drop.",
        "DIGEST",
        zeros,
    )


def _outside(book: Book) -> None:
    book.intact("final-lf-removed", "`$(...)` removed the LF after the end line.", "PAD", after=b"")
    book.intact("empty-final-lf-removed", "The shortest intact input.", "PAD", b"", after=b"")
    book.intact("final-lf-added", "An editor added an LF.", "PAD", after=b"\n\n")
    for name, pad in [
        ("space", b" "),
        ("tab", b"\t"),
        ("cr", b"\r"),
        ("lf", b"\n"),
        ("mixed", b" \r\n\t\n "),
    ]:
        book.intact(
            f"pad-before-{name}", f"Padding ({name}) before the begin line.", "PAD", before=pad
        )
        if name != "lf":
            book.intact(
                f"pad-after-{name}",
                f"Padding ({name}) straight after the digest.",
                "PAD",
                after=pad,
            )
    book.intact("bom", "Notepad added a BOM.", "BOM", before=BOM)
    book.intact(
        "bom-and-pad",
        "A BOM, then padding at both ends.",
        "BOM PAD",
        before=BOM + b"\r\n ",
        after=b"\n \t\r\n",
    )
    book.intact(
        "bom-twice",
        "A BOM outside, and one that belongs to the body.",
        "BOM RAW",
        BOM + BODY,
        before=BOM,
    )


def _line_ends_and_case(book: Book) -> None:
    for name, what, body in [
        ("sealed-in-body", "CRLF line ends", b"one\r\ntwo\r\n"),
        ("mixed-in-body", "LF, CRLF and CR mixed", b"one\ntwo\r\nthree\rfour\n\r"),
        ("cr-last-in-body", "a CR just before the envelope's LF", b"one\r"),
        ("cr-first-in-body", "a CRLF just after the begin line", b"\r\none"),
    ]:
        book.intact(name, f"The body was sealed with {what}.", "RAW", body, family="crlf")
    book.intact(
        "after-end-line", "CRLF after the end line is padding.", "PAD", after=b"\r\n", family="crlf"
    )
    for name, what, digest in [
        ("all", "is in upper case, as Get-FileHash prints it", DIGEST.upper()),
        ("mixed", "has both cases", DIGEST[:32].upper() + DIGEST[32:]),
        ("one-letter", "has one upper-case letter, its last", DIGEST[:61] + DIGEST[61:].upper()),
    ]:
        book.intact(
            name, f"The digest {what}.", "DIGEST-CASE", digest=digest, family="uppercase-hash"
        )
    first_is_letter = digest_of(b"").upper()
    book.intact(
        "first-digit",
        "The digest's first digit is an upper-case letter.",
        "DIGEST-CASE",
        b"",
        digest=first_is_letter,
        family="uppercase-hash",
    )
