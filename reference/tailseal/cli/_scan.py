"""The command `scan`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import closing
from itertools import islice

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._command.progress import progress
from tailseal._command.streams import add_input, input_name, reading
from tailseal._command.verdicts import (
    UNREADABLE,
    Tally,
    say_verdicts,
    warn_of_left_out,
    warn_of_verdict,
)
from tailseal._support.errors import describe_error
from tailseal._support.folders import expand_folders
from tailseal._support.text import count, escape, to_json
from tailseal.damage.scanning import Finding, Scan
from tailseal.envelope import TailsealError, Verdict

_TO_DIAGNOSE = "For the cause of damage, save that message alone and run `tailseal verify` on it."
_TO_EXTRACT = (
    "To get the bodies of those that are repairable, add --extract DIR --include-repaired."
)


def scan_parser() -> Parser:
    parser = Parser(
        "tailseal scan",
        "Find the messages in a log, a chat export or a transcript, also in JSON strings and gzip files.\n"
        "The parts or frames of one message are judged together.\n\n"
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
    parser.add_argument(
        "--envelope", action="store_true", help="judge each envelope alone, even a part or a frame"
    )
    return parser


def run_scan(args: Namespace) -> int:
    if (args.include_repaired or args.include_quoted) and args.extract is None:
        option = "--include-repaired" if args.include_repaired else "--include-quoted"
        args.usage_error(f"{option} says what to extract, so it needs --extract DIR")
    listing, tally = expand_folders([args.file, *args.more]), Tally()
    for error in listing.errors:
        _add_error(tally, describe_error(error))
    warn_of_left_out(listing.left_out)
    scan = Scan(args.extract, args.include_quoted, args.include_repaired, args.envelope)
    with closing(scan), progress:
        progress.files_in_all = len(listing.files)
        for done, path in enumerate(listing.files):
            progress.files_done = done
            try:
                with reading(path) as source:
                    scan.add(path, source)
            except (OSError, TailsealError) as error:  # It does not keep the others from a scan.
                place = "" if getattr(error, "filename", None) else f"{input_name(path)}: "
                _add_error(tally, place + describe_error(error))
        advice = _print_findings(scan, tally, as_json=args.json)
    if not any(tally.counts.values()):
        paths = listing.files
        name = input_name(paths[0]) if len(paths) == 1 else count(len(paths), "file")
        warn_of_verdict(name, "unsealed: no envelope was found")
        return Verdict.UNSEALED.exit_code
    for line in sorted(advice):
        warn(line)
    return tally.exit_code


def _add_error(tally: Tally, text: str) -> None:
    warn(f"tailseal: {text}")
    tally.add(UNREADABLE, 1)


def _print_findings(scan: Scan, tally: Tally, *, as_json: bool) -> set[str]:
    """Return the advice to give after them."""
    findings, advice = scan.findings(), set[str]()
    while batch := list(islice(findings, 1000)):
        for _, finding in batch:
            tally.add(finding.verdict.value, finding.verdict.exit_code)
        if as_json:
            say("\n".join(to_json({"file": path, **one.to_dict()}) for path, one in batch))
        else:
            say_verdicts([(f"{input_name(path)}:{one.line}", _as_text(one)) for path, one in batch])
            advice.update(filter(None, (_advice(one) for _, one in batch)))
    return advice


def _advice(finding: Finding) -> str | None:
    if finding.extracted or finding.verdict not in (Verdict.TRUNCATED, Verdict.ALTERED):
        return None
    if finding.repairable:
        return _TO_EXTRACT
    return _TO_DIAGNOSE if finding.whole is None else None


def _as_text(finding: Finding) -> str:
    """Describe one finding in a line."""
    notes = [f"at byte {finding.offset:,}"]
    if finding.declared_bytes is not None:
        notes.insert(0, f"{finding.declared_bytes:,} bytes declared")
    if (whole := finding.whole) is not None:
        notes.append(whole.problem or whole.lack or f"in {count(whole.total or 0, whole.kind)}")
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
