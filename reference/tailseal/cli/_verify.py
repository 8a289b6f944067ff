from __future__ import annotations

import os
from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._command.progress import progress
from tailseal._command.verdicts import UNREADABLE, Tally, say_verdicts
from tailseal._support.errors import describe_error
from tailseal._support.folders import files_under, is_folder
from tailseal._support.small_files import LOOK_CLOSER, body_sizes
from tailseal._support.text import escape, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from tailseal.envelope import Report
    from tailseal.pieces import Piece

_LINES_PER_WRITE = 256
_INTACT = "intact ({:,} bytes)"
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


def parser() -> Parser:
    parser = Parser(
        "tailseal verify",
        "Give each file its verdict, and say what happened to a damaged one.\n\n"
        "Exits with the first verdict that is not intact: 20 truncated, 21 altered, 22 unsealed,\n"
        "23 unsupported. Exits 1 if any file could not be read.",
        "tailseal verify note.sealed\ntailseal verify --json inbox",
    )
    help = "a file, or a folder for all the files under it (default: standard input)"
    parser.add_argument("files", nargs="*", metavar="FILE", help=help)
    parser.add_json()
    parser.add_argument("-q", "--quiet", action="store_true", help="answer by exit code alone")
    parser.add_argument("--stream", action="store_true", help="each file is the frames of a stream")
    return parser


def run(args: Namespace) -> int:
    if args.stream:
        from tailseal.cli._read_stream import verify_streams

        return verify_streams(args)
    verifying = _Run(as_json=args.json, is_quiet=args.quiet)
    with progress:
        if args.quiet:
            progress.stop()
        verifying.verify_all(args.files or ["-"])
        verifying.flush()
    if not args.quiet:
        verifying.tally.print_if_many()
    return verifying.tally.exit_code


class _Run:
    def __init__(self, *, as_json: bool, is_quiet: bool) -> None:
        self._as_json = as_json
        self._is_quiet = is_quiet
        self.tally = Tally()
        self._waiting: list[tuple[str, str]] = []
        # One write for each small file would cost as much as verifying it.
        self._batch = 1 if os.isatty(1) else _LINES_PER_WRITE

    def verify_all(self, paths: Sequence[str]) -> None:
        progress.files_in_all += len(paths)
        blocks = body_sizes(paths)
        try:
            for block, sizes in blocks:
                if LOOK_CLOSER in sizes or self._as_json or self._is_quiet:
                    for path, size in zip(block, sizes, strict=True):
                        self._verify_one(path, size)
                else:
                    self._add_all_intact(block, sizes)
        finally:
            blocks.close()

    def _add_all_intact(self, paths: Sequence[str], sizes: list[int]) -> None:
        """The usual case, without the calls for each file that would take a tenth of the time."""
        self.tally.counts["intact"] += len(paths)
        progress.files_done += len(paths)
        self._waiting += zip(map(escape, paths), map(_INTACT.format, sizes), strict=True)
        self.flush()

    def _verify_one(self, path: str, size: int) -> None:
        if size != LOOK_CLOSER:
            self._add_intact(path, size, None)
        elif is_folder(path):
            self._verify_folder(path)
            return
        else:
            self._verify_closely(path)
        progress.files_done += 1

    def _verify_folder(self, folder: str) -> None:
        files, errors = files_under(folder)
        for error in errors:
            self._add_error(error.filename, error)
        progress.files_in_all -= 1
        self.verify_all(files)

    def _verify_closely(self, path: str) -> None:
        from tailseal._command.streams import reading
        from tailseal.cli._recording import piece_in, verify_and_replay

        try:
            with reading(path) as source:
                report, data, head = verify_and_replay(source, keep=not self._is_quiet)
        except OSError as error:
            self._add_error(path, error)
            return
        if report:
            self._add_intact(path, report.received_bytes, piece_in(head))
        else:
            self._add_damaged(path, report, data, head)

    def _add_intact(self, path: str, size: int, piece: Piece | None) -> None:
        self.tally.counts["intact"] += 1
        if self._as_json:
            counts = {"declared_bytes": size, "received_bytes": size, "missing_bytes": 0}
            facts = {"verdict": "intact", "diagnosed": True, "piece": piece and piece.to_dict()}
            self._print(path, to_json({"file": path, **_BLANK, **counts, **facts}))
        elif piece:
            from tailseal.cli._pieces import only_a_piece

            self._print(path, f"{_INTACT.format(size)}, but {only_a_piece(piece)}")
        else:
            self._print(path, _INTACT.format(size))

    def _add_damaged(self, path: str, report: Report, data: bytes | None, head: bytes) -> None:
        self.tally.add(report.verdict.value, report.verdict.exit_code)
        if not self._is_quiet:
            from tailseal.damage._explain import examine, explain

            found = examine(report, data, head)
            as_json = self._as_json and to_json({"file": path, **found.to_dict()})
            self._print(path, as_json or explain(found))

    def _add_error(self, path: str, error: OSError) -> None:
        self.tally.add(UNREADABLE, 1)
        error.filename = "standard input" if path == "-" else path
        warn(f"tailseal: {describe_error(error)}")
        if self._as_json:
            self._print(path, to_json({"file": path, **_BLANK, "error": error.strerror}))

    def _print(self, path: str, text: str) -> None:
        if not self._is_quiet:
            self._waiting.append(("standard input" if path == "-" else escape(path), text))
            if len(self._waiting) >= self._batch:
                self.flush()

    def flush(self) -> None:
        if self._as_json and self._waiting:
            say("\n".join(text for _, text in self._waiting))
        else:
            say_verdicts(self._waiting)
        self._waiting.clear()
