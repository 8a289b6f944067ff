"""A right writer for spec/stream.md, in steps that can be replaced singly."""

import codecs
import os
import sys

from tailseal.envelope import seal


class Writer:
    role = "seal-stream"
    most_data = 1 << 20
    first_number = 1
    longest_character = 4

    def main(self, arguments):
        self.id, self.number, waiting = self.new_id(), self.first_number, b""
        while more := self.read():
            waiting += more
            while size := self.ready(waiting[: self.most_data]):
                self.send(waiting[:size])
                waiting = waiting[size:]
        self.finish(waiting)
        return 0

    def new_id(self):
        return os.urandom(8).hex().encode()

    def read(self):
        return os.read(0, 1 << 22)

    def ready(self, data):
        """Return how much can be sent: all but the start of a character."""
        try:
            whole = codecs.utf_8_decode(data, "strict", False)[1]
        except UnicodeDecodeError:
            return len(data)
        return whole if len(data) - whole < self.longest_character else len(data)

    def send(self, data, mark=b""):
        header = b"TAILSEAL-STREAM/1 id=%b number=%d%b\n\n" % (self.id, self.number, mark)
        self.number += 1
        self.write(seal(header + data))

    def write(self, data):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def finish(self, held_back):
        self.send(held_back, b" last")
