"""A right implementation in small steps, so that a wrong one can replace just one of them.

A fault is a subclass. Where it can, its step changes what goes in or comes out and leaves the rest
to `super()`, so that a class which inherits from several faults has them all.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from functools import lru_cache
from hashlib import sha256

from tailseal_conformance._cases import Trial
from tailseal_conformance._table import BOM, EXIT_CODES, PAD, TRACE, WIDE_TRACE

WORDS = b"TAILSEAL/1 BEGIN bytes="


_WORTH_REMEMBERING = 1024


class Model(ABC):
    """An implementation that runs in this process, and has no input or output of its own."""

    roles: tuple[str, ...]
    rule = ""  # The one requirement that a fault breaks.

    @abstractmethod
    def run(self, role: str, trial: Trial) -> tuple[int, bytes]:
        """Return the exit code and the output."""


def opened(data: bytes) -> tuple[int, bytes]:
    """Return what a right `open` does. The models of parts and streams ask for the same ones often."""
    return (_open if len(data) < _WORTH_REMEMBERING else _open.__wrapped__)(data)


@lru_cache(4096)
def _open(data: bytes) -> tuple[int, bytes]:
    return Plain().play("open", data)


class Plain(Model):
    roles: tuple[str, ...] = ("verify", "open")
    pad = PAD
    zero = rb"0"  # A length is this, or a first digit and more digits.
    first_digit = rb"[1-9]"
    more_digits = rb"[0-9]{0,14}"
    gap = rb"\n\n"
    traces: tuple[bytes, ...] = (TRACE, WIDE_TRACE)

    def run(self, role: str, trial: Trial) -> tuple[int, bytes]:
        return self.play(role, trial.stdin)

    def play(self, role: str, data: bytes) -> tuple[int, bytes]:
        try:
            if role == "seal":
                return 0, self.seal(self.read(data))
            verdict, body = self.judge(self.read(data))
            return self.exit_code(verdict), self.release(verdict, body) if role == "open" else b""
        except (ValueError, MemoryError):
            return 1, b""

    def read(self, data: bytes) -> bytes:
        return data

    def exit_code(self, verdict: str) -> int:
        return EXIT_CODES[verdict]

    def release(self, verdict: str, body: bytes) -> bytes:
        return body if verdict == "intact" else b""

    def judge(self, data: bytes) -> tuple[str, bytes]:
        rest = self.rest(data)
        begin = re.match(rb"%b(%b)%b" % (WORDS, self.length(), self.gap), rest)
        if not begin:
            return self.judge_without_begin(data, rest), b""
        body, tail = self.take(rest[begin.end() :], self.number(begin[1]))
        if tail is None:
            return self.judge_short_body(body), body
        return self.judge_tail(tail, begin[1], self.digest(body)), body

    def rest(self, data: bytes) -> bytes:
        return self.without_padding(self.without_bom(data))

    def without_bom(self, data: bytes) -> bytes:
        return data.removeprefix(BOM)

    def without_padding(self, text: bytes) -> bytes:
        return text.lstrip(self.pad)

    def length(self) -> bytes:
        return b"%b%b|%b" % (self.first_digit, self.more_digits, self.zero)

    def number(self, digits: bytes) -> int:
        return int(digits[:99])  # Python refuses to convert thousands of digits.

    def take(self, text: bytes, length: int) -> tuple[bytes, bytes | None]:
        return text[:length], text[length:] if len(text) >= length else None

    def judge_short_body(self, body: bytes) -> str:
        return "truncated"

    def digest(self, body: bytes) -> bytes:
        return sha256(body).hexdigest().encode()

    def judge_tail(self, tail: bytes, digits: bytes, digest: bytes) -> str:
        words = b"\nTAILSEAL/1 END bytes=%b sha256=" % digits
        stated, after = tail[len(words) :][:64], tail[len(words) + 64 :]
        if not words.startswith(tail[: len(words)]):
            return "altered"
        if len(stated) < 64:
            return (
                "truncated" if self.agrees_so_far(self.fold(stated), digest, stated) else "altered"
            )
        is_proved = self.agrees(self.fold(stated), digest) and self.may_follow(after)
        return "intact" if is_proved else "altered"

    def fold(self, stated: bytes) -> bytes:
        return stated.lower()

    def agrees_so_far(self, folded: bytes, digest: bytes, stated: bytes) -> bool:
        return digest.startswith(folded)

    def agrees(self, folded: bytes, digest: bytes) -> bool:
        decoded = self.decode(folded)
        return decoded is not None and self.is_same(decoded, bytes.fromhex(digest.decode()))

    def decode(self, digits: bytes) -> bytes | None:
        return bytes.fromhex(digits.decode()) if re.fullmatch(b"[0-9a-f]*", digits) else None

    def is_same(self, stated: bytes, right: bytes) -> bool:
        return stated == right

    def may_follow(self, after: bytes) -> bool:
        return not after.strip(self.pad)

    def judge_without_begin(self, data: bytes, rest: bytes) -> str:
        if self.is_cut(data, rest):
            return "truncated"
        if self.is_other_version(rest):
            return "unsupported"
        return "altered" if self.has_trace(data) else "unsealed"

    def is_cut(self, data: bytes, rest: bytes) -> bool:
        unfinished = re.fullmatch(rb"%b(?:%b)\n?" % (WORDS, self.length()), rest)
        return data in (BOM[:1], BOM[:2]) or WORDS.startswith(rest) or bool(unfinished)

    def is_other_version(self, rest: bytes) -> bool:
        version = re.match(rb"TAILSEAL/([0-9]+)", rest)
        return version is not None and version[1] != b"1"

    def has_trace(self, data: bytes) -> bool:
        return any(trace in data for trace in self.traces)

    def seal(self, body: bytes) -> bytes:
        return self.frame(body, len(body), self.digest(body))

    def frame(self, body: bytes, length: int, digest: bytes) -> bytes:
        end = b"TAILSEAL/1 END bytes=%d sha256=%b" % (length, digest)
        return b"%b%d\n\n%b\n%b\n" % (WORDS, length, body, end)
