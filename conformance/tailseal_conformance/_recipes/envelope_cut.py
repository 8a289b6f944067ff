"""Inputs that end early, beside their near twins that no added bytes could mend."""

from tailseal_conformance._recipes.book import (
    BODY,
    DIGEST,
    GOOD,
    Book,
    begin,
    other_digit,
    prose,
    sealed,
)
from tailseal_conformance._table import BOM

_WORDS = b"TAILSEAL/1 BEGIN bytes="
_BODY_STOP = len(begin(16) + BODY)
_DIGEST_AT = GOOD.index(DIGEST)


def write(book: Book) -> None:
    _the_first_fault(book)
    _before_the_body(book)
    _in_the_body(book)
    _in_the_end_line(book)


def _the_first_fault(book: Book) -> None:
    kept = prose(4000).ljust(4026) + b"\nThe draft is ready to review."
    body = kept + b"\n" + prose(528).ljust(550) + b"\nDo NOT publish it before Friday.\n"
    whole, cut = sealed(body), len(begin(len(body)) + kept)
    assert (len(whole), cut) == (4769, 4085), (len(whole), cut)
    book.intact("4769-bytes", "The 4,769-byte message, whole.", "FRAME", body)
    book.truncated(
        "4769-to-4085",
        "4,769 bytes arrived as 4,085, which end with a sentence.",
        "FRAME RELEASE EXIT",
        whole[:cut],
    )
    book.truncated(
        "large-middle-cut",
        "Both lines arrived, but the input ends inside the declared length.",
        "FRAME ORDER",
        whole[:1000] + whole[3000:],
    )


def _before_the_body(book: Book) -> None:
    for name, purpose, rules, data in [
        ("empty", "Nothing arrived.", "ORDER", b""),
        ("bom-1", "The first byte of a BOM.", "BOM", BOM[:1]),
        ("bom-2", "The first two bytes of a BOM.", "BOM", BOM[:2]),
        ("bom-only", "A BOM and nothing else.", "BOM", BOM),
        ("padding-only", "Padding and nothing else.", "PAD", b" \t\r\n"),
        ("one-lf", "One LF, as `echo` prints.", "PAD", b"\n"),
        (
            "bom-padding-letters",
            "A BOM, padding and the first letters.",
            "BOM PAD",
            BOM + b"\n TAIL",
        ),
        ("first-letter", "The first letter of the begin line.", "BEGIN", b"T"),
        ("before-slash", "One byte short of a trace.", "BEGIN", b"TAILSEAL"),
        ("before-version", "A bare trace can still become intact.", "ORDER", b"TAILSEAL/"),
        ("after-version", "The version could still be 1.", "ORDER", b"TAILSEAL/1"),
        ("in-begin-word", "Cut inside BEGIN.", "BEGIN", _WORDS[:14]),
        ("before-length", "Cut before the length.", "LENGTH", _WORDS),
        ("in-length", "Cut after a digit of the length.", "LENGTH", _WORDS + b"1"),
        ("length-zero", "Cut after a length of 0.", "LENGTH", _WORDS + b"0"),
        ("length-15-digits", "Cut after the longest length.", "LENGTH", _WORDS + b"9" * 15),
        (
            "length-15-digits-lf",
            "Cut after the longest begin line and one LF.",
            "LENGTH",
            _WORDS + b"9" * 15 + b"\n",
        ),
        ("between-lfs", "Cut between the two LFs.", "BEGIN", _WORDS + b"16\n"),
    ]:
        book.truncated(name, purpose, rules, data)
    for name, what, rules, data in [
        ("word", "a wrong letter", "BEGIN", b"TAILSEAL/1 BEX"),
        ("leading-zero", "a leading zero", "LENGTH", _WORDS + b"016"),
        ("two-zeros", "two zeros", "LENGTH", _WORDS + b"00"),
        ("16-digits", "a sixteenth digit", "LENGTH", _WORDS + b"1" + b"0" * 15),
        ("no-length", "an LF where the length belongs", "LENGTH", _WORDS + b"\n"),
        ("space", "a space after the length", "BEGIN", _WORDS + b"16 "),
        ("cr", "a CR after the length", "BEGIN RAW", _WORDS + b"16\r"),
        ("no-blank-line", "text where the second LF belongs", "BEGIN", _WORDS + b"16\nD"),
        ("then-lf", "an LF inside its words", "BEGIN PAD", b"TAILSEAL/1 BEG\n"),
    ]:
        book.altered(
            f"cut-begin-{name}", f"The begin line is cut, but already has {what}.", rules, data
        )


def _in_the_body(book: Book) -> None:
    book.truncated("before-body", "The begin line and no body.", "FRAME", begin(16))
    book.truncated("empty-body-no-end", "An empty body and no end line.", "FRAME", begin(0))
    book.truncated("in-body", "Cut in the body.", "FRAME RELEASE", begin(16) + b"Do not")
    book.truncated(
        "last-body-byte", "The body lacks its last byte.", "FRAME", GOOD[: _BODY_STOP - 1]
    )
    book.truncated("after-body", "The whole body, unproved.", "END RELEASE", GOOD[:_BODY_STOP])
    book.truncated(
        "with-bom", "Cut in the body, after a BOM and padding.", "BOM PAD", BOM + b"\n" + GOOD[:33]
    )
    book.truncated(
        "in-character", "Cut inside a character.", "RAW", sealed("\u65e5\u672c".encode())[:30]
    )
    book.truncated(
        "with-notice",
        "A tool cut the body and added a notice.",
        "FRAME",
        sealed(prose(300))[:99] + b"\n[truncated]\n",
    )
    quoting = sealed(GOOD + prose(200))
    book.truncated(
        "after-quoted-envelope",
        "Cut just after an envelope that the body quotes.",
        "FRAME",
        quoting[: quoting.index(b"Step")],
    )
    for name, length in [("999-tb", 10**15 - 1), ("2-gib", 2**31), ("4-gib", 2**32)]:
        book.truncated(
            f"declares-{name}",
            f"{length:,} bytes are declared, and a few arrive.",
            "ALLOCATE LENGTH",
            begin(length) + BODY,
        )
    for bits in (16, 31, 32, 48):
        book.truncated(
            f"length-wraps-{bits}-bits",
            f"The length is 2^{bits} + 16, which a narrow integer reads as 16.",
            "LENGTH ALLOCATE",
            sealed(length=2**bits + 16),
        )
    book.truncated(
        "length-too-large", "Both lengths exceed all that follows.", "FRAME", sealed(length=500)
    )


def _in_the_end_line(book: Book) -> None:
    for name, stop in [
        ("before-end-line", _BODY_STOP + 1),
        ("in-end-word", _BODY_STOP + 14),
        ("in-end-length", _BODY_STOP + 23),
        ("after-end-length", _BODY_STOP + 24),
        ("before-digest", _DIGEST_AT),
        ("digest-1", _DIGEST_AT + 1),
        ("digest-32", _DIGEST_AT + 32),
        ("digest-63", _DIGEST_AT + 63),
    ]:
        book.truncated(
            name,
            f"Cut after byte {stop}; the end line is right so far.",
            "END DIGEST RELEASE",
            GOOD[:stop],
        )
    book.truncated(
        "partial-digest-mixed-case",
        "A partial digest is right in mixed case.",
        "DIGEST-CASE",
        GOOD[:_DIGEST_AT] + b"1b6F",
    )
    book.truncated(
        "cut",
        "An upper-case digest lacks its last digit.",
        "DIGEST-CASE",
        GOOD[:_DIGEST_AT] + DIGEST.upper()[:63],
        "uppercase-hash",
    )
    for name, what, rules, data in [
        ("no-lf", "lacks the LF before it", "END", GOOD[:_BODY_STOP] + b"T"),
        ("wrong-word", "has a wrong letter", "END", GOOD[: _BODY_STOP + 13] + b"X"),
        ("lower-case", "is in lower case", "END", GOOD[: _BODY_STOP + 1] + b"tail"),
        (
            "wrong-length",
            "has a wrong digit in its length",
            "SAME-LENGTH",
            GOOD[: _BODY_STOP + 22] + b"2",
        ),
        ("wrong-digest-1", "has a wrong first digit", "DIGEST", GOOD[:_DIGEST_AT] + b"0"),
        ("wrong-digest-4", "has a wrong fourth digit", "DIGEST", GOOD[:_DIGEST_AT] + b"1b6e"),
        (
            "wrong-digest-63",
            "has a wrong 63rd digit",
            "DIGEST",
            GOOD[:_DIGEST_AT] + other_digit(DIGEST, 62)[:63],
        ),
        (
            "changed-body",
            "has the digest of another body",
            "DIGEST",
            GOOD.replace(b"not", b"now")[:-30],
        ),
        ("then-lf", "has an LF after part of its digest", "DIGEST PAD", GOOD[:-30] + b"\n"),
        ("only-padding", "is replaced by a second LF", "END PAD", GOOD[:_BODY_STOP] + b"\n\n"),
    ]:
        book.altered(f"cut-end-{name}", f"The end line is cut, but already {what}.", rules, data)
