"""`open --stream` and `verify --stream`."""

from __future__ import annotations

from argparse import Namespace

from tailseal import stream
from tailseal._command.console import print_notice, say
from tailseal._command.streams import input_name, protect_output, reading, writing
from tailseal._command.verdicts import (
    UNREADABLE,
    Tally,
    say_verdicts,
    warn_of_left_out,
    warn_of_verdict,
)
from tailseal._support.errors import describe_error
from tailseal._support.folders import expand_folders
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


def open_stream(path: str, args: Namespace) -> int:
    try:
        with reading(path) as source, writing(args.output, [path]) as sink:
            for data in stream.unseal(source):
                write_all(sink, data)
            protect_output(args, [path], sink)
    except stream.StreamError as error:
        warn_of_verdict(input_name(path), explain(error.report))
        return error.exit_code
    return 0


def verify_streams(args: Namespace) -> int:
    tally = Tally()
    listing = expand_folders(args.files or ["-"])
    if not args.quiet:
        warn_of_left_out(listing.left_out)
    for folder_error in listing.errors:
        tally.add(UNREADABLE, 1)
        _print_failure(args, folder_error.filename, folder_error)
    for path in listing.files:
        try:
            with reading(path) as source:
                report = stream.verify(source)
        except (OSError, stream.LimitError) as error:
            tally.add(UNREADABLE, 1)
            _print_failure(args, path, error)
            continue
        tally.add(report.verdict.value, report.verdict.exit_code)
        if args.json:
            say(to_json({"file": path, **report.to_dict()}))
        elif not args.quiet:
            say_verdicts([(input_name(path), explain(report))])
    if not args.quiet:
        tally.print_if_many()
    return tally.exit_code


def _print_failure(args: Namespace, path: str, error: OSError | stream.LimitError) -> None:
    reason = getattr(error, "strerror", None) or describe_error(error)
    print_notice(f"{input_name(path)}: {reason}")
    if args.json:
        blank = dict.fromkeys(stream.StreamReport._fields)
        say(to_json({"file": path, **blank, "error": reason}))


def explain(report: stream.StreamReport) -> str:
    if report:
        return str(report)
    is_plain = report.cause == "no-frame" and report.id is None
    advice = _NOT_A_STREAM if is_plain else _ADVICE[report.verdict]
    if not is_plain and not report.released_frames and report.verdict in _WITH_DATA:
        advice = _NOTHING_PROVED
    return f"{report}\n  {advice}"
