from __future__ import annotations

from argparse import Namespace
from functools import partial

from tailseal._command.arguments import Parser, seconds
from tailseal._command.console import interrupt_on_signals, print_notice, print_result, say
from tailseal._command.streams import add_input, reading
from tailseal.cli._mail import mail_parser, service

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.mailbox import SendOutcome


def parser() -> Parser:
    parser = mail_parser(
        "send",
        "Seal a message, deliver it, and print its reference. If the recipient is unknown or\n"
        "stale, exit 30 and keep the body. With several recipients, print a line for each, and exit\n"
        "with the code of the first that failed.",
        "echo 'Is the build green?' | tailseal mail send --as alice --to bob --ask",
    )
    add_input(parser, "the text")
    parser.add_argument(
        "--to", required=True, action="append", metavar="ID", help="a recipient; can be repeated"
    )
    parser.add_argument("--ask", action="store_true", help="record that a reply is owed")
    parser.add_argument(
        "--reply-by",
        type=seconds,
        metavar="SECONDS",
        help="with --ask, when the reply is due (default: 1800)",
    )
    parser.add_argument("--reply-to", metavar="REF", help="the message that this answers")
    return parser


def run(args: Namespace) -> int:
    interrupt_on_signals()  # So that the body is kept.
    options = {"ask": args.ask, "reply_to": args.reply_to, "reply_by": args.reply_by}
    with reading(args.file) as body:
        if len(args.to) > 1:
            show = partial(_print_outcome, as_json=args.json)
            outcomes = service(args).send_to_each(args.to, body, show=show, **options)
            return next(filter(None, (outcome["exit_code"] for outcome in outcomes)), 0)
        result = service(args).send(args.to[0], body, **options)
    if result["warning"]:
        print_notice(result["warning"])
    try:
        if args.json:
            print_result(result)
        else:
            say(result["ref"])
    except OSError:
        print_notice(f"sent as {result['ref']}")  # Failing now would have it sent twice.
    return 0


def _print_outcome(outcome: SendOutcome, as_json: bool) -> None:
    to = outcome["to"]
    line = f"{to}: {outcome['ref'] or 'failed with exit code ' + str(outcome['exit_code'])}"
    if remark := outcome["error"] or outcome["warning"]:
        print_notice(f"to {to}: {remark}")
    try:
        if as_json:
            print_result(outcome)
        else:
            say(line)
    except OSError:
        print_notice(line)  # Failing now would have some sent twice, and the rest not at all.
