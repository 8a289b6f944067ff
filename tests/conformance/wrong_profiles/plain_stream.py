"""A right reader, receiver and writer for spec/stream.md, in steps that can be replaced singly."""

import codecs
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from tailseal.envelope import seal, verify

INTACT, FAILED, TRUNCATED, ALTERED = 0, 1, 20, 21
BOM = b"\xef\xbb\xbf"
END_LINE = b"\nTAILSEAL/1 END bytes=%b sha256=" + b"0" * 64


class Frame(NamedTuple):
    id: bytes
    number: int
    is_last: bool
    data: bytes


class Sequencer:
    """What a reader of a pipe and a receiver share."""

    version = rb"1"
    id_digits = rb"[0-9a-f]{16}"
    ordinal = rb"[1-9][0-9]{0,14}"
    end_of_header = rb"\n\n"

    def __init__(self):
        self.id = self.last = None
        self.read = {}
        self.released = 0
        self.has_conflict = False

    def body_of(self, envelope):
        report = verify(envelope)
        return envelope[report.body_offset :][: report.received_bytes] if report else None

    def parse(self, body):
        pattern = rb"TAILSEAL-STREAM/%b id=(%b) number=(%b)( last)?%b"
        pattern %= (self.version, self.id_digits, self.ordinal, self.end_of_header)
        found = re.match(pattern, body)
        return found and Frame(found[1], int(found[2]), bool(found[3]), body[found.end() :])

    def offer(self, frame):
        """Return whether the frame was without fault."""
        if not frame or not self.is_ours(frame):
            return False
        if frame.number in self.read:
            return self.drop(frame)
        if self.has_conflict or self.is_above_last(frame) or self.is_last_too_early(frame):
            self.has_conflict = True
            return False
        self.take(frame)
        self.release()
        return True

    def is_ours(self, frame):
        return self.id in (None, frame.id)

    def drop(self, frame):
        return True

    def is_above_last(self, frame):
        return self.last is not None and frame.number > self.last

    def is_last_too_early(self, frame):
        return frame.is_last and frame.number < max(self.read, default=0)

    def take(self, frame):
        self.id, self.read[frame.number] = self.id or frame.id, frame.data
        if frame.is_last:
            self.last = frame.number

    def release(self):
        while self.released + 1 in self.read:
            self.released += 1
            self.write(self.read[self.released])

    def write(self, data):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def is_whole(self):
        return self.released == self.last

    def verdict(self):
        return ALTERED if self.has_conflict else INTACT if self.is_whole() else TRUNCATED


class PipeReader(Sequencer):
    role = "open-stream"
    pad = b" \t\r\n"
    waiting = b""  # Input that has arrived and has not been used.

    def main(self, arguments):
        self.fill(len(BOM))
        self.waiting = self.waiting.removeprefix(BOM)
        while self.skip_pad():
            envelope = self.next_envelope()
            body = self.body_of(b" " + envelope)  # After padding, a BOM is not accepted.
            if body is not None:
                self.waiting = self.waiting[len(envelope) :]
                exit_code = self.on_envelope(body)
            elif self.id is None:
                exit_code = self.on_first_not_intact()
            elif verify(b" " + envelope).verdict == "truncated":
                exit_code = self.on_cut()
            else:
                exit_code = self.on_damage()
            if exit_code is not None:
                return exit_code
        return self.verdict()

    def fill(self, size):
        while len(self.waiting) < size and (more := os.read(0, 1 << 20)):
            self.waiting += more
        return len(self.waiting) >= size

    def skip_pad(self):
        """Return whether there is more input."""
        while self.fill(1) and self.waiting[0] in self.pad:
            self.waiting = self.waiting.lstrip(self.pad)
        return bool(self.waiting)

    def next_envelope(self):
        self.fill(64)
        begin = re.match(rb"TAILSEAL/1 BEGIN bytes=([0-9]{1,15})\n\n", self.waiting)
        size = begin.end() + int(begin[1]) + len(END_LINE % begin[1]) if begin else 64
        self.fill(size)
        return self.waiting[:size]

    def on_envelope(self, body):
        return None if self.offer(self.parse(body)) else ALTERED

    def on_first_not_intact(self):
        self.fill(sys.maxsize)
        return verify(self.waiting).verdict.exit_code

    def on_cut(self):
        return ALTERED if self.is_whole() else TRUNCATED

    def on_damage(self):
        return ALTERED


class Receiver(Sequencer):
    role = "join-stream"

    def main(self, arguments):
        if arguments[0] == "--id":
            self.expect(arguments[1].encode())
            arguments = arguments[2:]
        for path in arguments:
            self.receive(Path(path).read_bytes())
        return self.verdict()

    def expect(self, stream_id):
        self.id = stream_id

    def receive(self, message):
        """Return whether the message was without fault."""
        return self.offer(self.parse(self.body_of(message) or b""))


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

    write = Sequencer.write

    def finish(self, held_back):
        self.send(held_back, b" last")
