"""FILE and -o, as every command understands them."""

from __future__ import annotations

import os
import sys
from contextlib import contextmanager

from tailseal._console import interrupt_on_sigterm, raw, warn
from tailseal._text import escape
from tailseal.envelope import TailsealError, read_chunks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

    from tailseal._arguments import Parser
    from tailseal.envelope import Source

_DESCRIPTORS = ("/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def add_input(parser: Parser, what: str) -> None:
    help = f"{what} (default: standard input)"
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help=help)


def add_output(parser: Parser) -> None:
    help = "write here, atomically (default: standard output)"
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help=help)


def input_name(path: str) -> str:
    return "standard input" if path == "-" else escape(path)


@contextmanager
def reading(path: str) -> Iterator[BinaryIO]:
    if path != "-":
        with open(path, "rb", buffering=0) as file:
            yield file
        return
    stdin = raw(sys.stdin, "standard input")
    if stdin.isatty():
        warn("tailseal: reading standard input; end it with Ctrl-D")
    yield stdin


def read_limited(source: Source, limit: int, too_large: str) -> bytes:
    """Read all of `source`, giving up as soon as it passes `limit`."""
    chunks, size = [], 0
    for chunk in read_chunks(source):
        size += len(chunk)
        if size > limit:
            raise TailsealError(too_large)
        chunks.append(chunk)
    return b"".join(chunks)


@contextmanager
def writing(path: str) -> Iterator[BinaryIO]:
    if path in ("-", "/dev/stdout"):
        yield raw(sys.stdout, "standard output")
    elif path.startswith(_DESCRIPTORS) or (os.path.exists(path) and not os.path.isfile(path)):
        # A device, a pipe or an open descriptor is written to; renaming over it would destroy it.
        with open(path, "ab", buffering=0) as device:
            yield device
    else:
        from tailseal._files import atomic_writer

        interrupt_on_sigterm()
        with atomic_writer(os.path.realpath(path) if os.path.islink(path) else path) as file:
            yield file
