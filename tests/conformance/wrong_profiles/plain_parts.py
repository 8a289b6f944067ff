"""A right splitter for spec/parts.md, in steps that can be replaced singly."""

import sys
from hashlib import sha256
from pathlib import Path

from tailseal.envelope import seal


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
            self.write(Path(folder, f"part-{number}"), part)
        return 0

    def write(self, path, part):
        path.write_bytes(part)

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
