from __future__ import annotations

from argparse import Namespace
from itertools import islice

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._command.streams import add_input, input_name, reading
from tailseal._support.text import escape, to_json
from tailseal.damage._scan import Finding, scan
from tailseal.envelope import Verdict


def parser() -> Parser:
    parser = Parser(
        "tailseal scan",
        "Find the envelopes in a log, a chat export or a transcript, also in JSON strings.\n\n"
        "Exits 22 if there is none, and otherwise with the first verdict that is not intact.",
        "tailseal scan session.jsonl --extract bodies",
    )
    add_input(parser, "the text to search")
    parser.add_json()
    parser.add_argument("--extract", metavar="DIR", help="write each intact body to this folder")
    parser.add_argument(
        "--include-quoted",
        action="store_true",
        help="also extract bodies that a damaged message may only be quoting",
    )
    return parser


def run(args: Namespace) -> int:
    name, exit_code = input_name(args.file), None
    has_damage = False
    with reading(args.file) as source:
        findings = scan(source, extract=args.extract, include_quoted=args.include_quoted)
        while batch := list(islice(findings, 1000)):
            lines = []
            for finding in batch:
                exit_code = exit_code or finding.verdict.exit_code
                has_damage |= finding.verdict in (Verdict.TRUNCATED, Verdict.ALTERED)
                as_json = args.json and to_json({"file": args.file, **finding.to_dict()})
                lines.append(as_json or _as_text(name, finding))
            say("\n".join(lines))
    if exit_code is None:
        warn(f"{name}: unsealed: no envelope was found")
        return Verdict.UNSEALED.exit_code
    if has_damage and not args.json:
        warn("For the cause of damage, save that message alone and run `tailseal verify` on it.")
    return exit_code


def _as_text(name: str, finding: Finding) -> str:
    notes = [f"at byte {finding.offset:,}"]
    if finding.declared_bytes is not None:
        notes.insert(0, f"{finding.declared_bytes:,} bytes declared")
    if finding.in_json:
        notes.append("in a JSON string")
    if finding.possibly_quoted:
        notes.append("possibly quoted by a damaged message")
    if finding.extracted:
        notes.append(f"extracted to {escape(finding.extracted)}")
    cause = f" ({finding.cause})" if finding.cause else ""
    return f"{name}:{finding.line}: {finding.verdict}{cause}: {', '.join(notes)}"
