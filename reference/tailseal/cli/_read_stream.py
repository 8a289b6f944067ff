"""`open --stream` and `verify --stream`."""

from __future__ import annotations

from argparse import Namespace

from tailseal import stream
from tailseal._command.console import print_notice, say, warn
from tailseal._command.streams import input_name, reading, writing
from tailseal._support.errors import describe_error
from tailseal._support.text import to_json
from tailseal.envelope import Verdict, write_all

_INCOMPLETE = "What was proved is right, but is not all. Do not take it for the whole message."
_ADVICE = {
    Verdict.TRUNCATED: _INCOMPLETE,
    Verdict.ALTERED: "What was proved is right, but may not be all. Ask the sender to resend it.",
    Verdict.UNSEALED: "If it should be a stream, ask for it through `tailseal seal --stream`.",
    Verdict.UNSUPPORTED: "Upgrade tailseal, or ask the sender for version 1.",
}
_WITH_DATA = (Verdict.TRUNCATED, Verdict.ALTERED)
_NOTHING_PROVED = "Ask the sender to resend it, by a way that changes no byte."
_NOT_A_STREAM = "If it is one envelope and no stream, leave out --stream."


def open_stream(args: Namespace) -> int:
    try:
        with reading(args.file) as source, writing(args.output) as sink:
            for data in stream.unseal(source):
                write_all(sink, data)
    except stream.StreamError as error:
        warn(explain(input_name(args.file), error.report))
        return error.exit_code
    return 0


def verify_streams(args: Namespace) -> int:
    exit_code = 0
    for path in args.files or ["-"]:
        try:
            with reading(path) as source:
                report = stream.verify(source)
        except (OSError, stream.LimitError) as error:
            reason = getattr(error, "strerror", None) or describe_error(error)
            print_notice(f"{input_name(path)}: {reason}")
            exit_code = 1
            if args.json and not args.quiet:
                blank = dict.fromkeys(stream.StreamReport._fields)
                say(to_json({"file": path, **blank, "error": reason}))
            continue
        exit_code = exit_code or report.verdict.exit_code
        if not args.quiet:
            as_json = args.json and to_json({"file": path, **report.to_dict()})
            say(as_json or explain(input_name(path), report))
    return exit_code


def explain(name: str, report: stream.StreamReport) -> str:
    if report:
        return f"{name}: {report}"
    is_plain = report.cause == "no-frame" and report.id is None
    advice = _NOT_A_STREAM if is_plain else _ADVICE[report.verdict]
    if not is_plain and not report.released_frames and report.verdict in _WITH_DATA:
        advice = _NOTHING_PROVED
    return f"{name}: {report}\n  {advice}"
