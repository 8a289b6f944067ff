"""`join --stream`: each file is one message."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator

from tailseal import stream
from tailseal._command.console import print_notice
from tailseal._command.streams import input_name, protect_output, reading, writing
from tailseal._command.verdicts import warn_of_verdict
from tailseal._support.reading import SEARCH_LIMIT, read_limited
from tailseal.cli._read_stream import explain
from tailseal.envelope import TailsealError, write_all
from tailseal.pieces import piece_of
from tailseal.whole.inputs import require_one_stream

_SEVERAL_FRAMES = "it holds several frames. Read such a file with `tailseal open --stream`"


def run(args: Namespace, paths: list[str]) -> int:
    receiver, messages, drops_text = stream.Receiver(args.id), _Messages(), False
    if args.id is None:
        require_one_stream(messages.all_that_fit(paths))
    try:
        with writing(args.output, paths) as sink:
            for path, arrival in _arrivals(receiver, paths, messages):
                write_all(sink, arrival.data)
                if arrival.fault:
                    drops_text = True
                    print_notice(f"{input_name(path)} was not taken: {arrival.fault}")
            receiver.finish()
            protect_output(args, paths, sink, drops_text=drops_text)
    except stream.StreamError as error:
        name = f"stream {receiver.id}" if receiver.id else "the stream"
        warn_of_verdict(name, explain(error.report))
        return error.exit_code
    return 0


class _Messages:
    """Reads each input as often as need be. What came through a pipe is kept for that."""

    def __init__(self) -> None:
        self._from_pipes: dict[str, bytes | TailsealError] = {}

    def read(self, path: str) -> bytes | TailsealError:
        """Return the message, or the error that says that it is too large."""
        if path in self._from_pipes:
            return self._from_pipes[path]
        too_large = f"it is larger than {SEARCH_LIMIT >> 20} MiB"
        try:
            with reading(path) as source:
                found: bytes | TailsealError = read_limited(source, SEARCH_LIMIT, too_large)
        except TailsealError as error:
            found = error
        if path == "-" or not os.path.isfile(path):
            self._from_pipes[path] = found
        return found

    def all_that_fit(self, paths: list[str]) -> Iterator[bytes]:
        return (message for message in map(self.read, paths) if isinstance(message, bytes))


def _arrivals(
    receiver: stream.Receiver, paths: list[str], messages: _Messages
) -> Iterator[tuple[str, stream.Arrival]]:
    """A frame that there was no room to hold is offered again in its turn."""
    too_early = []
    for path in paths:
        message = messages.read(path)
        if isinstance(message, TailsealError):
            yield path, stream.Arrival(b"", message)
            continue
        arrival = receiver.receive(message)
        if isinstance(arrival.fault, stream.LimitError) and (frame := piece_of(message)):
            too_early.append((frame.number, path))
        elif arrival.fault and _holds_several_frames(message):
            yield path, stream.Arrival(b"", TailsealError(_SEVERAL_FRAMES))
        else:
            yield path, arrival
    for _, path in sorted(too_early):
        for message in messages.all_that_fit([path]):
            yield path, receiver.receive(message)


def _holds_several_frames(message: bytes) -> bool:
    try:
        return stream.verify(message).released_frames > 1
    except stream.LimitError:
        return False
