"""Faults of a joiner of parts."""

from __future__ import annotations

import re
from functools import reduce
from operator import xor

from tailseal_conformance._wrong.plain_joiner import ALTERED, INTACT, TRUNCATED, Joiner, Part


def equal_as_c_strings(one: bytes, other: bytes) -> bool:
    return one.partition(b"\0")[0] == other.partition(b"\0")[0]


def equal_by_xor(one: bytes, other: bytes) -> bool:
    return not reduce(xor, map(xor, one, other))


def equal_by_sum(one: bytes, other: bytes) -> bool:
    return sum(a - b for a, b in zip(one, other, strict=True)) == 0


def equal_by_sum_in_a_byte(one: bytes, other: bytes) -> bool:
    return not sum(map(xor, one, other)) % 256


# Joiners that release a whole without proof.


class SkipsTheDigest(Joiner):
    """release a whole without checking its digest; intact parts do not prove it"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return True


class DigestAsCString(Joiner):
    """compare the whole's digest in a way that misses some differences; compare all 32 bytes exactly"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return equal_as_c_strings(found, stated)


class DigestByXor(Joiner):
    """compare the whole's digest in a way that misses some differences; compare all 32 bytes exactly"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return equal_by_xor(found, stated)


class DigestBySum(Joiner):
    """compare the whole's digest in a way that misses some differences; compare all 32 bytes exactly"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return equal_by_sum(found, stated)


class DigestBySumInAByte(Joiner):
    """compare the whole's digest in a way that misses some differences; compare all 32 bytes exactly"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return equal_by_sum_in_a_byte(found, stated)


class DigestWithoutLastByte(Joiner):
    """compare the whole's digest in a way that misses some differences; compare all 32 bytes exactly"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return found[:-1] == stated[:-1]


class DigestWithoutFirstByte(Joiner):
    """compare the whole's digest in a way that misses some differences; compare all 32 bytes exactly"""

    rule = "PART-PROOF"

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return found[1:] == stated[1:]


class SkipsTheLength(Joiner):
    """check the whole's digest, and not its length; check both"""

    rule = "PART-PROOF"

    def same_length(self, found: int, stated: int) -> bool:
        return True


class LengthAsMinimum(Joiner):
    """check only that no bytes are lacking; the length has to be exact"""

    rule = "PART-PROOF"

    def same_length(self, found: int, stated: int) -> bool:
        return found >= stated


class CutsToTheLength(Joiner):
    """drop the bytes past the stated length; a whole that is too long is altered"""

    rule = "PART-PROOF"

    def assemble(self, slices: dict[int, bytes], header: Part) -> bytes:
        return super().assemble(slices, header)[: header.length]


class NumbersWrap(Joiner):
    """hold the header's numbers in 32 bits; they have up to 15 digits"""

    rule = "PART-HEADER"

    def to_integer(self, digits: bytes) -> int:
        return int(digits) % 2**32


class ReleasesBeforeProof(Joiner):
    """print the slices before it has checked the whole; release nothing until then"""

    rule = "PART-PROOF"

    def is_proved(self, whole: bytes, header: Part) -> bool:
        is_proved = super().is_proved(whole, header)
        if not is_proved:
            self.release(whole)
        return is_proved


# Joiners that choose between parts which disagree.


class SetWithoutDigest(Joiner):
    """tell sets apart without their digest"""

    rule = "PART-ONE-SET"

    def same_set_digest(self, one: bytes, other: bytes) -> bool:
        return True


class SetWithoutCount(Joiner):
    """tell sets apart without their count"""

    rule = "PART-ONE-SET"

    def same_set(self, one: Part, other: Part) -> bool:
        return super().same_set(one, other._replace(total=one.total))


class SetWithoutLength(Joiner):
    """tell sets apart without their length"""

    rule = "PART-ONE-SET"

    def same_set(self, one: Part, other: Part) -> bool:
        return super().same_set(one, other._replace(length=one.length))


class SetDigestAsCString(Joiner):
    """tell sets apart by a weak comparison of their digests; compare all 32 bytes exactly"""

    rule = "PART-ONE-SET"

    def same_set_digest(self, one: bytes, other: bytes) -> bool:
        return equal_as_c_strings(one, other)


class SetDigestByXor(Joiner):
    """tell sets apart by a weak comparison of their digests; compare all 32 bytes exactly"""

    rule = "PART-ONE-SET"

    def same_set_digest(self, one: bytes, other: bytes) -> bool:
        return equal_by_xor(one, other)


class SetDigestBySum(Joiner):
    """tell sets apart by a weak comparison of their digests; compare all 32 bytes exactly"""

    rule = "PART-ONE-SET"

    def same_set_digest(self, one: bytes, other: bytes) -> bool:
        return equal_by_sum(one, other)


class SetByDigestPrefix(Joiner):
    """tell sets apart by a weak comparison of their digests; compare all 32 bytes exactly"""

    rule = "PART-ONE-SET"

    def same_set_digest(self, one: bytes, other: bytes) -> bool:
        return one[:8] == other[:8]


class IgnoresOtherSets(Joiner):
    """pass over the parts of a second set; release nothing if there is one"""

    rule = "PART-ONE-SET"

    def sort_inputs(self, inputs: list[bytes]) -> tuple[list[Part], list[int]]:
        parts, faults = super().sort_inputs(inputs)
        ours = [part for part in parts if self.same_set(parts[0], part)]
        return ours, faults + [ALTERED] * (len(parts) - len(ours))


class LastCopyWins(Joiner):
    """let a later part replace one with the same number; compare their slices"""

    rule = "PART-ONE-SET"

    def same_slice(self, one: bytes, other: bytes) -> bool:
        return True


class SlicesAsCStrings(Joiner):
    """compare two copies of a slice only up to a zero byte"""

    rule = "PART-ONE-SET"

    def same_slice(self, one: bytes, other: bytes) -> bool:
        return equal_as_c_strings(one, other)


class SlicesToTheShorter(Joiner):
    """compare two copies of a slice only as far as the shorter goes"""

    rule = "PART-ONE-SET"

    def same_slice(self, one: bytes, other: bytes) -> bool:
        return one.startswith(other) or other.startswith(one)


# Joiners that misread a part.


class SkipsTheSeals(Joiner):
    """take a part whose own envelope is not intact; verify each one"""

    rule = "PART-HEADER"

    def open(self, data: bytes) -> tuple[int, bytes]:
        if found := re.search(rb"(?s)\n\n(.*)\nTAILSEAL/1 END bytes=\d+ sha256=\w{64}\s*\Z", data):
            return INTACT, found[1]
        return super().open(data)


class NumbersInAnySpelling(Joiner):
    """take any digits for a number; it has at most 15, and no leading zero"""

    rule = "PART-HEADER"

    ordinal = rb"0*[1-9][0-9]*"


class NumbersByALenientParser(Joiner):
    """read a number with a parser that accepts a sign or leading zeros; match the digits first"""

    rule = "PART-HEADER"

    ordinal = rb"\+?0*[1-9][0-9]{0,14}"


class HeaderAnywhere(Joiner):
    """search the body for a header; it has to start at the body's first byte"""

    rule = "PART-HEADER"

    def find_header(self, pattern: bytes, body: bytes) -> re.Match[bytes] | None:
        return re.search(pattern, body)


class AnyPartVersion(Joiner):
    """read a header of another version as one of version 1"""

    rule = "PART-HEADER"

    version = rb"[0-9]+"


class IgnoresMoreFields(Joiner):
    """pass over whatever follows the digest on the header's line"""

    rule = "PART-HEADER"

    end_of_header = rb"[^\n]*\n\n"


class EatsBlankLines(Joiner):
    """take the LFs at the start of a slice for the end of the header; that has exactly two"""

    rule = "PART-HEADER"

    end_of_header = rb"\n\n+"


class LowerCaseOnly(Joiner):
    """refuse a header whose digest is in upper case"""

    rule = "PART-HEADER"

    hex_digits = rb"[0-9a-f]{64}"


class NumberPastCount(Joiner):
    """take a part whose number is greater than its count"""

    rule = "PART-HEADER"

    def is_in_range(self, part: Part) -> bool:
        return True


# Joiners that lose a whole, or give the wrong reason.


class SortsAsText(Joiner):
    """sort the numbers as text, so that 10 comes before 2"""

    rule = "PART-ANY-ORDER"

    def assemble(self, slices: dict[int, bytes], header: Part) -> bytes:
        return b"".join(slices[number] for number in sorted(slices, key=str))


class CountsRepeatedParts(Joiner):
    """count the pieces that came, repeats too, and not their different numbers"""

    rule = "PART-ANY-ORDER"

    def is_complete(self, parts: list[Part]) -> bool:
        return len(parts) >= parts[0].total


class GivesUpOnAltered(Joiner):
    """give up on an input that is altered; a second copy can still prove the whole"""

    rule = "PART-RESENT"

    def sort_inputs(self, inputs: list[bytes]) -> tuple[list[Part], list[int]]:
        parts, faults = super().sort_inputs(inputs)
        is_one_altered = any(self.open(data)[0] == ALTERED for data in inputs)
        return [] if is_one_altered else parts, faults


class LastFaultDecides(Joiner):
    """give the verdict of the last bad input; any that is not truncated makes it altered"""

    rule = "PART-VERDICT"

    def verdict(self, faults: list[int]) -> int:
        return super().verdict(faults[-1:])


class FirstFaultDecides(Joiner):
    """give the verdict of the first bad input; any that is not truncated makes it altered"""

    rule = "PART-VERDICT"

    def verdict(self, faults: list[int]) -> int:
        return super().verdict(faults[:1])


class AbsenceHidesConflict(Joiner):
    """say truncated for an absent part before it compares the copies of the others"""

    rule = "PART-VERDICT"

    def has_two_slices_for_a_number(self, parts: list[Part]) -> bool:
        return self.is_complete(parts) and super().has_two_slices_for_a_number(parts)


class PassesOnTheVerdict(Joiner):
    """exit with an input's own verdict; a joiner says only intact, truncated or altered"""

    rule = "PART-VERDICT"

    def verdict(self, faults: list[int]) -> int:
        return max(faults, default=TRUNCATED)
