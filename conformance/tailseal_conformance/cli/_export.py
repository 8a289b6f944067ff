from __future__ import annotations

import os
from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._command.streams import writing
from tailseal._support.text import escape
from tailseal.envelope import write_all
from tailseal_conformance._export import archive
from tailseal_conformance.cli._options import errors_are_not_failures


def export_parser() -> Parser:
    parser = Parser(
        "tailseal-conformance export",
        "Write the vectors and the spec as one .tar.gz, for tests in any language, and print its\n"
        "path. Its name has the version of Tailseal, and a digest of all that it holds.",
        "tailseal-conformance export -o dist",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="the folder to put it in (default: this one)"
    )
    return parser


def run_export(args: Namespace) -> int:
    with errors_are_not_failures():
        name, data = archive()
        os.makedirs(args.output or ".", exist_ok=True)
        path = os.path.join(args.output or "", f"{name}.tar.gz")
        with writing(path) as file:
            write_all(file, data)
    say(escape(path))
    return 0
