from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._command.streams import add_output, input_name, reading, writing
from tailseal._support.errors import describe_error
from tailseal.envelope import spool
from tailseal.parts import Joiner, part_files


def parser() -> Parser:
    parser = Parser(
        "tailseal join",
        "Put parts together, in any order and with repeats. The whole is released only if its\n"
        "digest matches. Exits 20 if a part is missing or cut, and 21 for any other fault.",
        "tailseal join parts -o report.md\ntailseal join --stream frames",
    )
    parser.add_argument(
        "parts",
        nargs="+",
        metavar="PART",
        help="a file that holds one part, or a folder of such files",
    )
    add_output(parser)
    parser.add_argument(
        "--stream",
        action="store_true",
        help="the files are frames of a stream: print their data in order, as it is proved",
    )
    parser.add_argument(
        "--id", help="with --stream, the stream to take (default: the first frame's)"
    )
    return parser


def run(args: Namespace) -> int:
    if args.id is not None and not args.stream:
        args.usage_error("--id names a stream, so it needs --stream")
    paths = [path for name in args.parts for path in ([name] if name == "-" else part_files(name))]
    if args.stream:
        from tailseal.cli import _join_stream

        return _join_stream.run(args, paths)
    with spool() as store:
        joiner, unreadable = Joiner(store), False
        for path in paths:
            try:
                with reading(path) as source:
                    joiner.add(input_name(path), source)
            except OSError as error:
                warn(f"tailseal: {describe_error(error)}")
                unreadable = True
        if unreadable:
            return 1
        with writing(args.output) as sink:
            joiner.release(sink)
    for problem in joiner.unusable:
        warn(f"tailseal: the whole is proved without this input: {problem}")
    return 0
