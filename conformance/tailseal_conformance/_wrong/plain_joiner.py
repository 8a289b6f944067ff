"""A right joiner of parts in small steps, so that a wrong one can replace just one of them."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import NamedTuple

from tailseal_conformance._cases import Trial
from tailseal_conformance._wrong.plain import Model, opened

INTACT, TRUNCATED, ALTERED = 0, 20, 21


class Part(NamedTuple):
    number: int
    total: int
    length: int  # This and the digest are the whole's.
    digest: bytes  # 32 bytes, and not their hex digits.
    slice: bytes


class Joiner(Model):
    roles = ("join",)
    version = rb"1"
    ordinal = rb"[1-9][0-9]{0,14}"
    hex_digits = rb"[0-9a-fA-F]{64}"
    end_of_header = rb"\n\n"

    output = b""

    def run(self, role: str, trial: Trial) -> tuple[int, bytes]:
        joiner = type(self)()
        return joiner.join([file for file in trial.files if isinstance(file, bytes)]), joiner.output

    def join(self, inputs: list[bytes]) -> int:
        parts, faults = self.sort_inputs(inputs)
        if not parts:
            return self.verdict(faults)
        if self.disagree(parts):
            return ALTERED
        slices = {part.number: part.slice for part in parts}
        if not self.is_complete(parts):
            return self.verdict(faults)
        whole = self.assemble(slices, parts[0])
        if not self.is_proved(whole, parts[0]):
            return ALTERED
        self.release(whole)
        return INTACT

    def sort_inputs(self, inputs: list[bytes]) -> tuple[list[Part], list[int]]:
        """Return the parts, and the exit code that each other input would get alone."""
        parts, faults = [], []
        for data in inputs:
            exit_code, body = self.open(data)
            if exit_code != INTACT:
                faults.append(exit_code)
            elif (part := self.parse(body)) and self.is_in_range(part):
                parts.append(part)
            else:
                faults.append(ALTERED)
        return parts, faults

    def open(self, data: bytes) -> tuple[int, bytes]:
        return opened(data)

    def parse(self, body: bytes) -> Part | None:
        pattern = rb"TAILSEAL-PART/%b number=(%b) count=(%b) bytes=(0|%b) sha256=(%b)%b"
        pattern %= (
            self.version,
            self.ordinal,
            self.ordinal,
            self.ordinal,
            self.hex_digits,
            self.end_of_header,
        )
        if not (found := self.find_header(pattern, body)):
            return None
        number, total, length = map(self.to_integer, found.group(1, 2, 3))
        return Part(number, total, length, bytes.fromhex(found[4].decode()), body[found.end() :])

    def find_header(self, pattern: bytes, body: bytes) -> re.Match[bytes] | None:
        return re.match(pattern, body)

    def to_integer(self, digits: bytes) -> int:
        return int(digits)

    def is_in_range(self, part: Part) -> bool:
        return part.number <= part.total

    def disagree(self, parts: list[Part]) -> bool:
        return self.has_two_sets(parts) or self.has_two_slices_for_a_number(parts)

    def has_two_sets(self, parts: list[Part]) -> bool:
        return not all(self.same_set(parts[0], part) for part in parts)

    def same_set(self, one: Part, other: Part) -> bool:
        same_sizes = (one.total, one.length) == (other.total, other.length)
        return same_sizes and self.same_set_digest(one.digest, other.digest)

    def same_set_digest(self, one: bytes, other: bytes) -> bool:
        return one == other

    def has_two_slices_for_a_number(self, parts: list[Part]) -> bool:
        last = {part.number: part.slice for part in parts}
        return not all(self.same_slice(part.slice, last[part.number]) for part in parts)

    def same_slice(self, one: bytes, other: bytes) -> bool:
        return one == other

    def is_complete(self, parts: list[Part]) -> bool:
        return len({part.number for part in parts}) == parts[0].total

    def assemble(self, slices: dict[int, bytes], header: Part) -> bytes:
        return b"".join(slices[number] for number in sorted(slices))

    def is_proved(self, whole: bytes, header: Part) -> bool:
        digest = sha256(whole).digest()
        return self.same_length(len(whole), header.length) and self.same_digest(
            digest, header.digest
        )

    def same_length(self, found: int, stated: int) -> bool:
        return found == stated

    def same_digest(self, found: bytes, stated: bytes) -> bool:
        return found == stated

    def verdict(self, faults: list[int]) -> int:
        """For a set that lacks a part."""
        return TRUNCATED if all(fault == TRUNCATED for fault in faults) else ALTERED

    def release(self, whole: bytes) -> None:
        self.output += whole
