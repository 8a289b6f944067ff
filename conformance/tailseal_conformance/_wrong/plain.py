"""A right implementation in small steps, so that a wrong one can replace just one of them."""

from __future__ import annotations

import re
from hashlib import sha256

from tailseal_conformance._table import BOM, EXIT_CODES, PAD, TRACE, WIDE_TRACE

_WORDS = b"TAILSEAL/1 BEGIN bytes="


class Plain:
    roles: tuple[str, ...] = ("verify", "open")
    pad = PAD
    length = rb"0|[1-9][0-9]{0,14}"
    gap = rb"\n\n"
    traces: tuple[bytes, ...] = (TRACE, WIDE_TRACE)

    def play(self, role: str, data: bytes) -> tuple[int, bytes]:
        """Return the exit code and the output."""
        try:
            if role == "seal":
                return 0, self.seal(self.read(data))
            verdict, body = self.judge(self.read(data))
            return EXIT_CODES[verdict], self.release(verdict, body) if role == "open" else b""
        except (ValueError, MemoryError):
            return 1, b""

    def read(self, data: bytes) -> bytes:
        return data

    def release(self, verdict: str, body: bytes) -> bytes:
        return body if verdict == "intact" else b""

    def judge(self, data: bytes) -> tuple[str, bytes]:
        rest = self.rest(data)
        begin = re.match(rb"%b(%b)%b" % (_WORDS, self.length, self.gap), rest)
        if not begin:
            return self.judge_without_begin(data, rest), b""
        length = self.number(begin[1])
        body, tail = self.take(rest[begin.end() :], length)
        if tail is None:
            return "truncated", body
        return self.judge_tail(tail, begin[1], self.digest(body)), body

    def rest(self, data: bytes) -> bytes:
        return data.removeprefix(BOM).lstrip(self.pad)

    def number(self, digits: bytes) -> int:
        return int(digits)

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        return text[:length], text[length:] if len(text) >= length else None

    def digest(self, body: bytes) -> bytes:
        return sha256(body).hexdigest().encode()

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        words = b"\nTAILSEAL/1 END bytes=%b sha256=" % digits
        stated, after = tail[len(words) :][:64], tail[len(words) + 64 :]
        if not (words.startswith(tail[: len(words)]) and self.agrees(stated, digest)):
            return "altered"
        if len(stated) < 64:
            return "truncated"
        return "intact" if self.may_follow(after) else "altered"

    def agrees(self, stated: bytes, digest: bytes) -> bool:
        return digest.startswith(stated.lower())

    def may_follow(self, after: bytes) -> bool:
        return not after.strip(self.pad)

    def judge_without_begin(self, data: bytes, rest: bytes) -> str:
        if self.is_cut(data, rest):
            return "truncated"
        if self.is_other_version(rest):
            return "unsupported"
        return "altered" if self.has_trace(data) else "unsealed"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        unfinished = re.fullmatch(rb"%b(?:%b)\n?" % (_WORDS, self.length), rest)
        return BOM.startswith(data) or _WORDS.startswith(rest) or bool(unfinished)

    def is_other_version(self, rest: bytes) -> bool:
        version = re.match(rb"TAILSEAL/([0-9]+)", rest)
        return version is not None and version[1] != b"1"

    def has_trace(self, data: bytes) -> bool:
        return any(trace in data for trace in self.traces)

    def seal(self, body: bytes) -> bytes:
        return self.frame(body, len(body), self.digest(body))

    def frame(self, body: bytes, length: int, digest: bytes) -> bytes:
        return b"%b%d\n\n%b\nTAILSEAL/1 END bytes=%d sha256=%b\n" % (
            _WORDS,
            length,
            body,
            length,
            digest,
        )
