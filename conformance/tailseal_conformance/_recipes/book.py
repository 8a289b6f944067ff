"""What recipes write with."""

from __future__ import annotations

from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from typing import Any

from tailseal._support.text import to_json
from tailseal_conformance._table import EXIT_CODES

BODY = b"Do not publish.\n"


def digest_of(body: bytes) -> bytes:
    return sha256(body).hexdigest().encode()


def begin(length: int | bytes) -> bytes:
    return b"TAILSEAL/1 BEGIN bytes=%b\n\n" % _digits(length)


def end(length: int | bytes, digest: bytes) -> bytes:
    return b"\nTAILSEAL/1 END bytes=%b sha256=%b\n" % (_digits(length), digest)


def _digits(length: int | bytes) -> bytes:
    return length if isinstance(length, bytes) else b"%d" % length


def sealed(
    body: bytes = BODY, *, length: int | bytes | None = None, digest: bytes | None = None
) -> bytes:
    """Build an envelope, with a false length or digest if one is given."""
    length = len(body) if length is None else length
    return begin(length) + body + end(length, digest_of(body) if digest is None else digest)


def prose(size: int) -> bytes:
    """Return numbered lines of text, so that no two blocks of it are alike."""
    lines = (b"Step %05d: check the figures.\n" % number for number in range(size // 31 + 1))
    return b"".join(lines)[:size]


def body_with(byte: int, *, at: int) -> bytes:
    """Return the first of the bodies "0", "1" and so on whose digest has this byte in this place."""
    bodies = (b"%d\n" % number for number in count())
    return next(body for body in bodies if sha256(body).digest()[at] == byte)


def other_digit(digest: bytes, at: int) -> bytes:
    return digest[:at] + (b"1" if digest[at : at + 1] == b"0" else b"0") + digest[at + 1 :]


GOOD = sealed()
DIGEST = digest_of(BODY)


@dataclass(frozen=True)
class Draft:
    family: str
    id: str
    purpose: str
    requirements: list[str]
    roles: list[str]
    file: str
    data: bytes
    expected: dict[str, Any]


@dataclass
class Book:
    """Collects vectors. `rules` are requirement ids without their prefix, between spaces."""

    drafts: list[Draft] = field(default_factory=list)

    def intact(
        self,
        name: str,
        purpose: str,
        rules: str,
        body: bytes = BODY,
        *,
        before: bytes = b"",
        after: bytes = b"\n",
        digest: bytes | None = None,
        family: str = "intact",
    ) -> None:
        data = before + sealed(body, digest=digest)[:-1] + after
        place = {"body_offset": len(before + begin(len(body))), "body_bytes": len(body)}
        rules, roles = f"{rules} INTACT RELEASE", ["verify", "open"]
        if data == sealed(body):
            rules, roles = f"{rules} WRITE WRITE-RAW", [*roles, "seal"]
        self._envelope(family, name, purpose, rules, roles, data, {**outcome("intact"), **place})

    def truncated(self, name: str, purpose: str, rules: str, data: bytes, family: str = "") -> None:
        self._rejected("truncated", name, purpose, rules, data, family)

    def altered(self, name: str, purpose: str, rules: str, data: bytes, family: str = "") -> None:
        self._rejected("altered", name, purpose, rules, data, family)

    def unsealed(self, name: str, purpose: str, rules: str, data: bytes) -> None:
        self._rejected("unsealed", name, purpose, rules, data, "")

    def unsupported(self, name: str, purpose: str, rules: str, data: bytes) -> None:
        self._rejected("unsupported", name, purpose, rules, data, "")

    def _rejected(
        self, verdict: str, name: str, purpose: str, rules: str, data: bytes, family: str
    ) -> None:
        rules = f"{rules} {verdict.upper()}"
        self._envelope(
            family or verdict, name, purpose, rules, ["verify", "open"], data, outcome(verdict)
        )

    def _envelope(
        self,
        family: str,
        name: str,
        purpose: str,
        rules: str,
        roles: list[str],
        data: bytes,
        expected: dict[str, Any],
    ) -> None:
        ids, full_name = _ids("ENV", rules), f"{family}-{name}"
        self.drafts.append(
            Draft(family, full_name, purpose, ids, roles, f"{full_name}.bin", data, expected)
        )

    def scenario(
        self,
        roles: str,
        family: str,
        name: str,
        purpose: str,
        rules: str,
        content: dict[str, Any],
        expected: dict[str, Any],
    ) -> None:
        """Add a vector that is a JSON file. `rules` starts with the prefix of its ids."""
        prefix, _, rules = rules.partition(": ")
        data, full_name = to_json(content, indent=1).encode() + b"\n", f"{family}-{name}"
        ids = _ids(prefix, rules)
        self.drafts.append(
            Draft(
                family, full_name, purpose, ids, roles.split(), f"{full_name}.json", data, expected
            )
        )


def outcome(verdict: str) -> dict[str, Any]:
    return {"verdict": verdict, "exit_code": EXIT_CODES[verdict]}


def _ids(prefix: str, rules: str) -> list[str]:
    return [f"{prefix}-{rule}" for rule in dict.fromkeys(rules.split())]
