from __future__ import annotations

from argparse import Namespace
from contextlib import closing

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._command.streams import add_input, add_output, input_name, reading, writing
from tailseal.cli._recording import Recording
from tailseal.envelope import NAME, NotIntactError, Sink, unseal_stream, write_all


def parser() -> Parser:
    parser = Parser(
        "tailseal open",
        "Print the body of an envelope. Unless it is intact, not one byte is released, and the\n"
        "exit code is the verdict.",
        "tailseal open note.sealed -o note.txt",
    )
    add_input(parser, "the envelope")
    add_output(parser)
    return parser


def run(args: Namespace) -> int:
    name = input_name(args.file)
    with reading(args.file) as source, closing(Recording(source)) as recording:
        try:
            with writing(args.output) as sink:
                watched = _FirstWrite(sink)
                unseal_stream(recording, watched)
        except NotIntactError as error:
            from tailseal.cli._explain import examine, explain

            warn(explain(name, examine(error.report, recording.replay(error.report))))
            return error.exit_code
    if watched.first.startswith(NAME):  # Few bodies do, so most runs skip the import.
        from tailseal.parts import read_header

        if header := read_header(watched.first):
            warn(
                f"tailseal: {name} is only part {header.number} of {header.whole.parts}; "
                "get the whole with `tailseal join`"
            )
    return 0


class _FirstWrite:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self.first = b""

    def write(self, data: bytes) -> int:
        self.first = self.first or data
        write_all(self._sink, data)
        return len(data)
