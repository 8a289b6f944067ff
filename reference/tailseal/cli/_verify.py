from __future__ import annotations

import os
import sys
from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._support.errors import describe_error
from tailseal._support.text import escape, to_json
from tailseal.envelope import NAME, Report, verify, verify_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from tailseal.pieces import Piece

_SMALL_FILE_BYTES = 1 << 16
_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_LINES_PER_WRITE = 256
_HEADER_START = NAME + b"-"


def parser() -> Parser:
    parser = Parser(
        "tailseal verify",
        "Give each file its verdict, and say what happened to a damaged one.\n\n"
        "Exits with the first verdict that is not intact: 20 truncated, 21 altered, 22 unsealed,\n"
        "23 unsupported. Exits 1 if any file could not be read.",
        "tailseal verify note.sealed\ntailseal verify --json inbox/*.txt",
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: standard input")
    parser.add_json()
    parser.add_argument("-q", "--quiet", action="store_true", help="answer by exit code alone")
    parser.add_argument("--stream", action="store_true", help="each file is the frames of a stream")
    return parser


def run(args: Namespace) -> int:
    if args.stream:
        from tailseal.cli._read_stream import verify_streams

        return verify_streams(args)
    exit_code, lines = 0, []
    # One write for each small file would cost as much as verifying it.
    batch = 1 if sys.stdout and sys.stdout.isatty() else _LINES_PER_WRITE
    for path in args.files or ["-"]:
        try:
            report, data, head = _check(path, keep=not args.quiet)
        except OSError as error:
            error.filename = "standard input" if path == "-" else path
            warn(f"tailseal: {describe_error(error)}")
            exit_code = 1
            if args.json and not args.quiet:
                lines.append(to_json({"file": path, **_BLANK, "error": error.strerror}))
            continue
        if not report:
            exit_code = exit_code or report.verdict.exit_code
        if not args.quiet:
            lines.append((_as_json if args.json else _as_text)(path, report, data, head))
        if len(lines) >= batch:
            say("\n".join(lines))
            lines.clear()
    if lines:
        say("\n".join(lines))
    return exit_code


def _check(path: str, *, keep: bool) -> tuple[Report, bytes | None, bytes]:
    """Return the report, the input of a failure if it can be had, and the input's first bytes."""
    if path == "-":
        from tailseal._command.streams import reading

        with reading(path) as stdin:
            return _check_stream(stdin, stdin.read(_SMALL_FILE_BYTES), keep=keep)
    descriptor = os.open(path, _READ_BINARY)
    try:
        head = os.read(descriptor, _SMALL_FILE_BYTES)
        more = os.read(descriptor, _SMALL_FILE_BYTES) if head else b""
        if not more:
            return verify(head), head, head
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return _check_stream(file, head + more, keep=keep)
    finally:
        os.close(descriptor)


def _check_stream(
    source: BinaryIO, head: bytes | None, *, keep: bool
) -> tuple[Report, bytes | None, bytes]:
    from tailseal.cli._recording import Recording

    if head == b"":
        return verify(b""), b"", b""
    recording = Recording(source, head or b"")
    try:
        if not keep:
            recording.close()
        report = verify_stream(recording)
        return report, recording.replay(report) if keep and not report else None, recording.head
    finally:
        recording.close()


def _piece(report: Report, head: bytes) -> Piece | None:
    # Few inputs have a header, so most runs skip the import. It would open the body.
    if _HEADER_START in head[: (report.body_offset or 0) + len(_HEADER_START)]:
        from tailseal.pieces import claimed_piece

        return claimed_piece(head)
    return None


def _as_text(path: str, report: Report, data: bytes | None, head: bytes) -> str:
    name = "standard input" if path == "-" else escape(path)
    if report:
        line = f"{name}: intact ({report.received_bytes:,} bytes)"
        if piece := _piece(report, head):
            from tailseal.cli._pieces import only_a_piece

            return f"{line}, but {only_a_piece(piece)}"
        return line
    from tailseal.cli._explain import examine, explain

    return explain(name, examine(report, data, head))


_BLANK: dict[str, object] = {
    "verdict": None,
    "declared_bytes": None,
    "received_bytes": None,
    "missing_bytes": None,
    "cause": None,
    "repairable": False,
    "steps": (),
    "last_words": None,
    "hints": (),
    "diagnosed": False,
    "piece": None,
    "full_copy": None,
}


def _as_json(path: str, report: Report, data: bytes | None, head: bytes) -> str:
    if report:
        piece = _piece(report, head)
        size = report.received_bytes
        counts = {"declared_bytes": size, "received_bytes": size, "missing_bytes": 0}
        facts = {
            "verdict": "intact",
            **counts,
            "diagnosed": True,
            "piece": piece and piece.to_dict(),
        }
        return to_json({"file": path, **_BLANK, **facts})
    from tailseal.cli._explain import examine

    return to_json({"file": path, **examine(report, data, head).to_dict()})
