from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from itertools import islice

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._command.progress import progress
from tailseal._command.streams import add_input, input_name, reading
from tailseal._command.verdicts import UNREADABLE, Tally, say_verdicts, warn_of_verdict
from tailseal._support.errors import describe_error
from tailseal._support.folders import expand_folders
from tailseal._support.text import count, escape, to_json
from tailseal.damage._scan import Finding, salvage, scan
from tailseal.envelope import TailsealError, Verdict

_TO_DIAGNOSE = "For the cause of damage, save that message alone and run `tailseal verify` on it."
_TO_EXTRACT = (
    "To get the bodies of those that are repairable, add --extract DIR --include-repaired."
)


def parser() -> Parser:
    parser = Parser(
        "tailseal scan",
        "Find the envelopes in a log, a chat export or a transcript, also in JSON strings.\n\n"
        "Exits 22 if there is none, and otherwise with the first verdict that is not intact.",
        "tailseal scan session.jsonl --extract bodies",
    )
    add_input(parser, "the text to search, or a folder for all the files under it")
    parser.add_argument("more", nargs="*", metavar="MORE", help="further files or folders")
    parser.add_json()
    parser.add_argument("--extract", metavar="DIR", help="write each intact body to this folder")
    parser.add_argument(
        "--include-quoted",
        action="store_true",
        help="also extract bodies that a damaged message may only be quoting",
    )
    parser.add_argument(
        "--include-repaired",
        action="store_true",
        help="also extract the bodies of damaged messages that the digest proves repaired",
    )
    return parser


def run(args: Namespace) -> int:
    if args.include_repaired and args.extract is None:
        args.usage_error("--include-repaired says what to extract, so it needs --extract DIR")
    # Folders are listed first, since what is extracted may land in one of them.
    paths, errors = expand_folders([args.file, *args.more])
    scanning = _Run(args)
    for error in errors:
        scanning.add_error(describe_error(error))
    with progress:
        progress.files_in_all = len(paths)
        for done, path in enumerate(paths):
            progress.files_done = done
            scanning.scan_file(path)
    if not any(scanning.tally.counts.values()):
        name = input_name(paths[0]) if len(paths) == 1 else count(len(paths), "file")
        warn_of_verdict(name, "unsealed: no envelope was found")
        return Verdict.UNSEALED.exit_code
    for line in sorted(scanning.advice):
        warn(line)
    return scanning.tally.exit_code


class _Run:
    def __init__(self, args: Namespace) -> None:
        self._args = args
        self.tally = Tally()
        self.advice: set[str] = set()

    def scan_file(self, path: str) -> None:
        findings = self._findings(path)
        while batch := list(islice(findings, 1000)):
            for finding in batch:
                self.tally.add(finding.verdict.value, finding.verdict.exit_code)
            if self._args.json:
                say("\n".join(to_json({"file": path, **finding.to_dict()}) for finding in batch))
            else:
                say_verdicts([(f"{input_name(path)}:{one.line}", _as_text(one)) for one in batch])
                self.advice.update(filter(None, map(_advice, batch)))

    def _findings(self, path: str) -> Iterator[Finding]:
        """A file that cannot be scanned does not keep the others from it."""
        try:
            with reading(path) as source:
                find = salvage if self._args.include_repaired else scan
                yield from find(
                    source, extract=self._args.extract, include_quoted=self._args.include_quoted
                )
        except (OSError, TailsealError) as error:
            place = "" if getattr(error, "filename", None) else f"{input_name(path)}: "
            self.add_error(place + describe_error(error))

    def add_error(self, text: str) -> None:
        warn(f"tailseal: {text}")
        self.tally.add(UNREADABLE, 1)


def _advice(finding: Finding) -> str | None:
    if finding.extracted or finding.verdict not in (Verdict.TRUNCATED, Verdict.ALTERED):
        return None
    return _TO_EXTRACT if finding.repairable else _TO_DIAGNOSE


def _as_text(finding: Finding) -> str:
    notes = [f"at byte {finding.offset:,}"]
    if finding.declared_bytes is not None:
        notes.insert(0, f"{finding.declared_bytes:,} bytes declared")
    if finding.in_json:
        notes.append("in a JSON string")
    if finding.repairable:
        notes.append("repairable")
    if finding.possibly_quoted:
        notes.append("possibly quoted by a damaged message")
    if finding.extracted:
        notes.append(f"extracted to {escape(finding.extracted)}")
    cause = f" ({finding.cause})" if finding.cause else ""
    return f"{finding.verdict}{cause}: {', '.join(notes)}"
