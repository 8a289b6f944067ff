"""The command `open`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import closing

from tailseal._command.arguments import Parser
from tailseal._command.console import warn
from tailseal._command.streams import (
    add_force,
    add_output,
    check_force,
    input_name,
    protect_output,
    reading,
    writing,
)
from tailseal._command.verdicts import warn_of_left_out, warn_of_verdict
from tailseal._support.folders import expand_folders
from tailseal._support.head import Peeked, may_be_piece
from tailseal.cli._recording import Recording
from tailseal.envelope import NotIntactError, Report, unseal_stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.whole.inputs import Input, Inputs


def open_parser() -> Parser:
    parser = Parser(
        "tailseal open",
        "Print a whole message: one envelope's body, or the data of its parts or frames. Unless it is\n"
        "intact, not one byte is released, and the exit code is the verdict.",
        "tailseal open note.sealed -o note.txt\ntailseal open parts\ntailseal open --stream < answer.stream",
    )
    help = "the message; or its pieces, or a folder of them (default: standard input)"
    parser.add_argument("files", nargs="*", metavar="FILE", help=help)
    add_output(parser)
    add_force(parser)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--envelope",
        action="store_true",
        help="print one envelope's body, even a part's or a frame's",
    )
    modes.add_argument(
        "--stream",
        action="store_true",
        help="read frames, and print each one's data once it is proved; only exit 0 says that it was all",
    )
    return parser


def run_open(args: Namespace) -> int:
    check_force(args)
    names = args.files or ["-"]
    if len(names) > 1 and (args.stream or args.envelope):
        args.usage_error("--stream and --envelope take one file")
    if args.stream:
        from tailseal.cli._streams import open_stream

        return open_stream(names[0], args)
    if args.envelope:
        return _open_one(names[0], args)
    listing = expand_folders(names)
    for error in listing.errors:
        raise error
    warn_of_left_out(listing.left_out)
    if len(listing.files) == 1:
        return _open_one(listing.files[0], args)
    from tailseal.whole.inputs import Inputs

    with Inputs(keeps_data=True) as inputs:
        found = []
        for path in listing.files:
            with reading(path) as source, closing(Recording(source)) as recording:
                found.append(inputs.add(input_name(path), peeked := Peeked(recording)))
                if not (found[-1].group or found[-1].report):
                    return _explain(path, found[-1].report, recording, peeked.head)
        return _release(inputs, found, listing.files, args)


def _open_one(path: str, args: Namespace) -> int:
    """Open one input, which is an envelope or a piece of a longer message. Return the exit code."""
    with reading(path) as source, closing(Recording(source)) as recording:
        peeked = Peeked(recording)
        if may_be_piece(peeked.head) and not args.envelope:
            from tailseal.whole.inputs import Inputs

            with Inputs(keeps_data=True) as inputs:
                found = inputs.add(input_name(path), peeked)
                if found.group or found.report:
                    return _release(inputs, [found], [path], args)
            return _explain(path, found.report, recording, peeked.head)
        try:
            with writing(args.output, [path]) as sink:
                unseal_stream(peeked, sink)
                protect_output(args, [path], sink)
        except NotIntactError as error:
            return _explain(path, error.report, recording, peeked.head)
    if may_be_piece(peeked.head):
        from tailseal.pieces import claimed_piece

        if piece := claimed_piece(peeked.head):
            warn(f"tailseal: {input_name(path)} is only {piece}")
    return 0


def _release(inputs: Inputs, found: list[Input], paths: list[str], args: Namespace) -> int:
    """Write a whole message's data, or explain why it is not intact. Return the exit code."""
    from tailseal.damage.explaining import explain_whole

    try:
        with writing(args.output, paths) as sink:
            inputs.release(found, sink)
            protect_output(args, paths, sink)
    except NotIntactError as error:
        name = next(one.name for one in found if not one.report)
        warn_of_verdict(name, explain_whole(error.report))
        return error.exit_code
    return 0


def _explain(path: str, report: Report, recording: Recording, head: bytes) -> int:
    """Print what happened to a damaged envelope, and return its exit code."""
    from tailseal.damage.explaining import examine, explain

    warn_of_verdict(input_name(path), explain(examine(report, recording.replay(report), head)))
    return report.verdict.exit_code
