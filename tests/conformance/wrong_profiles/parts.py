"""Wrong splitters. Each replaces one step of the right one in `plain_parts.py`."""

from conformance.wrong_profiles.listing import lister
from conformance.wrong_profiles.plain_parts import Splitter

FAULTS = {}
caught_by = lister(FAULTS)


def run(fault, arguments):
    return (fault or Splitter)().main(arguments[1:])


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
