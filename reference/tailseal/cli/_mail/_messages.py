"""The commands for an agent's own mail: `register`, `send`, `check`, `ack` and `status`."""

from __future__ import annotations

from argparse import Namespace
from functools import partial

from tailseal._command.arguments import Parser, seconds, whole_number
from tailseal._command.console import (
    interrupt_on_signals,
    print_notice,
    print_or_report_partial,
    print_result,
    say,
)
from tailseal._command.mail_words import describe_ack, describe_status
from tailseal._command.streams import add_input, reading
from tailseal.cli._mail import parser_with_mail_options, service
from tailseal.mailbox import Mailbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.mailbox import SendOutcome


def register_parser() -> Parser:
    parser = parser_with_mail_options(
        "register",
        "Say that an agent is reachable now. Repeat it within the hour, or use serve or hooks.",
        "tailseal mail register --as alice",
    )
    parser.add_argument(
        "--vendor", help="who makes the agent, for its row (default: as before, or unknown)"
    )
    return parser


def run_register(args: Namespace) -> int:
    result = service(args).register(vendor=args.vendor)
    if args.json:
        print_result(result)
    else:
        say(f"{result['id']} is reachable as of {result['last_seen']}")
    return 0


def send_parser() -> Parser:
    parser = parser_with_mail_options(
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


def run_send(args: Namespace) -> int:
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
    """Print what became of the message to one of several recipients."""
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


def check_parser() -> Parser:
    parser = parser_with_mail_options(
        "check",
        "Claim and show the mail that fits a budget. It is shown again until you give `ack` the\n"
        "receipt, whose halves are on the first and the last line.",
        "tailseal mail check --as bob --wait 60",
    )
    parser.add_argument(
        "--max-bytes",
        type=whole_number,
        default=8000,
        metavar="N",
        help="the most to print (default: 8000; 0 for no limit)",
    )
    parser.add_argument(
        "--wait", type=seconds, default=0, metavar="SECONDS", help="wait this long for mail"
    )
    parser.add_argument(
        "--require-sealed", action="store_true", help="withhold the body of unsealed mail"
    )
    return parser


def run_check(args: Namespace) -> int:
    layout = "json" if args.json else "text"
    service(args).check(
        max_bytes=args.max_bytes,
        wait=args.wait,
        require_sealed=args.require_sealed,
        layout=layout,
        show=lambda result: print_or_report_partial(Mailbox.render(result, layout)),
    )
    return 0


def ack_parser() -> Parser:
    parser = parser_with_mail_options(
        "ack",
        "Commit exactly what one check showed. Exits 31 if the receipt is unknown or incomplete.",
        "tailseal mail ack --as bob 1a2b3c4d-5e6f7a8b",
    )
    parser.add_argument(
        "receipt", nargs="+", metavar="RECEIPT", help="both halves, joined by a dash or a space"
    )
    return parser


def run_ack(args: Namespace) -> int:
    result = service(args).ack(" ".join(args.receipt))
    if args.json:
        print_result(result)
    else:
        say(describe_ack(result))
    return 0


def status_parser() -> Parser:
    return parser_with_mail_options(
        "status",
        "Show who is reachable, how long mail has waited and what is owed. Exits 1 if something\n"
        "could not be read.",
        "tailseal mail status",
    )


def run_status(args: Namespace) -> int:
    result = service(args).status()
    if args.json:
        print_result(result)
    else:
        say(describe_status(result))
    return 1 if any(agent["errors"] for agent in result["agents"]) else 0
