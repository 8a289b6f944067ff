"""`seal --stream`."""

from __future__ import annotations

import os
import stat
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from tailseal import stream
from tailseal._command.console import interrupt_on_signals
from tailseal._command.streams import reading, writing
from tailseal._support.errors import describe_ending
from tailseal._support.processes import running
from tailseal.envelope import Source, TailsealError, read_chunks


def run(args: Namespace) -> int:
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
    interrupt_on_signals()  # So that `kill` ends the producer too.
    with running(command, bufsize=0, stdout=subprocess.PIPE) as producer:
        assert producer.stdout
        yield producer.stdout
    if producer.returncode:
        ending = describe_ending(command[0], producer.returncode)
        raise TailsealError(f"{ending}, so the stream was left without a last frame")
