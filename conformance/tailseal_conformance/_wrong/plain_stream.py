"""A right reader and receiver of streams in small steps, so that a wrong one can replace just one."""

from __future__ import annotations

import re
from typing import NamedTuple

from tailseal_conformance._cases import Trial
from tailseal_conformance._table import BOM, PAD
from tailseal_conformance._wrong.plain import Model, opened
from tailseal_conformance._wrong.plain_joiner import ALTERED, INTACT, TRUNCATED

PIPE_ROLES = ("open-stream", "verify-stream")
BEGIN = re.compile(rb"TAILSEAL/1 BEGIN bytes=([0-9]{1,15})\n\n")
_END_LINE = b"\nTAILSEAL/1 END bytes=%b sha256=" + b"0" * 64


class Frame(NamedTuple):
    id: bytes
    number: int
    is_last: bool
    data: bytes


class StreamReader(Model):
    roles: tuple[str, ...] = (*PIPE_ROLES, "join-stream")
    version = rb"1"
    id_digits = rb"[0-9a-f]{16}"
    ordinal = rb"[1-9][0-9]{0,14}"
    end_of_header = rb"\n\n"
    pad = PAD

    def __init__(self) -> None:
        self.id: bytes | None = None
        self.last: int | None = None
        self.read: dict[int, bytes] = {}
        self.released = 0
        self.has_conflict = False
        self.output: list[bytes] = []
        self.input, self.at = b"", 0

    def run(self, role: str, trial: Trial) -> tuple[int, bytes]:
        reader = type(self)()
        if role in PIPE_ROLES:
            exit_code = reader.read_pipe(trial.stdin)
        else:
            if trial.stream_id:
                reader.expect(trial.stream_id.encode())
            for message in trial.files:
                reader.receive(message if isinstance(message, bytes) else b"")
            exit_code = reader.verdict()
        return exit_code, b"".join(reader.output)

    # What is done with a frame.

    def body_of(self, envelope: bytes) -> bytes | None:
        exit_code, body = opened(envelope)
        return body if exit_code == INTACT else None

    def parse(self, body: bytes) -> Frame | None:
        pattern = rb"TAILSEAL-STREAM/%b id=(%b) number=(%b)( last)?%b"
        pattern %= (self.version, self.id_digits, self.ordinal, self.end_of_header)
        if not (found := re.match(pattern, body)):
            return None
        return Frame(found[1], int(found[2]), bool(found[3]), body[found.end() :])

    def offer(self, frame: Frame | None) -> bool:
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

    def is_ours(self, frame: Frame) -> bool:
        return self.id in (None, frame.id)

    def drop(self, frame: Frame) -> bool:
        return True

    def is_above_last(self, frame: Frame) -> bool:
        return self.last is not None and frame.number > self.last

    def is_last_too_early(self, frame: Frame) -> bool:
        return frame.is_last and frame.number < max(self.read, default=0)

    def take(self, frame: Frame) -> None:
        self.id, self.read[frame.number] = self.id or frame.id, frame.data
        if frame.is_last:
            self.last = frame.number

    def release(self) -> None:
        while self.released + 1 in self.read:
            self.released += 1
            self.output.append(self.read[self.released])

    def is_whole(self) -> bool:
        return self.released == self.last

    def verdict(self) -> int:
        return ALTERED if self.has_conflict else INTACT if self.is_whole() else TRUNCATED

    # Frames in a pipe.

    def read_pipe(self, data: bytes) -> int:
        self.input, self.at = data, len(BOM) * data.startswith(BOM)
        while self.skip_pad():
            envelope = self.next_envelope()
            body = self.body_of(b" " + envelope)  # After padding, a BOM is not accepted.
            if body is not None:
                self.at += len(envelope)
                exit_code = self.on_envelope(body)
            elif self.id is None:
                exit_code = self.on_first_not_intact()
            elif opened(b" " + envelope)[0] == TRUNCATED:
                exit_code = self.on_cut()
            else:
                exit_code = self.on_damage()
            if exit_code is not None:
                return exit_code
        return self.verdict()

    def skip_pad(self) -> bool:
        """Return whether there is more input."""
        other = re.compile(b"[^%b]" % self.pad).search(self.input, self.at)
        self.at = other.start() if other else len(self.input)
        return bool(other)

    def next_envelope(self) -> bytes:
        begin = BEGIN.match(self.input, self.at)
        stop = begin.end() + int(begin[1]) + len(_END_LINE % begin[1]) if begin else self.at + 64
        return self.input[self.at : stop]

    def on_envelope(self, body: bytes) -> int | None:
        return None if self.offer(self.parse(body)) else ALTERED

    def on_first_not_intact(self) -> int:
        return opened(self.input if self.id is None else self.input[self.at :])[0]

    def on_cut(self) -> int:
        return ALTERED if self.is_whole() else TRUNCATED

    def on_damage(self) -> int | None:
        return ALTERED

    # Frames as separate messages.

    def expect(self, stream_id: bytes) -> None:
        self.id = stream_id

    def receive(self, message: bytes) -> bool:
        """Return whether the message was without fault."""
        return self.offer(self.parse(self.body_of(message) or b""))
