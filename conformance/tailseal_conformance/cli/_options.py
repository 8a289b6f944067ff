"""Options that several commands share, so that each means one thing."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from tailseal._command.arguments import Parser, seconds, whole_number
from tailseal._command.console import say, warn
from tailseal._command.streams import writing
from tailseal._support.errors import describe_error
from tailseal._support.text import to_json
from tailseal.envelope import TailsealError, write_all
from tailseal_conformance._catalog import CannotScore
from tailseal_conformance._causes import Report
from tailseal_conformance._reports import text

_FORMATS = {
    "junit": "JUnit XML",
    "markdown": "a Markdown summary",
    "html": "a self-contained HTML page",
}


def add_timeout(parser: Parser) -> None:
    parser.add_argument(
        "--timeout", type=seconds, default=10, metavar="SECONDS", help="for each case (default: 10)"
    )


def add_limits(parser: Parser) -> None:
    add_timeout(parser)
    parser.add_argument(
        "--jobs", type=whole_number, metavar="N", help="cases at once (default: cores + 1)"
    )


def add_reports(parser: Parser) -> None:
    parser.add_json()
    for name, what in _FORMATS.items():
        parser.add_argument(f"--{name}", metavar="FILE", help=f"also write {what}")
    parser.add_argument("-v", "--verbose", action="store_true", help="show every failure in full")


def publish(report: Report, args: Namespace) -> int:
    """Print and write the report as the options ask, and return the exit code."""
    (warn if args.json else say)(text.render(report, verbose=args.verbose))
    if args.json:
        say(to_json(report))
    for name in _FORMATS:
        if path := getattr(args, name):
            with writing(path) as file:
                write_all(
                    file,
                    import_module(f"tailseal_conformance._reports.{name}").render(report).encode(),
                )
    return 0 if report["passed"] else 1


@contextmanager
def errors_are_not_failures() -> Iterator[None]:
    """Exit 1 blames the implementation, so the runner's own trouble must exit 2."""
    try:
        yield
    except (OSError, TailsealError) as error:
        raise CannotScore(describe_error(error)) from None
