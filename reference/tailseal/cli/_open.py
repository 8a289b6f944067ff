from __future__ import annotations

from argparse import Namespace
from contextlib import closing

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._command.streams import add_input, add_output, input_name, reading, writing
from tailseal._command.verdicts import warn_of_verdict
from tailseal.cli._recording import Recording, piece_in
from tailseal.envelope import NotIntactError, unseal_stream


def parser() -> Parser:
    parser = Parser(
        "tailseal open",
        "Print the body of an envelope. Unless it is intact, not one byte is released, and the\n"
        "exit code is the verdict.",
        "tailseal open note.sealed -o note.txt\ntailseal open --stream < answer.stream",
    )
    add_input(parser, "the envelope")
    add_output(parser)
    parser.add_argument(
        "--stream",
        action="store_true",
        help="read frames, and print each one's data once it is proved; only exit 0 says that it was all",
    )
    return parser


def run(args: Namespace) -> int:
    if args.stream:
        from tailseal.cli._read_stream import open_stream

        return open_stream(args)
    name = input_name(args.file)
    with reading(args.file) as source, closing(Recording(source)) as recording:
        try:
            with writing(args.output) as sink:
                unseal_stream(recording, sink)
        except NotIntactError as error:
            from tailseal.damage._explain import examine, explain

            data = recording.replay(error.report)
            warn_of_verdict(name, explain(examine(error.report, data, recording.head)))
            return error.exit_code
    if piece := piece_in(recording.head):
        from tailseal.cli._pieces import only_a_piece

        warn(f"tailseal: {name} is {only_a_piece(piece)}")
    return 0
