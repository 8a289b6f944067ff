"""Faults in telling a cut from a change."""

from __future__ import annotations

import re

from tailseal_conformance._table import BOM
from tailseal_conformance._wrong.plain import WORDS, Plain


class CallsEmptyUnsealed(Plain):
    """call input unsealed that is empty, or only padding; it could still become intact, so it is truncated"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return bool(rest) and super().is_cut(data, rest)


class CallsOnlyPaddingUnsealed(Plain):
    """call input unsealed that is only padding or a byte order mark; it could still become intact"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return bool(rest or not data) and super().is_cut(data, rest)


class MissesPartialBom(Plain):
    """miss that part of a byte order mark could still become intact"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return data not in (BOM[:1], BOM[:2]) and super().is_cut(data, rest)


class MissesCutBeginLine(Plain):
    """miss a cut inside the begin line; it is truncated while it is right so far"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return not rest and super().is_cut(data, rest)


class MissesCutBeforeTheTrace(Plain):
    """call the first letters of TAILSEAL/ unsealed; they could still become intact"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return not (rest and b"TAILSEAL".startswith(rest)) and super().is_cut(data, rest)


class MissesCutInTheLength(Plain):
    """miss a cut in or after the digits of the length; until the second LF, it is truncated"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return len(rest) <= len(WORDS) and super().is_cut(data, rest)


class MissesCutBetweenTheLfs(Plain):
    """miss a cut between the two LFs after the begin line; it is truncated"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return not rest.endswith(b"\n") and super().is_cut(data, rest)


class CallsAnyOpenBeginLineCut(Plain):
    """call a wrong, unfinished begin line truncated; that holds only while it is right so far"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return (rest.startswith(WORDS) and b"\n" not in rest) or super().is_cut(data, rest)


class CallsAnyCutLengthTruncated(Plain):
    """call a cut after any digits truncated; a leading zero or a sixteenth digit is altered already"""

    rule = "ENV-TRUNCATED"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        return bool(re.fullmatch(WORDS + rb"[0-9]+\n?", rest)) or super().is_cut(data, rest)


class CallsAnyBadBeginLineCut(Plain):
    """call input truncated whenever no begin line matches; it is only if added bytes could mend it"""

    rule = "ENV-TRUNCATED"

    def judge_without_begin(self, data: bytes, rest: bytes) -> str:
        return super().judge_without_begin(data, rest).replace("altered", "truncated")


class CallsAnyBadEndLineCut(Plain):
    """call input truncated whenever no end line matches; it is only if added bytes could mend it"""

    rule = "ENV-TRUNCATED"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        verdict = super().judge_tail(tail, digits, digest)
        matches = re.search(rb"TAILSEAL/1 END bytes=[0-9]+ sha256=[0-9a-fA-F]{64}\b", tail)
        return "truncated" if verdict == "altered" and not matches else verdict


class CallsAShortBodyAltered(Plain):
    """call a short body altered; input that ends inside the declared length is truncated"""

    rule = "ENV-TRUNCATED"

    def judge_short_body(self, body: bytes) -> str:
        return "altered"


class LooksForTheEndLineInAShortBody(Plain):
    """call a short body altered if it holds an end line; it is truncated whatever it holds"""

    rule = "ENV-TRUNCATED"

    def judge_short_body(self, body: bytes) -> str:
        return "altered" if b"\nTAILSEAL/1 END" in body else super().judge_short_body(body)


class CallsAShortEndTruncated(Plain):
    """call every short end line truncated; that holds only while it is right so far"""

    rule = "ENV-TRUNCATED"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        short = len(tail) < 94 + len(digits)
        return "truncated" if short else super().judge_tail(tail, digits, digest)


class CallsAShortEndAltered(Plain):
    """call a cut in the end line altered; it is truncated while it is right so far"""

    rule = "ENV-TRUNCATED"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        return super().judge_tail(tail, digits, digest).replace("truncated", "altered")


class TrimsACutEndLine(Plain):
    """trim an unfinished end line before judging it; padding there is a wrong byte, so it is altered"""

    rule = "ENV-TRUNCATED"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        verdict = super().judge_tail(tail, digits, digest)
        trimmed = super().judge_tail(tail.rstrip(self.pad), digits, digest)
        return "truncated" if trimmed == "truncated" else verdict


class FoldsACutEndLine(Plain):
    """ignore case in an unfinished end line; only the digest may differ in case"""

    rule = "ENV-END"

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        line = b"\nTAILSEAL/1 END bytes=%b sha256=%b" % (digits, digest)
        is_cut = len(tail) < len(line) and line.lower().startswith(tail.lower())
        return super().judge_tail(line[: len(tail)] if is_cut else tail, digits, digest)


class IgnoresPartialDigest(Plain):
    """call every unfinished digest truncated; one that is already wrong is altered"""

    rule = "ENV-TRUNCATED"

    def agrees_so_far(self, folded: bytes, digest: bytes, stated: bytes) -> bool:
        return True


class ChecksOnlyThatAPartialDigestIsHex(Plain):
    """call every unfinished digest truncated; one that is already wrong is altered"""

    rule = "ENV-TRUNCATED"

    def agrees_so_far(self, folded: bytes, digest: bytes, stated: bytes) -> bool:
        return bool(re.fullmatch(b"[0-9a-f]*", folded))


class ComparesPartialDigestCase(Plain):
    """compare an unfinished digest with its case; a cut one can be in upper case too"""

    rule = "ENV-DIGEST-CASE"

    def agrees_so_far(self, folded: bytes, digest: bytes, stated: bytes) -> bool:
        return super().agrees_so_far(stated, digest, stated)
