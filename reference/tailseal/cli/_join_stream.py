"""`join --stream`: each file is one message."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from tailseal import stream
from tailseal._command.console import print_notice
from tailseal._command.streams import input_name, reading, writing
from tailseal._command.verdicts import warn_of_verdict
from tailseal._support.limits import SEARCH_LIMIT
from tailseal._support.reading import read_limited
from tailseal.cli._read_stream import explain
from tailseal.envelope import TailsealError, write_all
from tailseal.pieces import piece_of

_SEVERAL_FRAMES = "it holds several frames. Read such a file with `tailseal open --stream`"


def run(args: Namespace, paths: list[str]) -> int:
    receiver = stream.Receiver(args.id)
    try:
        with writing(args.output) as sink:
            for path, arrival in _arrivals(receiver, paths):
                write_all(sink, arrival.data)
                if arrival.fault:
                    print_notice(f"{input_name(path)} was not taken: {arrival.fault}")
            receiver.finish()
    except stream.StreamError as error:
        name = f"stream {receiver.id}" if receiver.id else "the stream"
        warn_of_verdict(name, explain(error.report))
        return error.exit_code
    return 0


def _arrivals(receiver: stream.Receiver, paths: list[str]) -> Iterator[tuple[str, stream.Arrival]]:
    """A file can be read again, so one that there was no room to hold is offered in its turn."""
    too_early = []
    for path in paths:
        try:
            message = _read(path)
        except TailsealError as too_large:
            yield path, stream.Arrival(b"", too_large)
            continue
        arrival = receiver.receive(message)
        is_past_limit = isinstance(arrival.fault, stream.LimitError) and path != "-"
        if is_past_limit and (frame := piece_of(message)):
            too_early.append((frame.number, path))
        elif arrival.fault and _holds_several_frames(message):
            yield path, stream.Arrival(b"", TailsealError(_SEVERAL_FRAMES))
        else:
            yield path, arrival
    for _, path in sorted(too_early):
        yield path, receiver.receive(_read(path))


def _holds_several_frames(message: bytes) -> bool:
    try:
        return stream.verify(message).released_frames > 1
    except stream.LimitError:
        return False


def _read(path: str) -> bytes:
    with reading(path) as source:
        return read_limited(source, SEARCH_LIMIT, f"it is larger than {SEARCH_LIMIT >> 20} MiB")
