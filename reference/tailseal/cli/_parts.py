"""The commands `split` and `join`."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import suppress

from tailseal._command.arguments import Parser, whole_number
from tailseal._command.console import interrupt_on_signals, print_fragment_warnings, say, warn
from tailseal._command.progress import progress
from tailseal._command.streams import (
    add_force,
    add_input,
    add_output,
    check_force,
    facts_of,
    input_name,
    protect_output,
    reading,
    writing,
)
from tailseal._support.errors import describe_error
from tailseal._support.output import make_output_folder, user_output
from tailseal._support.text import escape
from tailseal.damage.gathering import Gatherer
from tailseal.envelope import spool, write_all
from tailseal.parts import part_files, split_stream


def split_parser() -> Parser:
    parser = Parser(
        "tailseal split",
        "Cut any file into parts that are each an ordinary envelope, and print their paths.",
        "tailseal split report.md --max-bytes 4000 -o parts",
    )
    add_input(parser, "the whole")
    parser.add_argument(
        "--max-bytes",
        type=whole_number,
        required=True,
        metavar="N",
        help="the most that one part may take, its envelope included",
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the parts' folder")
    return parser


def run_split(args: Namespace) -> int:
    interrupt_on_signals()
    print_fragment_warnings()
    paths, created = [], []
    try:
        with reading(args.file) as source:
            copy_of = facts_of([args.file])
            for number, whole, part in split_stream(source, args.max_bytes):
                make_output_folder(args.output, copy_of)
                place = f"{number:0{len(str(whole.parts))}}-of-{whole.parts}"
                paths.append(os.path.join(args.output, f"{whole.digest[:8]}-part-{place}.txt"))
                if not os.path.lexists(paths[-1]):
                    created.append(paths[-1])
                with user_output(paths[-1], copy_of=copy_of) as file:
                    write_all(file, part)
    except BaseException:
        for path in created:  # Half a set is of no use to anyone.
            with suppress(OSError):
                os.unlink(path)
        raise
    say("\n".join(map(escape, paths)))
    return 0


def join_parser() -> Parser:
    parser = Parser(
        "tailseal join",
        "Put parts together, in any order and with repeats. The whole is released only if its\n"
        "digest matches. Exits 20 if a part is missing or cut, and 21 for any other fault.",
        "tailseal join parts -o report.md\ntailseal join --stream frames",
    )
    parts = parser.add_argument(
        "parts",
        nargs="+",
        metavar="PART",
        help="a file or - that holds parts, such as a chat export, or a folder of such files (default: standard input)",
    )
    parts.required = False
    add_output(parser)
    add_force(parser)
    parser.add_argument(
        "--include-quoted",
        action="store_true",
        help="also take parts that a damaged message may only be quoting",
    )
    parser.add_argument(
        "--stream",
        action="store_true",
        help="the files are frames of a stream: print their data in order, as it is proved",
    )
    parser.add_argument(
        "--id", help="with --stream, the stream to take, if there are frames of several"
    )
    return parser


def run_join(args: Namespace) -> int:
    if args.id is not None and not args.stream:
        args.usage_error("--id names a stream, so it needs --stream")
    if args.include_quoted and args.stream:
        args.usage_error("--include-quoted is for parts, so it cannot go with --stream")
    check_force(args)
    if not args.parts and (args.stream or os.isatty(0)):
        args.usage_error("name the parts, or a folder of them")
    names = args.parts or ["-"]
    paths = [path for name in names for path in ([name] if name == "-" else part_files(name))]
    if args.stream:
        from tailseal.cli._streams import join_stream

        return join_stream(args, paths)
    with progress, spool() as store:
        progress.files_in_all = len(paths)
        joiner, unreadable = Gatherer(store, include_quoted=args.include_quoted), False
        for done, path in enumerate(paths):
            progress.files_done = done
            try:
                with reading(path) as source:
                    joiner.add(input_name(path), source)
            except OSError as error:
                warn(f"tailseal: {describe_error(error)}")
                unreadable = True
        if unreadable:
            return 1
        with writing(args.output, paths) as sink:
            joiner.release(sink)
            protect_output(args, paths, sink, drops_text=joiner.drops_text)
    for problem in joiner.unusable:
        warn(f"tailseal: the whole is proved without this input: {problem}")
    return 0
