from __future__ import annotations

import os
from argparse import Namespace
from contextlib import suppress

from tailseal._command.arguments import Parser, whole_number
from tailseal._command.console import interrupt_on_signals, print_fragment_warnings, say
from tailseal._command.streams import add_input, facts_of, reading
from tailseal._support.output import make_output_folder, user_output
from tailseal._support.text import escape
from tailseal.envelope import write_all
from tailseal.parts import split_stream


def parser() -> Parser:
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


def run(args: Namespace) -> int:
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
