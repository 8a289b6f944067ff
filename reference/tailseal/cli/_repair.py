"""The command `repair`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import closing

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._command.streams import (
    add_force,
    add_input,
    add_output,
    check_force,
    input_name,
    protect_output,
    reading,
    writing,
)
from tailseal._command.verdicts import warn_of_verdict
from tailseal._support.text import count, excerpt
from tailseal.cli._recording import Recording
from tailseal.damage.diagnosis import diagnose_unrepairable, with_stream_hint
from tailseal.damage.explaining import examine, explain
from tailseal.damage.repairing import Repair, search
from tailseal.envelope import NotIntactError, Report, seal_stream, spool, unseal_stream, write_all


def repair_parser() -> Parser:
    parser = Parser(
        "tailseal repair",
        "Undo what a channel did to an envelope. A clean envelope is written only if its length\n"
        "and digest both match. Otherwise nothing is, and the exit code is the input's verdict.",
        "tailseal repair pasted.txt -o note.sealed",
    )
    add_input(parser, "the damaged message")
    add_output(parser)
    add_force(parser)
    return parser


def run_repair(args: Namespace) -> int:
    check_force(args)
    with reading(args.file) as source, closing(Recording(source)) as recording, spool() as body:
        try:
            unseal_stream(recording, body)
        except NotIntactError as error:
            return _mend(args, error.report, recording.replay(error.report))
        body.seek(0)
        with writing(args.output, [args.file]) as sink:
            seal_stream(body, sink)
            protect_output(args, [args.file], sink)
    warn(f"{input_name(args.file)}: intact; no steps were needed")
    return 0


def _mend(args: Namespace, report: Report, data: bytes | None) -> int:
    """Search for a repair and write it, or explain why there is none. Return the exit code."""
    name = input_name(args.file)
    mended = None if data is None else search(data)
    if mended is None:
        found = examine(report, None) if data is None else diagnose_unrepairable(data, report)
        found = with_stream_hint(found, data or b"")
        outcome = "No undo is proved by the digest, so nothing was written."
        warn_of_verdict(name, f"{explain(found)}\n  {outcome}")
        return report.verdict.exit_code
    with writing(args.output, [args.file]) as sink:
        write_all(sink, mended.envelope)
        drops_text = bool(mended.dropped_before or mended.dropped_after)
        protect_output(args, [args.file], sink, drops_text=drops_text)
    warn(_describe(name, mended))
    return 0


def _describe(name: str, mended: Repair) -> str:
    """List the steps of a repair, and the text that it dropped."""
    lines = [f"{name}: repaired; the length and the digest match"]
    lines += [f"{number}. {step}" for number, step in enumerate(mended.steps, 1)]
    for side, text in (("before", mended.dropped_before), ("after", mended.dropped_after)):
        if text:
            lines.append(f"Dropped {count(len(text), 'byte')} {side} it: {excerpt(text, 400)}")
    return "\n  ".join(lines)
