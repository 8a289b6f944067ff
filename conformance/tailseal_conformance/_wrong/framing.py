"""Faults with the begin line, the length, the body and the words of the end line."""

from __future__ import annotations

import re

from tailseal_conformance._wrong.plain import Plain


class TrimsTheBody(Plain):
    """trim the body before hashing it; hash exactly the declared bytes"""

    rule = "ENV-RAW"

    def digest(self, body: bytes) -> bytes:
        return super().digest(body.strip())


class TrimsTheLastNewline(Plain):
    """drop the final newline of the body; only the LF after the declared bytes is framing"""

    rule = "ENV-END"

    def digest(self, body: bytes) -> bytes:
        return super().digest(body.rstrip(b"\n"))


class HashesTheLastLf(Plain):
    """hash the LF before the end line too; it is no part of the body"""

    rule = "ENV-END"
    roles = ("verify", "open", "seal")

    def digest(self, body: bytes) -> bytes:
        return super().digest(body + b"\n")


class CountsCharacters(Plain):
    """count characters; the length is in bytes"""

    rule = "ENV-FRAME"

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        characters = text.decode("utf-8", "surrogateescape")
        if len(characters) < length:
            return text, None
        return super().take(text, len(characters[:length].encode("utf-8", "surrogateescape")))


class SearchesForTheEndLine(Plain):
    """search for the end line; take exactly the declared number of bytes"""

    rule = "ENV-FRAME"

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        at = text.find(b"\nTAILSEAL/1 END")
        return super().take(text, length if at < 0 else at)


class SearchesFromTheEnd(Plain):
    """search for the end line; take exactly the declared number of bytes"""

    rule = "ENV-FRAME"

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        at = text.rfind(b"\nTAILSEAL/1 END")
        return super().take(text, length if at < 0 else at)


class AllocatesTheLength(Plain):
    """fail on a large declared length; keep it in 64 bits, and allocate nothing from it"""

    rule = "ENV-ALLOCATE"

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        if length >= 1 << 31:
            raise MemoryError
        return super().take(text, length)


class WrapsAt32Bits(Plain):
    """keep the length in 32 bits; it needs 50"""

    rule = "ENV-LENGTH"

    def number(self, digits: bytes) -> int:
        return super().number(digits) % (1 << 32)


class RejectsLargeLengths(Plain):
    """reject a length that does not fit in 32 bits; it needs 50"""

    rule = "ENV-LENGTH"

    def judge(self, data: bytes) -> tuple[str, bytes]:
        declared = re.match(rb"TAILSEAL/1 BEGIN bytes=([0-9]{10,15})\n\n", self.rest(data))
        return ("altered", b"") if declared and int(declared[1]) >> 31 else super().judge(data)


class AllowsLeadingZeros(Plain):
    """accept a length with a leading zero; only 0 itself starts with one"""

    rule = "ENV-LENGTH"
    first_digit = rb"[0-9]"


class AllowsAnyLength(Plain):
    """accept a length of more than 15 digits"""

    rule = "ENV-LENGTH"
    more_digits = rb"[0-9]*"


class AllowsTooFewDigits(Plain):
    """reject a length of 15 digits; only a sixteenth is too many"""

    rule = "ENV-LENGTH"
    more_digits = rb"[0-9]{0,13}"


class AllowsASign(Plain):
    """accept a sign before the length, as a library's parser does; it is digits alone"""

    rule = "ENV-LENGTH"

    def length(self) -> bytes:
        return rb"\+?(?:%b)|-0" % super().length()


class RejectsEmptyBody(Plain):
    """reject a length of 0; an empty body is a body"""

    rule = "ENV-LENGTH"
    zero = rb"(?!)"  # This matches nothing.


class AllowsCrlfInBegin(Plain):
    """accept CRLF after the begin line; only two LFs may follow it"""

    rule = "ENV-BEGIN"
    gap = rb"\r?\n\r?\n"


class SkipsBlankLines(Plain):
    """skip blank lines after the begin line; the body starts after exactly two LFs"""

    rule = "ENV-FRAME"
    gap = rb"\n\n+"


class ExpectsOneLf(Plain):
    """expect one LF after the begin line; the body starts after two"""

    rule = "ENV-BEGIN"
    gap = rb"\n"


class FoldsTheWholeEndLine(Plain):
    """ignore case in the whole end line; only the digest may differ in case"""

    rule = "ENV-END"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        tail = re.sub(
            rb"(?i)\A\ntailseal/1 end bytes=([0-9]+) sha256=",
            rb"\nTAILSEAL/1 END bytes=\1 sha256=",
            tail,
        )
        return super().judge_tail(tail, digits, digest)


class IgnoresTheEndLength(Plain):
    """ignore the end line's length; it has to be the same digits as the begin line's"""

    rule = "ENV-SAME-LENGTH"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        stated = re.match(rb"\nTAILSEAL/1 END bytes=([0-9]+)", tail)
        return super().judge_tail(tail, stated[1] if stated else digits, digest)


class ComparesTheStartOfTheLengths(Plain):
    """compare only the first digits of the two lengths; compare them all"""

    rule = "ENV-SAME-LENGTH"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        words = b"\nTAILSEAL/1 END bytes=" + digits[:2]
        if len(digits) > 2 and tail.startswith(words):
            tail = words + digits[2:] + tail[len(words) + len(digits) - 2 :]
        return super().judge_tail(tail, digits, digest)


class ComparesLengthsAsNumbers(Plain):
    """compare the two lengths as numbers; the end line's has to be the same digits"""

    rule = "ENV-SAME-LENGTH"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        tail = re.sub(rb"\A(\nTAILSEAL/1 END bytes=)0+(?=[0-9])", rb"\1", tail)
        return super().judge_tail(tail, digits.lstrip(b"0") or b"0", digest)
