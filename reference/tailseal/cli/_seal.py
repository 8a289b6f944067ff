"""The command `seal`."""

from __future__ import annotations

import io
from argparse import Namespace
from contextlib import contextmanager

from tailseal import seal_stream
from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_fragment_warnings, warn
from tailseal._command.streams import add_input, add_output, input_name, reading, writing
from tailseal._support.errors import describe_ending
from tailseal._support.reading import SEARCH_LIMIT, read_limited
from tailseal.envelope import Source, TailsealError, spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def seal_parser() -> Parser:
    parser = Parser(
        "tailseal seal",
        "Wrap a body in an envelope. Without --text, no byte of it is changed.",
        "tailseal seal note.txt -o note.sealed\ntailseal seal --exec -- git log -3\n"
        "tailseal seal --stream --exec -- make test",
    )
    add_input(parser, "the body")
    add_output(parser)
    parser.add_argument(
        "--text",
        action="store_true",
        help="first make it UTF-8, NFC and LF, with no trailing spaces and one final newline",
    )
    parser.add_argument(
        "--exec", action="store_true", help="seal the output of COMMAND, only if that exits 0"
    )
    parser.add_argument(
        "--stream",
        action="store_true",
        help="write numbered frames as the input arrives; with --exec, the last only if it exits 0",
    )
    parser.add_command("with --exec, the command to run")
    return parser


def run_seal(args: Namespace) -> int:
    if not args.exec and args.file == "-" and len(args.command) == 1:
        args.file = args.command.pop()  # `seal -- FILE`, for a name that starts with a dash.
    if args.exec != bool(args.command) or (args.exec and args.file != "-"):
        args.usage_error("give either FILE, or --exec -- COMMAND...")
    if args.stream and args.text:
        args.usage_error("--text needs all of its input first, so it cannot go with --stream")
    print_fragment_warnings()
    if args.stream:
        from tailseal.cli._streams import seal_as_stream

        return seal_as_stream(args)
    name = "the command's output" if args.exec else input_name(args.file)
    # The output is opened first, so that no command is run whose output could not be kept.
    with (
        writing(args.output, [] if args.exec else [args.file]) as sink,
        _output_of(args.command) if args.exec else reading(args.file) as source,
    ):
        seal_stream(_tidied(source, name) if args.text else source, sink)
    return 0


def _tidied(source: Source, name: str) -> Source:
    """Clean a text up for --text, and say on standard error what changed."""
    from tailseal._support.tidy import tidy

    too_large = f"--text takes at most {SEARCH_LIMIT >> 20} MiB, and {name} is larger"
    text, changes = tidy(read_limited(source, SEARCH_LIMIT, too_large), name)
    if changes:
        warn(f"tailseal: --text {', '.join(changes)}")
    return io.BytesIO(text)


@contextmanager
def _output_of(command: list[str]) -> Iterator[Source]:
    """Run a command to its end and give its output, unless it fails."""
    import shutil
    import subprocess

    from tailseal._support.processes import running

    interrupt_on_signals()  # So that `kill` ends the producer too.
    with spool() as output:
        with running(command, stdout=subprocess.PIPE) as producer:
            assert producer.stdout
            shutil.copyfileobj(producer.stdout, output)
        if code := producer.returncode:
            raise TailsealError(f"{describe_ending(command[0], code)}, so nothing was sealed")
        output.seek(0)
        yield output
