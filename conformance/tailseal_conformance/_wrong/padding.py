"""Faults with what may stand before and after the envelope."""

from __future__ import annotations

import re

from tailseal_conformance._table import PAD
from tailseal_conformance._wrong.plain import Plain

# What ASCII has, and then NEL, the no-break space and the line separator in UTF-8.
_UNICODE_SPACE = rb"(?:[ \t-\r]+|\xc2[\x85\xa0]|\xe2\x80\xa8)*"


class RejectsBom(Plain):
    """reject a byte order mark; allow one at offset 0"""

    rule = "ENV-BOM"

    def without_bom(self, data: bytes) -> bytes:
        return data


class SkipsAnyBom(Plain):
    """skip a byte order mark anywhere before the envelope; allow one, at offset 0 (a trim may drop it too)"""

    rule = "ENV-BOM"

    def without_bom(self, data: bytes) -> bytes:
        before = re.match(rb"(?:[ \t\r\n]*\xef\xbb\xbf)*", data)
        return data[before.end() :] if before else data


class RejectsLeadingPadding(Plain):
    """reject padding before the begin line; skip spaces, tabs, CR and LF"""

    rule = "ENV-PAD"

    def without_padding(self, text: bytes) -> bytes:
        return text


class SkipsAllWhiteSpace(Plain):
    """use isspace, \\s or trim; padding is only space, tab, CR and LF"""

    rule = "ENV-OUTSIDE"
    pad = b" \t\r\n\v\f"


class SkipsControlBytes(Plain):
    """take every byte up to a space for padding, as trim does in Java; it is only space, tab, CR and LF"""

    rule = "ENV-OUTSIDE"
    pad = bytes(range(33))


class SkipsNulAsPadding(Plain):
    """take NUL and more for padding, as strip does in Ruby; it is only space, tab, CR and LF"""

    rule = "ENV-OUTSIDE"
    pad = PAD + b"\v\f\0"


class FindsNulInThePadding(Plain):
    """take NUL for padding, as strchr finds it in any string; it is only space, tab, CR and LF"""

    rule = "ENV-OUTSIDE"
    pad = PAD + b"\0"


class SkipsUnicodeSpace(Plain):
    """take Unicode's white space for padding; it is only space, tab, CR and LF"""

    rule = "ENV-OUTSIDE"

    def without_padding(self, text: bytes) -> bytes:
        return super().without_padding(re.sub(rb"\A" + _UNICODE_SPACE, b"", text))

    def may_follow(self, after: bytes) -> bool:
        return super().may_follow(re.sub(rb"\A" + _UNICODE_SPACE, b"", after))


class ForgetsCrAsPadding(Plain):
    """leave CR out of the padding; it is space, tab, CR and LF"""

    rule = "ENV-PAD"
    pad = b" \t\n"


class ForgetsTabAsPadding(Plain):
    """leave tab out of the padding; it is space, tab, CR and LF"""

    rule = "ENV-PAD"
    pad = b" \r\n"


class SkipsTextBefore(Plain):
    """search for the begin line; only padding may stand before it"""

    rule = "ENV-OUTSIDE"

    def rest(self, data: bytes) -> bytes:
        return super().rest(data[max(data.find(b"TAILSEAL/1 BEGIN"), 0) :])


class FindsTheBeginLineOnAnyLine(Plain):
    """accept lines before the begin line, as ^ does in some languages; only padding may stand there"""

    rule = "ENV-OUTSIDE"

    def rest(self, data: bytes) -> bytes:
        rest = super().rest(data)
        found = re.search(rb"(?m)^TAILSEAL/[0-9]+ BEGIN bytes=[0-9]+\n\n", rest)
        return rest[found.start() :] if found else rest


class IgnoresLaterLines(Plain):
    """ignore the lines after the end line, as $ does in some languages; only padding may follow it"""

    rule = "ENV-OUTSIDE"

    def may_follow(self, after: bytes) -> bool:
        return after.startswith(b"\n") or super().may_follow(after)


class IgnoresWhatFollows(Plain):
    """ignore what follows the end line; only padding may, up to the end of the input"""

    rule = "ENV-OUTSIDE"

    def may_follow(self, after: bytes) -> bool:
        return True


class ChecksOneBufferAfter(Plain):
    """check only the start of what follows the end line; read to the end"""

    rule = "ENV-OUTSIDE"

    def may_follow(self, after: bytes) -> bool:
        return super().may_follow(after[:4096])


class RequiresOneFinalLf(Plain):
    """want exactly one LF after the end line; any padding, or none, may follow"""

    rule = "ENV-PAD"

    def may_follow(self, after: bytes) -> bool:
        return after == b"\n"


class AllowsOnlyOneFinalLf(Plain):
    """allow at most one LF after the end line; any padding may follow"""

    rule = "ENV-PAD"

    def may_follow(self, after: bytes) -> bool:
        return after in (b"", b"\n")


class RequiresALineEnd(Plain):
    """want an LF straight after the digest; any padding, or none, may follow"""

    rule = "ENV-PAD"

    def may_follow(self, after: bytes) -> bool:
        return after.startswith(b"\n") and super().may_follow(after)
