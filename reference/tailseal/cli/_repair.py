from __future__ import annotations

import os
import stat
from argparse import Namespace
from contextlib import closing

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._command.streams import add_input, add_output, input_name, reading, writing
from tailseal._command.verdicts import warn_of_verdict
from tailseal._support.limits import SEARCH_LIMIT
from tailseal._support.output import file_behind
from tailseal._support.text import count, escape, excerpt
from tailseal.cli._recording import Recording
from tailseal.damage._diagnose import diagnose_unrepairable, with_stream_hint
from tailseal.damage._explain import examine, explain
from tailseal.damage._repair import Repair, search
from tailseal.envelope import (
    NAME,
    NotIntactError,
    Report,
    Source,
    TailsealError,
    read_chunks,
    seal_stream,
    spool,
    unseal_stream,
    verify_stream,
    write_all,
)


def parser() -> Parser:
    parser = Parser(
        "tailseal repair",
        "Undo what a channel did to an envelope. A clean envelope is written only if its length\n"
        "and digest both match. Otherwise nothing is, and the exit code is the input's verdict.",
        "tailseal repair pasted.txt -o note.sealed",
    )
    add_input(parser, "the damaged message")
    add_output(parser)
    return parser


def run(args: Namespace) -> int:
    with reading(args.file) as source, closing(Recording(source)) as recording, spool() as body:
        try:
            unseal_stream(recording, body)
        except NotIntactError as error:
            return _mend(args, error.report, recording.replay(error.report))
        _refuse_to_lose_text(args.file, args.output, drops_text=False)
        body.seek(0)
        with writing(args.output) as sink:
            seal_stream(body, sink)
    warn(f"{input_name(args.file)}: intact; no steps were needed")
    return 0


def _mend(args: Namespace, report: Report, data: bytes | None) -> int:
    name = input_name(args.file)
    mended = None if data is None else search(data)
    if mended is None:
        found = examine(report, None) if data is None else diagnose_unrepairable(data, report)
        found = with_stream_hint(found, data or b"")
        outcome = "No undo is proved by the digest, so nothing was written."
        warn_of_verdict(name, f"{explain(found)}\n  {outcome}")
        return report.verdict.exit_code
    drops_text = bool(mended.dropped_before or mended.dropped_after)
    _refuse_to_lose_text(args.file, args.output, drops_text=drops_text)
    with writing(args.output) as sink:
        write_all(sink, mended.envelope)
    warn(_describe(name, mended))
    return 0


def _refuse_to_lose_text(source: str, output: str, *, drops_text: bool) -> None:
    target = None if output == "-" else file_behind(output)
    if target is None or not os.path.exists(target):
        return
    source_facts = os.stat(0 if source == "-" else source)
    if stat.S_ISREG(source_facts.st_mode):
        if drops_text and os.path.samestat(source_facts, os.stat(target)):
            raise TailsealError(
                f"{input_name(source)}: repairing it in place would lose the text around the "
                "envelope; give -o another name"
            )
    elif _holds_more_than_an_envelope(target):
        # A pipe does not say what feeds it, or whether that is all of a file, as in
        # `tail log | tailseal repair -o log`. So it is the output that is looked at.
        raise TailsealError(
            f"{escape(output)} may be what feeds the pipe, and repairing it in place would lose "
            "the text that did not come through; give -o another name"
        )


def _holds_more_than_an_envelope(path: str) -> bool:
    with open(path, "rb") as file:
        if verify_stream(file):
            return False
        file.seek(0)
        if not _mentions_an_envelope(file):
            return False
        file.seek(0)
        mended = search(file.read(SEARCH_LIMIT + 1))
    return mended is None or bool(mended.dropped_before or mended.dropped_after)


def _mentions_an_envelope(file: Source) -> bool:
    tail = b""
    for chunk in read_chunks(file):
        text = tail + chunk.replace(b"\0", b"")  # Without NULs, UTF-16 and UTF-32 look the same.
        if NAME in text:
            return True
        tail = text[-len(NAME) :]
    return False


def _describe(name: str, mended: Repair) -> str:
    lines = [f"{name}: repaired; the length and the digest match"]
    lines += [f"{number}. {step}" for number, step in enumerate(mended.steps, 1)]
    for side, text in (("before", mended.dropped_before), ("after", mended.dropped_after)):
        if text:
            lines.append(f"Dropped {count(len(text), 'byte')} {side} it: {excerpt(text, 400)}")
    return "\n  ".join(lines)
