"""Sets of parts to join."""

from tailseal_conformance._recipes.book import (
    BODY,
    GOOD,
    Book,
    digest_of,
    other_digit,
    sealed,
)
from tailseal_conformance._recipes.sets import add_join, part_header, part_set
from tailseal_conformance._table import BOM

_WHOLE = b"one\ntwo\nthree\n"


_PIECES = (b"one\n", b"two\n", b"three\n")
_ONE, _TWO, _THREE = part_set(*_PIECES)
_TWO_CHANGED = _TWO.replace(b"two", b"ten")


def _part(
    number: int, count: int, piece: bytes, whole: bytes = _WHOLE, old: bytes = b"", new: bytes = b""
) -> bytes:
    return sealed(part_header(number, count, whole).replace(old, new) + piece)


def write(book: Book) -> None:
    _proved(book)
    _refused(book)
    _near_digests(book)
    _near_sizes(book)
    _near_copies(book)
    _near_headers(book)
    _two_faults(book)


def _proved(book: Book) -> None:
    digest, many = digest_of(_WHOLE), [b"%d " % n for n in range(12)]
    for name, purpose, rules, parts, whole in [
        (
            "spec-example",
            "The example of the spec, with its first part.",
            "HEADER",
            part_set(b"Do not ", b"publish.\n"),
            BODY,
        ),
        ("in-order", "Three parts in order.", "HEADER", [_ONE, _TWO, _THREE], _WHOLE),
        ("shuffled", "Three parts out of order.", "ANY-ORDER", [_THREE, _ONE, _TWO], _WHOLE),
        (
            "repeats",
            "Parts that came twice.",
            "ANY-ORDER",
            [_TWO, _ONE, _TWO, _THREE, _ONE],
            _WHOLE,
        ),
        (
            "twelve",
            "Part 10 comes after part 9, not after part 1.",
            "ANY-ORDER",
            part_set(*many)[::-1],
            b"".join(many),
        ),
        ("single", "A set of one.", "HEADER", part_set(_WHOLE), _WHOLE),
        ("empty", "An empty whole.", "HEADER", part_set(b""), b""),
        (
            "padded",
            "A repeat differs only outside its envelope.",
            "ANY-ORDER",
            [_ONE, BOM + _ONE + b"\r\n", _TWO[:-1], _THREE],
            _WHOLE,
        ),
        (
            "upper-case-digest",
            "One header has the digest in upper case.",
            "HEADER",
            [_ONE, _TWO, _part(3, 3, b"three\n", old=digest, new=digest.upper())],
            _WHOLE,
        ),
        (
            "awkward-slices",
            "Slices of blank lines and binary.",
            "HEADER",
            part_set(b"\n\n", b"\xff\0\r\n", b" "),
            b"\n\n\xff\0\r\n ",
        ),
        (
            "whole-is-a-part",
            "The whole is itself a part.",
            "HEADER",
            part_set(_ONE[:90], _ONE[90:]),
            _ONE,
        ),
        (
            "resent",
            "A cut part, and its second copy.",
            "RESENT",
            [_ONE, _TWO[:60], _THREE, _TWO],
            _WHOLE,
        ),
        (
            "resent-after-change",
            "A changed part, and its second copy.",
            "RESENT HEADER",
            [_ONE, _TWO_CHANGED, _THREE, _TWO],
            _WHOLE,
        ),
        (
            "all-upper-case",
            "Every header has the digest in upper case.",
            "HEADER",
            part_set(*_PIECES, old=digest, new=digest.upper()),
            _WHOLE,
        ),
        (
            "only-copies-padded",
            "Each part has a BOM, padding or a digest in upper case.",
            "HEADER",
            [BOM + b" " + _ONE, b"\r\n" + _TWO + b"\t", _THREE[:-65] + _THREE[-65:].upper()],
            _WHOLE,
        ),
        ("zeros", "Each slice is just the digit 0.", "HEADER", part_set(b"0", b"0"), b"00"),
        (
            "split-character",
            "A joiner does not ask that a slice is text.",
            "HEADER",
            part_set(b"\xe2", b"\x82\xac", BOM),
            b"\xe2\x82\xac" + BOM,
        ),
        (
            "after-number-past-count",
            "What is no part fixes no set.",
            "RESENT",
            [_part(5, 4, b"x", b"y"), _ONE, _TWO, _THREE],
            _WHOLE,
        ),
        (
            "empty-slices",
            "A slice can be empty, and its part still counts.",
            "HEADER",
            part_set(b"", b"a", b"", b"b", b""),
            b"ab",
        ),
        (
            "equal-slices",
            "Two parts have the same slice.",
            "ANY-ORDER",
            part_set(b"a", b"a"),
            b"aa",
        ),
        (
            "repeat-in-upper-case",
            "A repeat has the same slice, and spells the digest otherwise.",
            "ANY-ORDER HEADER",
            [_ONE, _TWO, _part(2, 3, b"two\n", old=digest, new=digest.upper()), _THREE],
            _WHOLE,
        ),
        (
            "beside-all-kinds",
            "A complete set beside an empty file, another version and envelopes that are no parts.",
            "RESENT",
            [
                b"",
                _ONE,
                GOOD.replace(b"/1", b"/9"),
                _TWO,
                GOOD,
                _part(4, 3, b"x"),
                _THREE,
                _TWO[:9],
            ],
            _WHOLE,
        ),
        (
            "beside-damaged-other-set",
            "A damaged part's header proves nothing, so it makes no second set.",
            "RESENT ONE-SET",
            [part_set(b"uno", b"dos")[0].replace(b"uno", b"una"), _ONE, _TWO, _THREE],
            _WHOLE,
        ),
        (
            "stray-file",
            "A complete set beside plain text.",
            "RESENT",
            [BODY, _ONE, _TWO, _THREE],
            _WHOLE,
        ),
    ]:
        add_join(book, "intact", name, purpose, f"{rules} PROOF", parts, whole)


def _refused(book: Book) -> None:
    for name, purpose, rules, parts in [
        ("first-missing", "Part 1 is absent.", "", [_TWO, _THREE]),
        ("middle-missing", "Part 2 is absent.", "", [_ONE, _THREE]),
        ("last-missing", "The last part is absent.", "", [_ONE, _TWO]),
        ("repeat-for-missing", "A repeat makes up the count.", "ANY-ORDER", [_ONE, _TWO, _TWO]),
        (
            "empty-part-missing",
            "The absent part is empty, so the digest alone would pass.",
            "",
            part_set(b"a", b"")[:1],
        ),
        ("first-alone", "One intact part of three is not the whole.", "ALONE", [_ONE]),
        ("last-alone", "Nor is the last, although its number is the count.", "ALONE", [_THREE]),
        ("empty-file", "An empty file stands for part 2.", "VERDICT", [_ONE, b"", _THREE]),
        ("part-cut", "Part 2 is cut.", "HEADER", [_ONE, _TWO[:-20], _THREE]),
        ("only-a-cut", "The only input is cut.", "HEADER", [_ONE[:40]]),
        (
            "huge-count",
            "The count is 10^15 - 1.",
            "ALLOCATE",
            [_part(1, 10**15 - 1, b"one\n", old=b"bytes=14", new=b"bytes=" + b"9" * 15)],
        ),
    ]:
        add_join(book, "truncated", name, purpose, f"{rules} PROOF VERDICT", parts)
    other = part_set(b"ONE\n", b"TWO\n", b"THREE\n")
    for name, purpose, rules, parts in [
        (
            "part-changed",
            "Part 2 was changed on the way.",
            "HEADER",
            [_ONE, _TWO_CHANGED, _THREE],
        ),
        (
            "resealed-slice",
            "Part 2 is intact, but holds another slice.",
            "PROOF",
            [_ONE, _part(2, 3, b"ten\n"), _THREE],
        ),
        (
            "numbers-swapped",
            "Two slices have each other's numbers.",
            "PROOF",
            [_part(1, 3, b"two\n"), _part(2, 3, b"one\n"), _THREE],
        ),
        (
            "wrong-length",
            "The digest is right, and the length is not.",
            "PROOF",
            part_set(*_PIECES, old=b"bytes=14", new=b"bytes=15"),
        ),
        ("foreign-part", "Part 2 is from another message.", "ONE-SET", [_ONE, other[1], _THREE]),
        (
            "foreign-extra",
            "A complete set, and one part of another.",
            "ONE-SET",
            [_ONE, _TWO, _THREE, other[0]],
        ),
        (
            "other-split",
            "A part of the same whole, split otherwise.",
            "ONE-SET",
            [_ONE, _TWO, _THREE, _part(1, 2, b"one\n")],
        ),
        (
            "conflict-last",
            "A second part 2 differs.",
            "ONE-SET",
            [_ONE, _TWO, _THREE, _part(2, 3, b"ten\n")],
        ),
        (
            "conflict-first",
            "A first part 2 differs.",
            "ONE-SET",
            [_part(2, 3, b"ten\n"), _ONE, _TWO, _THREE],
        ),
        (
            "conflict-empty-first",
            "A first part 2 is empty, which is not the same as absent.",
            "ONE-SET",
            [_ONE, _part(2, 3, b""), _TWO, _THREE],
        ),
        ("foreign-and-missing", "Two sets, and neither is complete.", "ONE-SET", [_ONE, other[0]]),
        (
            "unsupported-input",
            "An envelope of another version stands for part 2.",
            "",
            [_ONE, _TWO.replace(b"L/1", b"L/9"), _THREE],
        ),
        ("ordinary-envelope", "An intact envelope that is no part.", "HEADER", [GOOD]),
        ("plain-text", "Plain text stands for part 2.", "HEADER", [_ONE, b"two\n", _THREE]),
        ("number-zero", "Parts are numbered from 1.", "HEADER", [_part(0, 1, _WHOLE)]),
        ("number-past-count", "The number exceeds the count.", "HEADER", [_part(2, 1, _WHOLE)]),
        (
            "leading-zero",
            "The number has a leading zero.",
            "HEADER",
            part_set(_WHOLE, old=b"number=", new=b"number=0"),
        ),
        (
            "other-version",
            "The header is of version 2.",
            "HEADER",
            part_set(_WHOLE, old=b"PART/1", new=b"PART/2"),
        ),
        (
            "one-lf",
            "No blank line follows the header.",
            "HEADER",
            part_set(_WHOLE, old=b"\n\n", new=b"\n"),
        ),
    ]:
        add_join(book, "altered", name, purpose, f"{rules} VERDICT", parts)


def _near_digests(book: Book) -> None:
    """Digests that a weak comparison takes for the right one. An unrelated digest fools none."""
    # One whole in 256 has a digest that starts with a zero byte, and so is empty as a C string.
    wholes = (b"one\ntwo\n%d\n" % number for number in range(10_000))
    zero_first = next(whole for whole in wholes if digest_of(whole).startswith(b"00"))
    digest = digest_of(_WHOLE)
    top_bits = b"%064x" % (int(digest, 16) ^ 0x8080 << 120)
    for name, how, whole, near in [
        ("first-digit", "in its first digit", _WHOLE, other_digit(digest, 0)),
        ("last-digit", "in its last digit", _WHOLE, other_digit(digest, 63)),
        (
            "after-zero-byte",
            "only after a zero byte",
            zero_first,
            other_digit(digest_of(zero_first), 2),
        ),
        (
            "bytes-swapped",
            "by a swap of two bytes, which leaves their sum and their XOR",
            _WHOLE,
            digest[:30] + digest[32:34] + digest[30:32] + digest[34:],
        ),
        ("top-bits", "in the top bits of two bytes, which add up to 256", _WHOLE, top_bits),
    ]:
        pieces = whole.splitlines(keepends=True)
        right, wrong = part_set(*pieces), part_set(*pieces, old=digest_of(whole), new=near)
        purpose = f"The stated digest differs from the whole's {how}."
        add_join(book, "altered", f"digest-{name}", purpose, "PROOF VERDICT", wrong)
        # In the middle, so that the proof passes by the first part's header and by the last's.
        mixed = [right[0], wrong[1], right[2]]
        purpose = f"Part 2 has the right slice, but its digest differs from the others' {how}."
        add_join(book, "altered", f"set-digest-{name}", purpose, "ONE-SET VERDICT", mixed)


def _near_sizes(book: Book) -> None:
    def stating(length: int) -> list[bytes]:
        return part_set(*_PIECES, old=b"bytes=14", new=b"bytes=%d" % length)

    for name, purpose, rules, parts in [
        (
            "length-too-small",
            "The digest is right, and the length is one short.",
            "PROOF",
            stating(13),
        ),
        (
            "length-wraps",
            "The length is right only in its low 32 bits.",
            "PROOF",
            stating(14 + 2**32),
        ),
        (
            "bytes-past-the-whole",
            "The slices are the whole, and then more.",
            "PROOF",
            [_ONE, _TWO, _part(3, 3, b"three\nfour\n")],
        ),
        (
            "set-length",
            "Part 2 has the right slice and digest, but states another length.",
            "ONE-SET",
            [_ONE, stating(15)[1], _THREE],
        ),
    ]:
        add_join(book, "altered", name, purpose, f"{rules} VERDICT", parts)
    purpose, alone = "The count is 1 in its low 32 bits.", [_part(1, 1 + 2**32, _WHOLE)]
    add_join(book, "truncated", "count-wraps", purpose, "PROOF VERDICT", alone)
    purpose = "Part 2 is absent, and part 1 alone is longer than the whole."
    add_join(
        book, "truncated", "absent-and-too-long", purpose, "VERDICT", [_part(1, 2, _WHOLE * 2)]
    )


def _near_copies(book: Book) -> None:
    """The odd copy stands between two right ones, so keeping the first or the last hides it."""
    whole = b"one\0two"
    first, second = part_set(b"one\0tw", b"o")
    for name, purpose, odd in [
        ("after-zero-byte", "A copy of part 1 differs only after a zero byte.", b"one\0TW"),
        ("shorter", "A copy of part 1 has only the start of the slice.", b"one\0t"),
        ("longer", "A copy of part 1 has the slice, and then more.", b"one\0two"),
    ]:
        parts = [first, _part(1, 2, odd, whole), first, second]
        add_join(book, "altered", f"conflict-{name}", purpose, "ONE-SET VERDICT", parts)


def _near_headers(book: Book) -> None:
    for name, purpose, old, new in [
        (
            "text-before-header",
            "The header is not the body's first line.",
            b"TAILSEAL",
            b"See:\nTAILSEAL",
        ),
        ("field-after-digest", "The header has one more field.", b"\n\n", b" name=x\n\n"),
    ]:
        add_join(
            book, "altered", name, purpose, "HEADER VERDICT", part_set(_WHOLE, old=old, new=new)
        )


def _two_faults(book: Book) -> None:
    cut = _THREE[:-20]
    for name, purpose, rules, parts in [
        (
            "changed-then-cut",
            "One part is changed, and a later one cut.",
            "",
            [_ONE, _TWO_CHANGED, cut],
        ),
        (
            "cut-then-changed",
            "One part is cut, and a later one changed.",
            "",
            [_ONE, cut, _TWO_CHANGED],
        ),
        (
            "cut-beside-wrong-whole",
            "No part is absent, so a cut copy does not make a wrong whole `truncated`.",
            "PROOF",
            [_ONE, _part(2, 3, b"ten\n"), _THREE, cut],
        ),
        (
            "cut-with-wrong-digest",
            "A part ends inside a digest that is already wrong.",
            "",
            [_ONE, _TWO, other_digit(_THREE, len(_THREE) - 60)[:-20]],
        ),
        (
            "foreign-first-and-cut",
            "One part is of another set, and one is cut.",
            "ONE-SET",
            [part_set(b"uno", b"dos")[0], _ONE, _TWO, cut],
        ),
        (
            "conflict-and-missing",
            "Two copies of part 2 differ, and part 3 is absent.",
            "ONE-SET",
            [_ONE, _TWO, _part(2, 3, b"ten\n")],
        ),
    ]:
        add_join(book, "altered", name, purpose, f"{rules} VERDICT", parts)
