"""Wrong digests that a weak comparison takes for the right one.

One wrong digit in an ordinary digest fails almost any comparison, so it proves little. Each vector
here is built for one way of getting a comparison wrong: it ends early, lets two differences cancel,
leaves some bits out, or gives the digits a meaning. A reader may compare the 64 digits or the 32
bytes that they spell, so both are tried.
"""

from hashlib import sha256
from itertools import combinations, product

from tailseal_conformance._recipes.book import (
    BODY,
    DIGEST,
    GOOD,
    Book,
    begin,
    body_with,
    digest_of,
    end,
    prose,
    sealed,
)

_BYTES = sha256(BODY).digest()
_HEX = b"0123456789abcdef"
# The digest of this is "0e" and 62 decimal digits, which PHP's == reads as the number 0.
_READS_AS_ZERO = b"34250003024812"


def write(book: Book) -> None:
    _ends_early(book)
    _differences_cancel(book)
    _bits_left_out(book)
    _digits_with_a_meaning(book)
    _frame_out_of_order(book)
    _part_of_the_length(book)
    _cut_digests(book)


def _wrong(book: Book, name: str, purpose: str, stated: bytes, body: bytes = BODY) -> None:
    """`stated` is the wrong digest as 32 bytes."""
    assert stated != sha256(body).digest(), name
    book.altered(f"digest-{name}", purpose, "DIGEST", sealed(body, digest=stated.hex().encode()))


def _flipped(digest: bytes, *flips: tuple[int, int]) -> bytes:
    changed = bytearray(digest)
    for at, bits in flips:
        changed[at] ^= bits
    return bytes(changed)


def _body_and_digest(byte: int, at: int) -> tuple[bytes, bytes]:
    body = body_with(byte, at=at)
    return body, sha256(body).digest()


def _ends_early(book: Book) -> None:
    for name, byte, at, why in [
        ("first-zero-byte", 0x00, 0, "where a C string ends"),
        ("middle-zero-byte", 0x00, 15, "where a C string ends"),
        ("late-zero-byte", 0x00, 30, "where a C string ends"),
        ("ff-byte", 0xFF, 0, "which a signed char takes for the end of input"),
        ("lf-byte", 0x0A, 0, "where a line ends"),
    ]:
        body, digest = _body_and_digest(byte, at)
        purpose = f"The digest is wrong only after its byte 0x{byte:02x}, {why}."
        _wrong(book, f"after-{name}", purpose, _flipped(digest, (at + 1, 1)), body)
    purpose = "The stated digest has a zero byte, which makes it a prefix as a C string."
    _wrong(book, "ends-in-zero-byte", purpose, _BYTES[:31] + b"\0")
    body, digest = _body_and_digest(0x20, 31)
    purpose = "The digest's last byte is 0x09 for 0x20, and trimming would remove either."
    _wrong(book, "other-space-last", purpose, digest[:31] + b"\t", body)
    for name, at in (("middle", 15), ("last", 31)):
        purpose = f"The {name} byte of the digest is zero."
        book.intact(f"digest-zero-byte-{name}", purpose, "DIGEST", body_with(0, at=at))


def _differences_cancel(book: Book) -> None:
    # An exchange keeps the sum and the XOR of the pieces, and of any smaller pieces too.
    for size in (1, 2, 4, 8, 16):
        swapped = _BYTES[size : 2 * size] + _BYTES[:size] + _BYTES[2 * size :]
        purpose = (
            f"Two pieces of {2 * size} digits changed places, so ^= or += finds no difference."
        )
        _wrong(book, f"swapped-{2 * size}-digits", purpose, swapped)
    neighbours = DIGEST[1:2] + DIGEST[:1] + DIGEST[2:]
    purpose = "Two digits changed places, so ^= or += over the text finds no difference."
    book.altered("digest-swapped-1-digit", purpose, "DIGEST", sealed(digest=neighbours))
    purpose = "The end line is cut, but two digits of its digest have already changed places."
    book.altered("cut-end-swapped-digits", purpose, "DIGEST", sealed(digest=neighbours)[:-30])
    _wrong(book, "reversed", "The digest's bytes are in reverse order.", _BYTES[::-1])
    for name, first, second in (("first", 0, 8), ("last", 7, 15)):
        purpose = (
            f"The top bit of the {name} byte of two words is wrong, so their sum overflows to 0."
        )
        _wrong(book, f"top-bits-{name}", purpose, _flipped(_BYTES, (first, 0x80), (second, 0x80)))
    purpose = "Three digits are wrong, and their differences add up to 256, which is 0 in a byte."
    book.altered("digest-differences-sum-256", purpose, "DIGEST", sealed(digest=_summing_to_256()))


def _summing_to_256() -> bytes:
    for places in combinations(range(64), 3):
        for digits in product(_HEX, repeat=3):
            changes = dict(zip(places, digits, strict=True))
            if sum(DIGEST[at] ^ digit for at, digit in changes.items()) == 256:
                return bytes(changes.get(at, digit) for at, digit in enumerate(DIGEST))
    raise AssertionError("no three digits do it")


def _bits_left_out(book: Book) -> None:
    """Each digit in turn, and over all of them each bit of a byte, both set and cleared."""
    for digit in range(64):
        bit = (digit // 2 + 1) % 4 + (0 if digit % 2 else 4)
        purpose = f"One bit of digit {digit + 1} of the digest is wrong."
        _wrong(
            book, f"bit-in-digit-{digit + 1:02}", purpose, _flipped(_BYTES, (digit // 2, 1 << bit))
        )
    purpose = "Every bit of the digest is wrong, and a count of 256 is 0 in a byte."
    _wrong(book, "complemented", purpose, bytes(byte ^ 0xFF for byte in _BYTES))
    letter = next(at for at in range(32) if _BYTES[at : at + 1].isalpha())
    purpose = "A byte of the digest is the same ASCII letter in the other case."
    _wrong(book, "byte-in-other-case", purpose, _flipped(_BYTES, (letter, 0x20)))
    body, digest = _body_and_digest(0xFE, 0)
    purpose = "A byte of the digest is 0xff for 0xfe, and decoding replaces either with U+FFFD."
    _wrong(book, "other-invalid-byte", purpose, _flipped(digest, (0, 1)), body)


def _digits_with_a_meaning(book: Book) -> None:
    for name, sign in (("dot", b"."), ("question-mark", b"?"), ("star", b"*"), ("percent", b"%")):
        purpose = f"The digest ends in {sign.decode()}, which matches a digit in a pattern."
        book.altered(f"digest-{name}", purpose, "DIGEST", sealed(digest=DIGEST[:-1] + sign))
    assert sha256(_READS_AS_ZERO).hexdigest().removeprefix("0e").isdigit()
    purpose = "The right digest and the stated one both read as the number 0, as 0e1 does."
    _wrong(book, "same-as-a-float", purpose, b"\x0e" + b"\x11" * 31, _READS_AS_ZERO)


def _frame_out_of_order(book: Book) -> None:
    """A reader may match a whole line with the loop that it uses for the digest."""
    for name, rules, data in [
        ("begin-letters", "BEGIN", GOOD.replace(b"BEGIN", b"BEGNI")),
        ("end-letters", "END", GOOD.replace(b"END", b"EDN")),
        ("end-length-digits", "SAME-LENGTH", begin(16) + BODY + end(61, DIGEST)),
    ]:
        book.altered(f"{name}-swapped", f"Two bytes changed places ({name}).", rules, data)


def _part_of_the_length(book: Book) -> None:
    for size, stated in [(100, 200), (100, 110), (100, 101), (1000, 1001), (100_000, 100_001)]:
        body = prose(size)
        book.altered(
            f"end-length-{stated}-for-{size}",
            f"The end line says {stated}, and the begin line {size}: one digit differs.",
            "SAME-LENGTH",
            begin(size) + body + end(stated, digest_of(body)),
        )


def _cut_digests(book: Book) -> None:
    """An unfinished digest is often compared by other code than a whole one."""
    before_digest = GOOD[: GOOD.index(DIGEST)]
    for name, what, digits in [
        ("folded-control", "has 0x11, which `| 0x20` turns into a 1", b"\x11" + DIGEST[1:8]),
        ("nul-in-digest", "has a NUL, where a C string ends", DIGEST[:8] + b"\0"),
        ("not-hex", "has a g for a 0", DIGEST[:20].replace(b"0", b"g", 1)),
    ]:
        purpose = f"The digest is cut, but already {what}."
        book.altered(f"cut-end-{name}", purpose, "DIGEST", before_digest + digits)
    for name, rules, data in [
        ("begin", "BEGIN", b"TAILSEAL/1 BEG\0"),
        ("end", "END", before_digest[:-9] + b"\0"),
    ]:
        purpose = f"The {name} line is cut, but already has a NUL, where a C string ends."
        book.altered(f"cut-{name}-nul", purpose, rules, data)
