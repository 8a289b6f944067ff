"""FILE and -o, as every command understands them."""

from __future__ import annotations

import os
import sys
from contextlib import contextmanager

from tailseal._command.console import interrupt_on_signals, raw, warn
from tailseal._command.progress import progress
from tailseal._support.text import escape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterable, Iterator
    from typing import BinaryIO

    from tailseal._command.arguments import Parser

_open_inputs: list[BinaryIO] = []


def add_input(parser: Parser, what: str) -> None:
    help = f"{what} (default: standard input)"
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help=help)


def add_output(parser: Parser) -> None:
    help = "write here, atomically (default: standard output)"
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help=help)


def add_force(parser: Parser) -> None:
    help = "let -o replace a file even if text outside the message may be lost with it"
    parser.add_argument("--force", action="store_true", help=help)


def check_force(args: Namespace) -> None:
    if args.force and args.output == "-":
        args.usage_error("--force lets -o replace a file, so it needs -o")


def protect_output(
    args: Namespace, inputs: list[str], finished: BinaryIO, *, drops_text: bool = False
) -> None:
    """Raise if replacing `-o` with `finished` may destroy text outside the message."""
    if args.force or args.output == "-" or not os.path.isfile(args.output):
        return
    from tailseal.damage.overwriting import refuse_to_lose_text

    refuse_to_lose_text(args.output, facts_of(inputs), finished, drops_text=drops_text)


def facts_of(paths: Iterable[str]) -> list[os.stat_result]:
    """Return the `stat` of each input."""
    return [os.stat(0 if path == "-" else path) for path in paths]


def input_name(path: str) -> str:
    return "standard input" if path == "-" else escape(path)


@contextmanager
def reading(path: str) -> Iterator[BinaryIO]:
    """Open a file for reading, or standard input for `-`, and show progress while it is open."""
    if path != "-":
        with open(path, "rb", buffering=0) as file, _showing_progress(file), _noted_as_open(file):
            yield file
        return
    stdin = raw(sys.stdin, "standard input")
    if stdin.isatty():
        progress.stop()  # It would overwrite what is being typed.
        keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        warn(f"tailseal: reading standard input; end it with {keys}")
        yield stdin
        return
    with _showing_progress(stdin):
        yield stdin


@contextmanager
def _noted_as_open(file: BinaryIO) -> Iterator[None]:
    _open_inputs.append(file)
    try:
        yield
    finally:
        _open_inputs.remove(file)


@contextmanager
def _showing_progress(file: BinaryIO) -> Iterator[None]:
    with progress:
        progress.input = file.fileno()
        try:
            yield
        finally:
            progress.input = None


@contextmanager
def writing(path: str, inputs: Iterable[str] = ()) -> Iterator[BinaryIO]:
    """Yield the output. If that is a new file, nobody can read it who cannot read these inputs."""
    if path in ("-", "/dev/stdout"):
        stdout = raw(sys.stdout, "standard output")
        if stdout.isatty():
            progress.stop()  # It would overwrite the data.
        yield stdout
        return
    from tailseal._support.output import user_output

    interrupt_on_signals()  # So that `kill` leaves no scratch file behind.
    with user_output(path, copy_of=facts_of(inputs)) as file:
        yield file
        # The output is complete, and may be about to replace one of these. Windows needs that closed.
        progress.input = None
        for source in _open_inputs:
            source.close()
