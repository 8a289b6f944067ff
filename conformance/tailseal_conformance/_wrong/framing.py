"""Faults between the begin line and the end of the input."""

from __future__ import annotations

import re

from tailseal_conformance._wrong.plain import Plain


class TrimsTheBody(Plain):
    """trim the body before hashing it; hash exactly the declared bytes"""

    def digest(self, body: bytes) -> bytes:
        return super().digest(body.strip())


class TrimsTheLastNewline(Plain):
    """drop the final newline of the body; only the LF after the declared bytes is framing"""

    def digest(self, body: bytes) -> bytes:
        return super().digest(body.rstrip(b"\n"))


class CountsCharacters(Plain):
    """count characters; the length is in bytes"""

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        characters = text.decode("utf-8", "surrogateescape")
        if len(characters) < length:
            return text, None
        return super().take(text, len(characters[:length].encode("utf-8", "surrogateescape")))


class SearchesForTheEndLine(Plain):
    """search for the end line; take exactly the declared number of bytes"""

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        at = text.find(b"\nTAILSEAL/1 END")
        return super().take(text, length if at < 0 else at)


class SearchesFromTheEnd(Plain):
    """search for the end line; take exactly the declared number of bytes"""

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        at = text.rfind(b"\nTAILSEAL/1 END")
        return super().take(text, length if at < 0 else at)


class AllocatesTheLength(Plain):
    """allocate the declared length; hash the body in pieces as it arrives"""

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        if length >= 1 << 31:
            raise MemoryError
        return super().take(text, length)


class WrapsAt32Bits(Plain):
    """keep the length in 32 bits; it needs 50"""

    def number(self, digits: bytes) -> int:
        return int(digits) % (1 << 32)


class AllowsLeadingZeros(Plain):
    """accept a length with a leading zero; only 0 itself starts with one"""

    length = rb"[0-9]{1,15}"


class AllowsAnyLength(Plain):
    """accept a length of more than 15 digits"""

    length = rb"0|[1-9][0-9]{0,30}"


class RejectsEmptyBody(Plain):
    """reject a length of 0; an empty body is a body"""

    length = rb"[1-9][0-9]{0,14}"


class AllowsCrlfInBegin(Plain):
    """accept CRLF after the begin line; only two LFs may follow it"""

    gap = rb"\r?\n\r?\n"


class SkipsBlankLines(Plain):
    """skip blank lines after the begin line; the body starts after exactly two LFs"""

    gap = rb"\n\n+"


class ComparesDigestCase(Plain):
    """compare the digest with its case; accept upper case too"""

    def agrees(self, stated: bytes, digest: bytes) -> bool:
        return digest.startswith(stated)


class IgnoresTheDigest(Plain):
    """accept any digest; compare it with the SHA-256 of the body"""

    def agrees(self, stated: bytes, digest: bytes) -> bool:
        return bool(re.fullmatch(rb"[0-9a-fA-F]*", stated))


class ComparesHalfTheDigest(Plain):
    """compare only the start of the digest; compare all 64 digits"""

    def agrees(self, stated: bytes, digest: bytes) -> bool:
        return super().agrees(stated[:32], digest)


class IgnoresPartialDigest(Plain):
    """call every unfinished digest truncated; one that is already wrong is altered"""

    def agrees(self, stated: bytes, digest: bytes) -> bool:
        return len(stated) < 64 or super().agrees(stated, digest)


class FoldsCaseByBit(Plain):
    """fold case with `| 0x20`, which turns control bytes into digits; fold only A to F"""

    def agrees(self, stated: bytes, digest: bytes) -> bool:
        return digest.startswith(bytes(byte | 0x20 for byte in stated))


class FoldsTheWholeEndLine(Plain):
    """ignore case in the whole end line; only the digest may differ in case"""

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        tail = re.sub(
            rb"(?i)\A\ntailseal/1 end bytes=([0-9]+) sha256=",
            rb"\nTAILSEAL/1 END bytes=\1 sha256=",
            tail,
        )
        return super().judge_tail(tail, digits, digest)


class IgnoresTheEndLength(Plain):
    """ignore the end line's length; it has to be the same digits as the begin line's"""

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        stated = re.match(rb"\nTAILSEAL/1 END bytes=([0-9]+)", tail)
        return super().judge_tail(tail, stated[1] if stated else digits, digest)


class CallsAShortEndTruncated(Plain):
    """call every short end line truncated; that holds only while it is right so far"""

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        short = len(tail) < 94 + len(digits)
        return "truncated" if short else super().judge_tail(tail, digits, digest)


class CallsAShortEndAltered(Plain):
    """call a cut in the end line altered; it is truncated while it is right so far"""

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        return super().judge_tail(tail, digits, digest).replace("truncated", "altered")


class IgnoresWhatFollows(Plain):
    """stop at the end line; read to the end, where only padding may follow"""

    def may_follow(self, after: bytes) -> bool:
        return True


class ChecksOneBufferAfter(Plain):
    """check only the start of what follows the end line; read to the end"""

    def may_follow(self, after: bytes) -> bool:
        return super().may_follow(after[:4096])


class RequiresOneFinalLf(Plain):
    """want exactly one LF after the end line; any padding, or none, may follow"""

    def may_follow(self, after: bytes) -> bool:
        return after == b"\n"
