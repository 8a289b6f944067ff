"""Faults before the begin line, or without one."""

from __future__ import annotations

import re

from tailseal_conformance._table import BOM, TRACE
from tailseal_conformance._wrong.plain import Plain


class RejectsBom(Plain):
    """reject a byte order mark; allow one at offset 0"""

    def rest(self, data: bytes) -> bytes:
        return data.lstrip(self.pad)


class SkipsAnyBom(Plain):
    """skip a byte order mark anywhere before the envelope; allow one, at offset 0"""

    def rest(self, data: bytes) -> bytes:
        return re.sub(rb"\A(?:\xef\xbb\xbf|[ \t\r\n])*", b"", data)


class RejectsLeadingPadding(Plain):
    """reject padding before the begin line; skip spaces, tabs, CR and LF"""

    def rest(self, data: bytes) -> bytes:
        return data.removeprefix(BOM)


class SkipsAllWhiteSpace(Plain):
    """use isspace or trim; padding is only space, tab, CR and LF"""

    pad = b" \t\r\n\v\f"


class SkipsTextBefore(Plain):
    """search for the begin line; only padding may stand before it"""

    def rest(self, data: bytes) -> bytes:
        return super().rest(data[max(data.find(b"TAILSEAL/1 BEGIN"), 0) :])


class CallsEmptyUnsealed(Plain):
    """call empty input unsealed; it could still become intact, so it is truncated"""

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return bool(rest) and super().is_cut(data, rest)


class MissesPartialBom(Plain):
    """miss that part of a byte order mark could still become intact"""

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return data not in (BOM[:1], BOM[:2]) and super().is_cut(data, rest)


class MissesCutBeginLine(Plain):
    """miss a cut inside the begin line; it is truncated while it is right so far"""

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return not rest


class ComparesVersionAsNumber(Plain):
    """compare the version as a number; compare its digits as text"""

    def is_other_version(self, rest: bytes) -> bool:
        version = re.match(rb"TAILSEAL/([0-9]{1,99})", rest)
        return version is not None and int(version[1]) != 1


class ReadsOneVersionDigit(Plain):
    """look at one digit of the version; 12 is not version 1"""

    def is_other_version(self, rest: bytes) -> bool:
        return super().is_other_version(rest[:10])


class TakesAnyTextForVersion(Plain):
    """take any text for a version; only ASCII digits are one"""

    def is_other_version(self, rest: bytes) -> bool:
        return rest.startswith(TRACE) and not rest.startswith(b"TAILSEAL/1 ")


class HasNoUnsupported(Plain):
    """have no verdict for other versions; that is exit 23"""

    def is_other_version(self, rest: bytes) -> bool:
        return False


class MissesUtf16(Plain):
    """miss the trace in UTF-16; search for the 17-byte form too"""

    traces = (TRACE,)


class SearchesOnlyTheStart(Plain):
    """look for a trace only at the start; search all of the input"""

    def has_trace(self, data: bytes) -> bool:
        return self.rest(data).startswith(TRACE)


class SearchesOneBuffer(Plain):
    """search only the first buffer for a trace; search all of the input"""

    def has_trace(self, data: bytes) -> bool:
        return super().has_trace(data[:8192])


class SearchesEachBufferAlone(Plain):
    """miss a trace that lies across two reads; carry 16 bytes over"""

    def has_trace(self, data: bytes) -> bool:
        starts = range(0, len(data), 65536)
        return any(Plain.has_trace(self, data[at : at + 65536]) for at in starts)


class SearchesWithoutNuls(Plain):
    """drop NULs to find a UTF-16 trace; match the two exact byte strings"""

    def has_trace(self, data: bytes) -> bool:
        return TRACE in data.replace(b"\0", b"")
