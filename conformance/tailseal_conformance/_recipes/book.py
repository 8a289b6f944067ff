"""What recipes write with."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from typing import Any

from tailseal._support.text import to_json
from tailseal_conformance._table import EXIT_CODES, LAST_VERSION

BODY = b"Do not publish.\n"
# Valid text that a guess at "is this text?", or a table of first bytes, can get wrong.
ODD_CHARACTERS = "\x80\u07ff\u0800\ud7ff\ue000\ufeff\ufffd\uffff\U00010000\U00040000\U0010ffff"
NEVER_ASSIGNED = b"%d" % (LAST_VERSION + 1)
_ASSIGNABLE = re.compile(rb"(?:TAILSEAL[-A-Z]*/|tailseal: )([2-%d])(?![0-9])" % LAST_VERSION)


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
    other_version: int | None = None


@dataclass
class Book:
    """Collects one version's vectors. `rules` are requirement ids without their prefix, between spaces.

    Past version 1, the prefix has the version in it, as ENV2 does, and so does each vector's id.
    """

    version: int = 1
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
        self.envelope(family, name, purpose, rules, roles, data, {**outcome("intact"), **place})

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
        rules += f" {verdict.upper()}" * (self.version == 1)  # Which has a rule for each verdict.
        about = purpose, rules, ["verify", "open"]
        self.envelope(family or verdict, name, *about, data, outcome(verdict))
        if other := self._other_version_in(data):  # A reader of that version is given this twin.
            twin = re.sub(b"(?<=TAILSEAL/)%d" % other, NEVER_ASSIGNED, data)
            name, purpose = f"{name}-never-assigned", f"{purpose} Here the version is 9."
            self.envelope(family or verdict, name, purpose, *about[1:], twin, outcome(verdict))

    def envelope(
        self,
        family: str,
        name: str,
        purpose: str,
        rules: str,
        roles: list[str],
        data: bytes,
        expected: dict[str, Any],
    ) -> None:
        """Add a vector that is one input, of any version's syntax."""
        other = None if "body_offset" in expected else self._other_version_in(data)
        ids, full_name = self._ids("ENV", rules), self._full_name(family, name)
        file = f"{full_name}.bin"
        self.drafts.append(
            Draft(family, full_name, purpose, ids, roles, file, data, expected, other)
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
        data, full_name = to_json(content, indent=1).encode() + b"\n", self._full_name(family, name)
        about = family, full_name, purpose, self._ids(prefix, rules), roles.split()
        other = self._other_version_in(data)
        self.drafts.append(Draft(*about, f"{full_name}.json", data, expected, other))

    def _other_version_in(self, data: bytes) -> int | None:
        """Return a version that `data` names, is not this one, and could be assigned some day."""
        return min(
            {int(digit) for digit in _ASSIGNABLE.findall(data)} - {self.version}, default=None
        )

    def _full_name(self, family: str, name: str) -> str:
        return f"v{self.version}-" * (self.version > 1) + f"{family}-{name}"

    def _ids(self, prefix: str, rules: str) -> list[str]:
        prefix += str(self.version) * (self.version > 1)
        return [f"{prefix}-{rule}" for rule in dict.fromkeys(rules.split())]


def outcome(verdict: str) -> dict[str, Any]:
    return {"verdict": verdict, "exit_code": EXIT_CODES[verdict]}
