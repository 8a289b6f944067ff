"""Faults with an input that has no begin line: other versions, and traces."""

from __future__ import annotations

import re

from tailseal_conformance._table import TRACE, WIDE_TRACE
from tailseal_conformance._wrong.plain import Plain


class ComparesVersionAsNumber(Plain):
    """compare the version as a number; compare its digits as text"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        version = re.match(rb"TAILSEAL/([0-9]{1,99})", rest)
        return not (version and int(version[1]) == 1) and super().is_other_version(rest)


class ReadsOneVersionDigit(Plain):
    """look at one digit of the version; 12 is not version 1"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        return super().is_other_version(rest[:10])


class TakesAnyTextForVersion(Plain):
    """take other text for a version; only ASCII digits are one"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        return rest.startswith(TRACE) and not rest.startswith(b"TAILSEAL/1 ")


class HasNoUnsupported(Plain):
    """have no verdict for other versions; that is exit 23"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        return False


class WantsASpaceAfterTheVersion(Plain):
    """want a space after another version; it is unsupported whatever follows its digits"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        return bool(re.match(rb"TAILSEAL/[0-9]+ ", rest)) and super().is_other_version(rest)


class WantsAWholeBeginLine(Plain):
    """look at the version only in a whole begin line; another is unsupported whatever follows it"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        is_whole = re.match(rb"TAILSEAL/[0-9]+ BEGIN bytes=[0-9]+\n\n", rest)
        return bool(is_whole) and super().is_other_version(rest)


class FindsAVersionAnywhere(Plain):
    """take another version from anywhere in the input; it counts only at the start"""

    rule = "ENV-UNSUPPORTED"

    def is_other_version(self, rest: bytes) -> bool:
        return super().is_other_version(rest[max(rest.find(TRACE), 0) :])


class MissesUtf16(Plain):
    """miss the trace in UTF-16; search for the 17-byte form too"""

    rule = "ENV-ALTERED"
    traces = (TRACE,)


class WantsANulAfterTheUtf16Trace(Plain):
    """search for 18 bytes of UTF-16; the trace has a NUL only between its letters"""

    rule = "ENV-ALTERED"
    traces = (TRACE, WIDE_TRACE + b"\0")


class SearchesWithoutTheSlash(Plain):
    """take the bare name for a trace; it includes the slash"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        return b"TAILSEAL" in data or super().has_trace(data)


class SearchesInAnyCase(Plain):
    """search for a trace in any case; it is in upper case"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        return super().has_trace(data.upper())


class SearchesOnlyTheStart(Plain):
    """look for a trace only at the start; search all of the input"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        return self.rest(data).startswith(TRACE)


class MissesATraceAtTheStart(Plain):
    """miss a trace at offset 0; a search that returns 0 has found one"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        found_later = [trace for trace in self.traces if not data.startswith(trace)]
        return any(trace in data for trace in found_later) and super().has_trace(data)


class SearchesOneBuffer(Plain):
    """search only the first buffer for a trace; search all of the input"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        return super().has_trace(data[:8192])


class SearchesEachBufferAlone(Plain):
    """miss a trace that lies across two reads; carry 16 bytes over"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        in_one_read = super().has_trace
        return any(in_one_read(data[at : at + 65536]) for at in range(0, len(data), 65536))


class SearchesWithoutNuls(Plain):
    """drop NULs to find a UTF-16 trace; match the two exact byte strings"""

    rule = "ENV-ALTERED"

    def has_trace(self, data: bytes) -> bool:
        return super().has_trace(data.replace(b"\0", b""))
