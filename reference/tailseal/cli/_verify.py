"""The command `verify`."""

from __future__ import annotations

import os
from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._command.progress import progress
from tailseal._command.verdicts import UNREADABLE, Tally, say_verdicts, warn_of_left_out
from tailseal._support.errors import describe_cause
from tailseal._support.folders import files_under, is_folder
from tailseal._support.small_files import LOOK_CLOSER, body_sizes
from tailseal._support.text import count, escape, to_json
from tailseal.envelope import TailsealError, verify_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import BinaryIO

    from tailseal.envelope import Report
    from tailseal.pieces import Piece
    from tailseal.whole.inputs import Input, Inputs

    Row = tuple[
        str, str, int, str
    ]  # A path, its verdict, that one's exit code, and what is printed.

_LINES_PER_WRITE = 256
_MOST_RANGES_REPEATED = 50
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
    "missing": None,
}


def verify_parser() -> Parser:
    parser = Parser(
        "tailseal verify",
        "Give each file its verdict, and say what happened to a damaged one. A part or a frame gets\n"
        "the verdict of its whole message, whose other pieces can be in any of the files.\n\n"
        "Exits with the first verdict that is not intact: 20 truncated, 21 altered, 22 unsealed,\n"
        "23 unsupported. Exits 1 if any file could not be read.",
        "tailseal verify note.sealed\ntailseal verify --json inbox",
    )
    help = "a file, or a folder for all the files under it (default: standard input)"
    parser.add_files(help)
    parser.add_json()
    parser.add_argument("-q", "--quiet", action="store_true", help="answer by exit code alone")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--envelope",
        action="store_true",
        help="judge each file as one envelope, even a part or a frame",
    )
    modes.add_argument("--stream", action="store_true", help="each file is the frames of a stream")
    modes.add_argument(
        "--staged",
        action="store_true",
        help="for a pre-commit hook: judge each file alone, as git has staged it; a lone part passes",
    )
    return parser


def run_verify(args: Namespace) -> int:
    if args.quiet and args.json:
        args.usage_error("--quiet prints nothing, so it cannot go with --json")
    if args.staged and (not args.files or "-" in args.files):
        args.usage_error("--staged needs the names of files")
    if args.stream:
        from tailseal.cli._streams import verify_streams

        return verify_streams(args)
    verifying = _Run(args)
    with progress:
        if args.quiet:
            progress.stop()
        verifying.verify_all(args.files or ["-"])
        verifying.finish()
    if not args.quiet:
        verifying.tally.print_if_many()
    return verifying.tally.exit_code


class _Run:
    """One run of `verify`: it judges each input, and prints the verdicts in the order given."""

    def __init__(self, args: Namespace) -> None:
        self._args = args
        self.tally = Tally()
        self._inputs: Inputs | None = None
        # A piece's verdict waits for the last file, and so does all that is printed after it.
        self._held: list[Row | tuple[str, Input]] = []
        self._waiting: list[tuple[str, str]] = []
        # One write for each small file would cost as much as verifying it.
        self._batch = 1 if os.isatty(1) else _LINES_PER_WRITE

    def verify_all(self, paths: Sequence[str]) -> None:
        """Verify files and folders. Small intact files take a fast path."""
        progress.files_in_all += len(paths)
        if self._args.staged:
            for path in paths:
                self._verify_one(path, LOOK_CLOSER)
            return
        blocks = body_sizes(paths)
        try:
            for block, sizes in blocks:
                if LOOK_CLOSER in sizes or self._args.json or self._args.quiet or self._held:
                    for path, size in zip(block, sizes, strict=True):
                        self._verify_one(path, size)
                else:
                    self._add_all_intact(block, sizes)
        finally:
            blocks.close()

    def finish(self) -> None:
        """Print what has waited. As text, the pieces of one message share a report."""
        held, self._held = self._held, []
        files_of: dict[object, list[Input]] = {}
        for row in held:
            if len(row) == 2 and not row[1].fault:
                files_of.setdefault(row[1].group, []).append(row[1])
        for row in held:
            if len(row) == 2:
                path, found = row
                together = [found] if found.fault else files_of[found.group]
                self._add_whole(path, found, together)
            else:
                self._add(*row)
        self._flush()

    def _add_all_intact(self, paths: Sequence[str], sizes: list[int]) -> None:
        """Record a block of intact files at once, since a call for each would add a tenth to the time."""
        self.tally.counts["intact"] += len(paths)
        progress.files_done += len(paths)
        names = paths if "".join(paths).isprintable() else map(escape, paths)
        self._waiting += zip(names, [f"intact ({size:,} bytes)" for size in sizes], strict=True)
        self._flush()

    def _verify_one(self, path: str, size: int) -> None:
        """Verify one path, unless the fast path has already found its size."""
        if size != LOOK_CLOSER:
            self._add_intact(path, size, None)
        elif is_folder(path):
            self._verify_folder(path)
            return
        else:
            self._verify_closely(path)
        progress.files_done += 1

    def _verify_folder(self, folder: str) -> None:
        listing = files_under(folder)
        for error in listing.errors:
            self._add_error(error.filename, error)
        if not self._args.quiet:
            warn_of_left_out(listing.left_out)
        progress.files_in_all -= 1
        self.verify_all(listing.files)

    def _verify_closely(self, path: str) -> None:
        """Open and judge an input that the fast path could not settle."""
        from tailseal._command.streams import reading

        try:
            if self._args.staged:
                from tailseal._support.staged import staged_file

                opened = staged_file(path)
            else:
                opened = reading(path)
            with opened as source:
                self._verify_source(path, source)
        except (OSError, TailsealError) as error:
            self._add_error(path, error)

    def _verify_source(self, path: str, source: BinaryIO) -> None:
        """Judge an open input: as an envelope, or as a piece of a longer message."""
        from tailseal._support.head import Peeked, may_be_piece
        from tailseal.cli._recording import Recording

        recording = Recording(source)
        try:
            if self._args.quiet:
                recording.close()
            peeked, piece = Peeked(recording), None
            if not may_be_piece(peeked.head):
                report = verify_stream(peeked)
            elif self._args.envelope:
                from tailseal.pieces import claimed_piece

                report, piece = verify_stream(peeked), claimed_piece(peeked.head)
            else:
                found = self._group_of_inputs().add(escape(path), peeked)
                report, piece = found.envelope, found.piece
                is_let_pass = self._args.staged and piece and piece.kind == "part"
                if found.group and not is_let_pass:
                    self._hold(path, found)
                    return
            if report:
                self._add_intact(path, report.received_bytes, piece)
            else:
                data = None if self._args.quiet else recording.replay(report)
                self._add_damaged(path, report, data, peeked.head)
        finally:
            recording.close()

    def _group_of_inputs(self) -> Inputs:
        """Return the group in which pieces are judged together. A staged file gets its own."""
        from tailseal.whole.inputs import Inputs

        if self._inputs is None or self._args.staged:
            self._inputs = Inputs(keeps_data=False)
        return self._inputs

    def _hold(self, path: str, found: Input) -> None:
        """Keep a piece until its whole can be judged, after the last input. A staged one is judged alone, now."""
        if self._args.staged:
            self._add_whole(path, found, [found])
        else:
            self._held.append((path, found))

    def _add_intact(self, path: str, size: int, piece: Piece | None) -> None:
        text = f"intact ({size:,} bytes)"
        if self._args.json:
            counts = {"declared_bytes": size, "received_bytes": size, "missing_bytes": 0}
            facts = {"verdict": "intact", "diagnosed": True, "piece": piece and piece.to_dict()}
            text = to_json({"file": path, **_BLANK, **counts, **facts})
        elif piece:
            text += f", but only {piece}"
        self._add(path, "intact", 0, text)

    def _add_whole(self, path: str, found: Input, together: list[Input]) -> None:
        """Record a piece with the verdict of its whole message."""
        from tailseal.damage.explaining import diagnose_whole, explain_whole
        from tailseal.pieces import WholeReport

        report, is_first = found.report, found is together[0]
        assert isinstance(report, WholeReport)
        if self._args.json:
            # All of the ranges for each of many files would be quadratic.
            missing = report.missing[: None if is_first else _MOST_RANGES_REPEATED]
            facts = diagnose_whole(report, found.piece).to_dict()
            self._add(
                path,
                report.verdict,
                report.verdict.exit_code,
                to_json({"file": path, **facts, "missing": missing}),
            )
            return
        others = f" and {count(len(together) - 1, 'more file')}" * (len(together) > 1)
        self.tally.add(report.verdict, report.verdict.exit_code)
        if is_first:
            self._print(_name(path) + others, explain_whole(report))

    def _add_damaged(self, path: str, report: Report, data: bytes | None, head: bytes) -> None:
        """Record an envelope that is not intact, with its diagnosis."""
        text = ""
        if not self._args.quiet:
            from tailseal.damage.explaining import examine, explain

            found = examine(report, data, head)
            as_json = self._args.json and to_json({"file": path, **_BLANK, **found.to_dict()})
            text = as_json or explain(found)
        self._add(path, report.verdict, report.verdict.exit_code, text)

    def _add_error(self, path: str, error: OSError | TailsealError) -> None:
        reason = describe_cause(error)
        warn(f"tailseal: {_name(path)}: {reason}")
        text = to_json({"file": path, **_BLANK, "error": reason}) if self._args.json else ""
        self._add(path, UNREADABLE, 1, text)

    def _add(self, path: str, verdict: str, exit_code: int, text: str) -> None:
        """Count and print a verdict, or queue it behind a piece that is held."""
        if self._held:
            self._held.append((path, verdict, exit_code, text))
            return
        self.tally.add(verdict, exit_code)
        if text:
            self._print(_name(path), text)

    def _print(self, name: str, text: str) -> None:
        if not self._args.quiet:
            self._waiting.append((name, text))
            if len(self._waiting) >= self._batch:
                self._flush()

    def _flush(self) -> None:
        """Print the verdicts that wait."""
        if self._args.json and self._waiting:
            say("\n".join(text for _, text in self._waiting))
        else:
            say_verdicts(self._waiting)
        self._waiting.clear()


def _name(path: str) -> str:
    return "standard input" if path == "-" else escape(path)
