"""Wrong joiners and splitters. Each replaces one step of the right ones in `plain_parts.py`."""

import re
from functools import reduce
from operator import xor

from conformance.wrong_profiles.listing import lister
from conformance.wrong_profiles.plain_parts import ALTERED, INTACT, TRUNCATED, Joiner, Splitter

FAULTS = {}
caught_by = lister(FAULTS)


def run(fault, arguments):
    role, *arguments = arguments
    implementation = fault or {"join": Joiner, "split": Splitter}[role]
    return implementation().main(arguments)


def equal_as_c_strings(one, other):
    return one.partition(b"\0")[0] == other.partition(b"\0")[0]


def equal_by_xor(one, other):
    return reduce(xor, map(xor, one, other)) == 0


def equal_by_sum(one, other):
    return sum(a - b for a, b in zip(one, other, strict=True)) == 0


def equal_by_sum_in_a_byte(one, other):
    return sum(map(xor, one, other)) % 256 == 0


# Joiners that release a whole without proof.


@caught_by("altered-resealed-slice")
class SkipsTheDigest(Joiner):
    """It takes intact parts of the right total length for proof."""

    def same_digest(self, found, stated):
        return True


@caught_by("altered-digest-after-zero-byte")
class DigestAsCString(Joiner):
    """It compares the whole's binary digest with strncmp, which stops at a zero byte."""

    same_digest = staticmethod(equal_as_c_strings)


@caught_by("altered-digest-bytes-swapped")
class DigestByXor(Joiner):
    """It gathers the digest's differences with ^= in place of |=, so two can cancel."""

    same_digest = staticmethod(equal_by_xor)


@caught_by("altered-digest-bytes-swapped")
class DigestBySum(Joiner):
    """It adds up the digest's signed differences, so two can cancel."""

    same_digest = staticmethod(equal_by_sum)


@caught_by("altered-digest-top-bits")
class DigestBySumInAByte(Joiner):
    """It gathers the digest's differing bits with += in one byte, which overflows."""

    same_digest = staticmethod(equal_by_sum_in_a_byte)


@caught_by("altered-digest-last-digit")
class DigestWithoutLastByte(Joiner):
    """It compares only a prefix of the whole's digest."""

    def same_digest(self, found, stated):
        return found[:-1] == stated[:-1]


@caught_by("altered-digest-first-digit")
class DigestWithoutFirstByte(Joiner):
    """It compares the whole's digest backwards, and stops one byte early."""

    def same_digest(self, found, stated):
        return found[1:] == stated[1:]


@caught_by("altered-wrong-length")
class SkipsTheLength(Joiner):
    """It checks the whole's digest, and not its length."""

    def same_length(self, found, stated):
        return True


@caught_by("altered-length-too-small")
class LengthAsMinimum(Joiner):
    """It checks only that no bytes are lacking."""

    def same_length(self, found, stated):
        return found >= stated


@caught_by("altered-bytes-past-the-whole")
class CutsToTheLength(Joiner):
    """It fills a buffer of the stated length, and drops what does not fit."""

    def assemble(self, slices, header):
        return super().assemble(slices, header)[: header.length]


@caught_by("altered-length-wraps")
class NumbersWrap(Joiner):
    """It holds the header's numbers in 32 bits."""

    def to_integer(self, digits):
        return int(digits) % 2**32


@caught_by("altered-numbers-swapped")
class ReleasesBeforeProof(Joiner):
    """It prints the slices as it hashes them, and so before it knows the verdict."""

    def is_proved(self, whole, header):
        is_proved = super().is_proved(whole, header)
        if not is_proved:
            self.release(whole)
        return is_proved


# Joiners that choose between parts which disagree.


@caught_by("altered-set-digest-first-digit")
class SetWithoutDigest(Joiner):
    """It tells sets apart by their count and length alone."""

    def same_set_digest(self, one, other):
        return True


@caught_by("altered-other-split")
class SetWithoutCount(Joiner):
    """It tells sets apart by their length and digest alone."""

    def same_set(self, one, other):
        return super().same_set(one, other._replace(count=one.count))


@caught_by("altered-set-length")
class SetWithoutLength(Joiner):
    """It tells sets apart by their count and digest alone."""

    def same_set(self, one, other):
        return super().same_set(one, other._replace(length=one.length))


@caught_by("altered-set-digest-after-zero-byte")
class SetDigestAsCString(Joiner):
    """It compares two parts' binary digests with strncmp, which stops at a zero byte."""

    same_set_digest = staticmethod(equal_as_c_strings)


@caught_by("altered-set-digest-bytes-swapped")
class SetDigestByXor(Joiner):
    """It gathers the differences between two parts' digests with ^=, so two can cancel."""

    same_set_digest = staticmethod(equal_by_xor)


@caught_by("altered-set-digest-bytes-swapped")
class SetDigestBySum(Joiner):
    """It adds up the signed differences between two parts' digests, so two can cancel."""

    same_set_digest = staticmethod(equal_by_sum)


@caught_by("altered-set-digest-last-digit")
class SetByDigestPrefix(Joiner):
    """It names a set by the first eight bytes of its digest."""

    def same_set_digest(self, one, other):
        return one[:8] == other[:8]


@caught_by("altered-other-split")
class IgnoresOtherSets(Joiner):
    """It joins the first part's set, and passes over the parts of any other."""

    def sort_inputs(self, inputs):
        parts, faults = super().sort_inputs(inputs)
        ours = [part for part in parts if self.same_set(parts[0], part)]
        return ours, faults + [ALTERED] * (len(parts) - len(ours))


@caught_by("altered-conflict-first")
class LastCopyWins(Joiner):
    """It lets a later part replace one with the same number."""

    def same_slice(self, one, other):
        return True


@caught_by("altered-conflict-after-zero-byte")
class SlicesAsCStrings(Joiner):
    """It compares two copies of a slice only up to a zero byte."""

    same_slice = staticmethod(equal_as_c_strings)


@caught_by("altered-conflict-shorter")
class SlicesToTheShorter(Joiner):
    """It compares two copies of a slice only as far as the shorter goes."""

    def same_slice(self, one, other):
        return one.startswith(other) or other.startswith(one)


# Joiners that misread a part.


@caught_by("intact-resent-after-change")
class SkipsTheSeals(Joiner):
    """It does not check each part's own digest, since it checks the whole's."""

    def open(self, data):
        if found := re.search(rb"(?s)\n\n(.*)\nTAILSEAL/1 END bytes=\d+ sha256=\w{64}\s*\Z", data):
            return INTACT, found[1]
        return super().open(data)


@caught_by("altered-text-before-header")
class HeaderAnywhere(Joiner):
    """It searches the body for a header, and so takes a quoted one for the part's own."""

    def find_header(self, pattern, body):
        return re.search(pattern, body)


@caught_by("altered-other-version")
class AnyVersion(Joiner):
    """It reads a header of any version as one of version 1."""

    version = rb"[0-9]+"


@caught_by("altered-field-after-digest")
class IgnoresMoreFields(Joiner):
    """It passes over whatever follows the digest on the header's line."""

    end_of_header = rb"[^\n]*\n\n"


@caught_by("intact-awkward-slices")
class EatsBlankLines(Joiner):
    """It takes the LFs at the start of a slice for the end of the header."""

    end_of_header = rb"\n\n+"


@caught_by("intact-upper-case-digest")
class LowerCaseOnly(Joiner):
    """It refuses a header whose digest is in upper case."""

    hex_digits = rb"[0-9a-f]{64}"


@caught_by("altered-number-past-count")
class NumberPastCount(Joiner):
    """It does not compare a part's number with its count."""

    def is_in_range(self, part):
        return True


# Joiners that lose a whole, or give the wrong reason.


@caught_by("intact-twelve")
class SortsAsText(Joiner):
    """It sorts the numbers as text, so that 10 comes before 2."""

    def assemble(self, slices, header):
        return b"".join(slices[number] for number in sorted(slices, key=str))


@caught_by("truncated-repeat-for-missing")
class CountsRepeats(Joiner):
    """It counts the parts that came, and not their different numbers."""

    def is_complete(self, parts):
        return len(parts) >= parts[0].count


@caught_by("intact-resent-after-change")
class GivesUpOnAltered(Joiner):
    """It waits for a second copy of a part that was cut, but not of one that was changed."""

    def sort_inputs(self, inputs):
        parts, faults = super().sort_inputs(inputs)
        is_one_altered = any(self.open(data)[0] == ALTERED for data in inputs)
        return [] if is_one_altered else parts, faults


@caught_by("altered-changed-then-cut")
class LastFaultDecides(Joiner):
    """It keeps one verdict, which each bad input overwrites."""

    def verdict(self, faults):
        return super().verdict(faults[-1:])


@caught_by("altered-cut-then-changed")
class FirstFaultDecides(Joiner):
    """It gives the verdict of the first bad input."""

    def verdict(self, faults):
        return super().verdict(faults[:1])


@caught_by("altered-conflict-and-missing")
class AbsenceHidesConflict(Joiner):
    """It says `truncated` for an absent part before it compares the copies of the others."""

    def has_two_slices_for_a_number(self, parts):
        return self.is_complete(parts) and super().has_two_slices_for_a_number(parts)


@caught_by("altered-plain-text")
class PassesOnTheVerdict(Joiner):
    """It exits with an input's own verdict, which can be `unsealed` or `unsupported`."""

    def verdict(self, faults):
        return max(faults, default=TRUNCATED)


# Splitters that change the whole.


@caught_by("split-envelope")
class ConvertsLineEnds(Splitter):
    """It reads in text mode, which turns CRLF into LF."""

    def read(self):
        return super().read().replace(b"\r\n", b"\n")


@caught_by("split-binary")
class ReplacesBadBytes(Splitter):
    """It decodes the whole to find its characters, and so replaces what is not UTF-8."""

    def read(self):
        return super().read().decode(errors="replace").encode()


@caught_by("split-bom")
class DropsTheBom(Splitter):
    """It reads through a decoder that drops a byte order mark."""

    def read(self):
        return super().read().removeprefix(b"\xef\xbb\xbf")


@caught_by("split-empty")
class NoPartForNothing(Splitter):
    """It writes no part for an empty whole."""

    def cut(self, whole, room):
        return super().cut(whole, room) if whole else []


# Splitters that pass the cap, or cut in the wrong place.


@caught_by("split-one-line")
class ForgetsTheFinalLf(Splitter):
    """It does not count the LF after the end line."""

    def envelope_bytes(self, cap):
        return super().envelope_bytes(cap) - 1


@caught_by("split-over-99-parts")
class RoomForTwoDigits(Splitter):
    """It leaves room in the header for at most 99 parts."""

    def longest_header(self, count, whole):
        return super().longest_header(min(count, 99), whole)


@caught_by("split-length-gains-a-digit")
class MeasuresAShortEnvelope(Splitter):
    """It measures the envelope around a header alone, although its lengths grow with the slice."""

    def envelope_bytes(self, cap):
        return super().envelope_bytes(100)


@caught_by("split-four-byte-characters")
class CutsCharacters(Splitter):
    """It cuts at any byte."""

    longest_character = 1


@caught_by("split-uneven-characters")
class ThreeByteCharacters(Splitter):
    """It steps back over at most two bytes of a character."""

    longest_character = 3


@caught_by("split-short-lines")
class IgnoresLines(Splitter):
    """It does not look for a line end."""

    line_search = 0


@caught_by("split-uneven-lines")
class LooksBackFifteen(Splitter):
    """It looks for a line end in the last 15 bytes, and not 16."""

    line_search = 15


@caught_by("split-cap-0")
class TakesAnyCap(Splitter):
    """It never refuses a cap, and puts at least one byte in each part."""

    smallest_cap = 0


@caught_by("split-one-line")
class RefusesFourHundred(Splitter):
    """It wants a cap of more than 400 bytes."""

    smallest_cap = 401
