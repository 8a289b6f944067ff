"""Faults in decoding the digest, and in comparing it."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import reduce
from operator import or_, xor

from tailseal_conformance._wrong.plain import Plain


class ComparesDigestCase(Plain):
    """compare the digest with its case; accept upper case too"""

    rule = "ENV-DIGEST-CASE"

    def fold(self, stated: bytes) -> bytes:
        return stated


class FoldsCaseByBit(Plain):
    """fold case with `| 0x20`, which turns control bytes into digits; fold only A to F"""

    rule = "ENV-DIGEST"

    def fold(self, stated: bytes) -> bytes:
        return bytes(byte | 0x20 for byte in stated)


class IgnoresTheDigest(Plain):
    """accept any digest; compare it with the SHA-256 of the body"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return True

    def agrees_so_far(self, folded: bytes, digest: bytes, stated: bytes) -> bool:
        return bool(re.fullmatch(b"[0-9a-f]*", folded))


class ComparesHalfTheDigest(Plain):
    """compare only the start of the digest; compare all 64 digits"""

    rule = "ENV-DIGEST"

    def agrees(self, folded: bytes, digest: bytes) -> bool:
        return super().agrees(folded[:32] + digest[32:], digest)


class ComparesAPointersWorth(Plain):
    """compare only the first 8 bytes of the digest, the size of a pointer; compare all 32"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated[:8], right[:8])


class Compares20Bytes(Plain):
    """compare only the start of the digest; compare all 64 digits"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated[:20], right[:20])


class MissesTheFirstByte(Plain):
    """leave the start of the digest out of the comparison; compare all 64 digits"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated[1:], right[1:])


class KeepsTheLastDifference(Plain):
    """let only the digest's last byte decide, as = in place of |= does"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated[-1:], right[-1:])


class AcceptsAnyMatchingByte(Plain):
    """accept a digest if any one of its bytes matches; all have to"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return not all(map(xor, stated, right))


class KeepsHalfOfEachWord(Plain):
    """gather the differences of 64-bit words in 32 bits; compare all 32 bytes"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return all(stated[at : at + 4] == right[at : at + 4] for at in range(0, 32, 8))


class TestsASignedDifference(Plain):
    """test a signed difference with > 0, which misses its top bit; test it with != 0"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return not 0 < reduce(or_, map(xor, stated, right), 0) < 0x80


class ChecksOnlyTheBitsThatAreSet(Plain):
    """check only that the right digest's bits are set; the two have to be equal"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return all(one & other == other for one, other in zip(stated, right, strict=True))


class MissesTheLastByte(Plain):
    """leave the end of the digest out of the comparison; compare all 64 digits"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated[:-1], right[:-1])


class ComparesEveryOtherByte(Plain):
    """skip every other byte of the digest; compare all 32"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated[::2], right[::2])


class ComparesAsCStrings(Plain):
    """compare the digests as C strings, which end at a zero byte; use memcmp on all 32 bytes"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated.partition(b"\0")[0], right.partition(b"\0")[0])


class GathersWithXor(Plain):
    """gather the differences between the digests with ^=, so that two cancel; use |="""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(bytes([reduce(xor, stated, 0)]), bytes([reduce(xor, right, 0)]))


class GathersDigitsWithXor(Plain):
    """gather the differences between the digests with ^=, so that two cancel; use |="""

    rule = "ENV-DIGEST"

    def agrees(self, folded: bytes, digest: bytes) -> bool:
        return reduce(xor, folded + digest) == 0 or super().agrees(folded, digest)


class GathersWordsWithXor(Plain):
    """gather the differences between the digests with ^=, so that two cancel; use |="""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        both = stated + right
        return not reduce(xor, (int.from_bytes(both[at:][:8], "big") for at in range(0, 64, 8)))


class AddsUpDifferences(Plain):
    """add up the differences between the digests, so that two cancel; use |="""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return sum(stated) == sum(right)


class AddsUpDifferencesInAByte(Plain):
    """add up the differences between the digests, so that they overflow; use |="""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return sum(map(xor, stated, right)) % 256 == 0


class ChecksOneDirection(Plain):
    """accept a digest that sorts before the right one; the comparison has to give exactly 0"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return stated <= right


class ComparesBytesAsText(Plain):
    """decode the digest's bytes as text before comparing them; compare the bytes"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return stated.decode("utf-8", "replace") == right.decode("utf-8", "replace")


class FoldsTheCaseOfBytes(Plain):
    """ignore case in the digest's bytes; ignore it only in its hex digits"""

    rule = "ENV-DIGEST"

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return super().is_same(stated.lower(), right.lower())


class ComparesAsNumbers(Plain):
    """compare the digests as numbers where they look like some, as PHP's == does; use ==="""

    rule = "ENV-DIGEST"

    def agrees(self, folded: bytes, digest: bytes) -> bool:
        are_zero = all(re.fullmatch(b"0+e[0-9]+", one) for one in (folded, digest))
        return are_zero or super().agrees(folded, digest)


class MatchesAsAPattern(Plain):
    """use the stated digest as a pattern, as an unquoted == does in a shell; compare it as text"""

    rule = "ENV-DIGEST"

    def agrees(self, folded: bytes, digest: bytes) -> bool:
        is_pattern = b"?" in folded or b"*" in folded
        return fnmatchcase(digest, folded) if is_pattern else super().agrees(folded, digest)


class ParsesPairsLeniently(Plain):
    """decode the digest with a parser that skips what is not hex; check first that it is 64 hex digits"""

    rule = "ENV-DIGEST"

    def decode(self, digits: bytes) -> bytes | None:
        pairs = (digits[at : at + 2] for at in range(0, len(digits), 2))
        numbers = (re.match(rb"\s*[+-]?[0-9a-f]+", pair) for pair in pairs)
        return bytes(int(number[0], 16) % 256 if number else 0 for number in numbers)


class DecodesDigitsUnchecked(Plain):
    """work out a digit's value without checking its range; check first that it is 64 hex digits"""

    rule = "ENV-DIGEST"

    def decode(self, digits: bytes) -> bytes | None:
        values = ((byte - ord("0") if byte < ord("a") else byte - ord("a") + 10) for byte in digits)
        return super().decode(b"".join(b"%x" % (value % 16) for value in values))
