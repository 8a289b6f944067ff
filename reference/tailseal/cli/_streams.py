"""The `--stream` forms of `seal`, `verify`, `open` and `join`."""

from __future__ import annotations

import os
import stat
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from tailseal import stream
from tailseal._command.console import interrupt_on_signals, print_notice, say
from tailseal._command.streams import input_name, protect_output, reading, writing
from tailseal._command.verdicts import (
    UNREADABLE,
    Tally,
    say_verdicts,
    warn_of_left_out,
    warn_of_verdict,
)
from tailseal._support.errors import describe_cause, describe_ending
from tailseal._support.folders import expand_folders
from tailseal._support.processes import running
from tailseal._support.reading import SEARCH_LIMIT, read_limited
from tailseal._support.text import to_json
from tailseal.envelope import Source, TailsealError, Verdict, read_chunks, write_all
from tailseal.pieces import piece_of
from tailseal.whole.inputs import require_one_stream

_INCOMPLETE = "What was proved is right, but is not all. Do not take it for the whole message."
_ADVICE = {
    Verdict.TRUNCATED: _INCOMPLETE,
    Verdict.ALTERED: "What was proved is right, but may not be all. Ask the sender to resend it.",
    Verdict.UNSEALED: "If it should be a stream, ask for it through `tailseal seal --stream`.",
    Verdict.UNSUPPORTED: "Upgrade tailseal, or ask the sender for version 1.",
}
_WITH_DATA = (Verdict.TRUNCATED, Verdict.ALTERED)
_NOTHING_PROVED = "Ask the sender to resend it, by a way that changes no byte."
_NOT_A_STREAM = "If it is one envelope and no stream, leave out --stream."


def open_stream(path: str, args: Namespace) -> int:
    """Run `open --stream`."""
    try:
        with reading(path) as source, writing(args.output, [path]) as sink:
            for data in stream.unseal(source):
                write_all(sink, data)
            protect_output(args, [path], sink)
    except stream.StreamError as error:
        warn_of_verdict(input_name(path), _explain_stream(error.report))
        return error.exit_code
    return 0


def verify_streams(args: Namespace) -> int:
    """Run `verify --stream`."""
    tally = Tally()
    listing = expand_folders(args.files or ["-"])
    if not args.quiet:
        warn_of_left_out(listing.left_out)
    for folder_error in listing.errors:
        tally.add(UNREADABLE, 1)
        _print_failure(args, folder_error.filename, folder_error)
    for path in listing.files:
        try:
            with reading(path) as source:
                report = stream.verify(source)
        except (OSError, stream.LimitError) as error:
            tally.add(UNREADABLE, 1)
            _print_failure(args, path, error)
            continue
        tally.add(report.verdict.value, report.verdict.exit_code)
        if args.json:
            say(to_json({"file": path, **report.to_dict()}))
        elif not args.quiet:
            say_verdicts([(input_name(path), _explain_stream(report))])
    if not args.quiet:
        tally.print_if_many()
    return tally.exit_code


def _print_failure(args: Namespace, path: str, error: OSError | stream.LimitError) -> None:
    """Report an input that could not be read."""
    reason = describe_cause(error)
    print_notice(f"{input_name(path)}: {reason}")
    if args.json:
        blank = dict.fromkeys(stream.StreamReport._fields)
        say(to_json({"file": path, **blank, "error": reason}))


def _explain_stream(report: stream.StreamReport) -> str:
    """Give a stream's verdict, with advice if it is not intact."""
    if report:
        return str(report)
    is_plain = report.cause == "no-frame" and report.id is None
    advice = _NOT_A_STREAM if is_plain else _ADVICE[report.verdict]
    if not is_plain and not report.released_frames and report.verdict in _WITH_DATA:
        advice = _NOTHING_PROVED
    return f"{report}\n  {advice}"


_SEVERAL_FRAMES = "it holds several frames. Read such a file with `tailseal open --stream`"


def join_stream(args: Namespace, paths: list[str]) -> int:
    """Run `join --stream`."""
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
        warn_of_verdict(name, _explain_stream(error.report))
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
    """Give each file to the receiver, and yield the outcome.

    A frame that there was no room to hold is offered again in its turn.
    """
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


def seal_as_stream(args: Namespace) -> int:
    """Run `seal --stream`."""
    # The input is innermost, so that a producer's failure keeps the writer from finishing.
    with (
        writing(args.output, [] if args.exec else [args.file]) as sink,
        stream.Writer(sink) as writer,
        _live_output_of(args.command) if args.exec else reading(args.file) as source,
    ):
        _refuse_own_output(source, sink)
        for chunk in read_chunks(source):
            writer.write(chunk)
    return 0


def _refuse_own_output(source: Any, sink: BinaryIO) -> None:
    """As in `seal --stream file >> file`, which would go on until the disk is full."""
    read = os.fstat(source.fileno())
    if stat.S_ISREG(read.st_mode) and os.path.samestat(read, os.fstat(sink.fileno())):
        raise TailsealError("the input is also the output; to replace a file, use -o")


@contextmanager
def _live_output_of(command: list[str]) -> Iterator[Source]:
    """Run a command and give its output as it comes. Raise at the end if it fails."""
    interrupt_on_signals()  # So that `kill` ends the producer too.
    with running(command, bufsize=0, stdout=subprocess.PIPE) as producer:
        assert producer.stdout
        yield producer.stdout
    if producer.returncode:
        ending = describe_ending(command[0], producer.returncode)
        raise TailsealError(f"{ending}, so the stream was left without a last frame")
