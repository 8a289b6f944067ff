"""A right joiner and a right splitter for spec/parts.md, in steps that can be replaced singly."""

import re
import sys
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tailseal.envelope import seal, verify

INTACT, TRUNCATED, ALTERED = 0, 20, 21


class Part(NamedTuple):
    number: int
    count: int
    length: int  # This and the digest are the whole's.
    digest: bytes  # 32 bytes, and not their hex digits.
    slice: bytes


class Joiner:
    role = "join"
    version = rb"1"
    ordinal = rb"[1-9][0-9]{0,14}"
    hex_digits = rb"[0-9a-fA-F]{64}"
    end_of_header = rb"\n\n"

    def main(self, paths):
        parts, faults = self.sort_inputs([Path(path).read_bytes() for path in paths])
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

    def sort_inputs(self, inputs):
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

    def open(self, data):
        report = verify(data)
        body = data[report.body_offset :][: report.received_bytes] if report else None
        return report.verdict.exit_code, body

    def parse(self, body):
        pattern = rb"TAILSEAL-PART/%b number=(%b) count=(%b) bytes=(0|%b) sha256=(%b)%b"
        pattern %= (self.version, *[self.ordinal] * 3, self.hex_digits, self.end_of_header)
        if not (found := self.find_header(pattern, body)):
            return None
        numbers = map(self.to_integer, found.group(1, 2, 3))
        return Part(*numbers, bytes.fromhex(found[4].decode()), body[found.end() :])

    def find_header(self, pattern, body):
        return re.match(pattern, body)

    def to_integer(self, digits):
        return int(digits)

    def is_in_range(self, part):
        return part.number <= part.count

    def disagree(self, parts):
        return self.has_two_sets(parts) or self.has_two_slices_for_a_number(parts)

    def has_two_sets(self, parts):
        return not all(self.same_set(parts[0], part) for part in parts)

    def same_set(self, one, other):
        same_sizes = (one.count, one.length) == (other.count, other.length)
        return same_sizes and self.same_set_digest(one.digest, other.digest)

    def same_set_digest(self, one, other):
        return one == other

    def has_two_slices_for_a_number(self, parts):
        last = {part.number: part.slice for part in parts}
        return not all(self.same_slice(part.slice, last[part.number]) for part in parts)

    def same_slice(self, one, other):
        return one == other

    def is_complete(self, parts):
        return len({part.number for part in parts}) == parts[0].count

    def assemble(self, slices, header):
        return b"".join(slices[number] for number in sorted(slices))

    def is_proved(self, whole, header):
        digest = sha256(whole).digest()
        return self.same_length(len(whole), header.length) and self.same_digest(
            digest, header.digest
        )

    def same_length(self, found, stated):
        return found == stated

    def same_digest(self, found, stated):
        return found == stated

    def verdict(self, faults):
        """For a set that lacks a part."""
        return TRUNCATED if all(fault == TRUNCATED for fault in faults) else ALTERED

    def release(self, whole):
        sys.stdout.buffer.write(whole)


class Splitter:
    role = "split"
    smallest_cap = 400
    line_search = 16  # How many bytes back it looks for an LF.
    longest_character = 4

    def main(self, arguments):
        _, cap, _, folder = arguments
        if int(cap) < self.smallest_cap:
            return 1
        whole = self.read()
        slices = self.cut(whole, self.room(whole, int(cap)))
        for number, piece in enumerate(slices, 1):
            part = seal(self.header(number, len(slices), whole) + piece)
            Path(folder, f"part-{number}").write_bytes(part)
        return 0

    def read(self):
        return sys.stdin.buffer.read()

    def header(self, number, count, whole):
        header = b"TAILSEAL-PART/1 number=%d count=%d bytes=%d sha256=%b\n\n"
        return header % (number, count, len(whole), sha256(whole).hexdigest().encode())

    def room(self, whole, cap):
        """Return the length of the longest slice that fits in every part."""
        count = 1
        while True:  # More parts can take a longer header, which makes for more parts.
            header = self.longest_header(count, whole)
            room = max(cap - len(header) - self.envelope_bytes(cap), 1)
            needed = len(self.cut(whole, room))
            if needed <= count:
                return room
            count = needed

    def longest_header(self, count, whole):
        return self.header(count, count, whole)

    def envelope_bytes(self, cap):
        return len(seal(bytes(cap))) - cap

    def cut(self, whole, room):
        slices = []
        while len(whole) > room:
            at = self.after_line_end(whole, room) or self.between_characters(whole, room)
            slices.append(whole[:at])
            whole = whole[at:]
        return [*slices, whole]

    def after_line_end(self, text, room):
        return text.rfind(b"\n", max(room - self.line_search, 0), room) + 1

    def between_characters(self, text, room):
        places = range(room, max(room - self.longest_character, 0), -1)
        return next((at for at in places if not 0x80 <= text[at] < 0xC0), room)
