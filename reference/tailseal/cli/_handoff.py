"""The commands of `tailseal handoff`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from tailseal._command.arguments import Group, Parser, seconds, whole_number
from tailseal._command.console import (
    interrupt_on_signals,
    print_notice,
    print_result,
    say,
    say_pieces,
    warn,
)
from tailseal._support.clock import describe_seconds
from tailseal._support.text import count, escape
from tailseal.agents import VENDORS
from tailseal.cli._hook import (
    add_hook_options,
    check_hook_options,
    print_answer,
    print_settings,
    read_payload,
)
from tailseal.envelope import TailsealError
from tailseal.handoff import Handoff, LinkStatus, PairStatus, delta

# `tailseal handoff`, and the options that its commands share.

# By the state of a delta.
EXIT_CODES = {"new": 0, "quiet": 40, "absent": 41, "incomplete": 42}

GROUP = Group(
    "tailseal handoff",
    "Tell one coding agent what it has not yet seen of another's transcript.",
    {
        "tailseal.cli._handoff": {
            "delta": "print what a transcript holds that a mark does not",
            "link": "find an agent's transcript for this project",
            "sessions": "list the sessions that an agent's work could be in",
            "preview": "print what a delivery would hold",
            "prepare": "seal what one agent has not seen of another, in parts",
            "launch": "give that to the agent through its resume command",
            "hook": "give it through a hook; install, remove or run that hook",
            "ack": "prove by its tokens that every part was read",
            "cancel": "drop a delivery that is pending",
            "status": "show what is pending, for how long and why",
        },
    },
    "tailseal handoff link --vendor claude\ntailseal handoff link --vendor codex\n"
    "tailseal handoff launch --from claude --to codex",
)


def project_parser(name: str, description: str, example: str) -> Parser:
    """Make a handoff command's parser, with the options that all of them have."""
    parser = Parser(f"tailseal handoff {name}", description, example)
    parser.add_argument(
        "--project", metavar="DIR", help="default: the project here or above, or else this folder"
    )
    parser.add_json()
    return parser


def add_pair(parser: Parser, *, required: bool) -> None:
    """Add the options --from and --to."""
    parser.add_argument(
        "--from", dest="source", required=required, metavar="ID", help="whose transcript"
    )
    parser.add_argument(
        "--to", dest="target", required=required, metavar="ID", help="who has not seen it"
    )


def add_content_options(parser: Parser) -> None:
    """Add the options that say what a delivery holds."""
    parser.add_argument(
        "--session",
        dest="sessions",
        action="append",
        metavar="SESSION",
        help="hand over this one, by its path or some of its id, and not the linked ones; can be repeated",
    )
    parser.add_argument(
        "--budget",
        type=whole_number,
        metavar="BYTES",
        help="about the most text to send, or 0 for all (default: 64000)",
    )
    parser.add_argument(
        "--skipped",
        action="store_true",
        default=None,
        help="also send what earlier deliveries left out",
    )
    parser.add_argument(
        "--send-secrets", action="store_true", default=None, help="do not mask keys and passwords"
    )


def asked_for(args: Namespace) -> dict[str, Any]:
    """Return those of the options above that were given."""
    names = "sessions", "budget", "skipped", "send_secrets"
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def service(args: Namespace) -> Handoff:
    return Handoff(args.project, on_notice=print_notice)


def describe_link(link: LinkStatus) -> str:
    """Say in one line which transcript an agent is linked to."""
    place = escape(link["path"] or "a transcript in this project")
    if not link["exists"]:
        place = f"waiting for {place}"
    return f"{link['id']} ({link['vendor']}): {place}"


def delta_parser() -> Parser:
    parser = Parser(
        "tailseal handoff delta",
        "Print the messages of a transcript that are new, revised, late or withdrawn since a mark.\n"
        "\n"
        "Exits 0 if there are some, 40 if it is quiet, 41 if the transcript is absent, and 42 if the\n"
        "read is incomplete.",
        "tailseal handoff delta --vendor claude session.jsonl --since seen --write-mark seen",
    )
    parser.add_argument("path", metavar="PATH", help="the transcript")
    parser.add_argument("--vendor", choices=VENDORS, required=True)
    parser.add_argument(
        "--since", metavar="MARK", help="what was delivered before (default, or if absent: nothing)"
    )
    parser.add_argument(
        "--write-mark", metavar="MARK", help="after printing, record all of it as delivered"
    )
    parser.add_json()
    return parser


def run_delta(args: Namespace) -> int:
    found = delta(args.vendor, args.path, args.since)
    if args.json:
        say_pieces(found.json_pieces())
    else:
        if found.count or found.problems:
            say_pieces(found.text_pieces())
        warn(f"{escape(args.path)}: {found.state}, {count(found.count, 'message')}")
    # Only now, so that a delta which could not be printed is not recorded as delivered.
    if args.write_mark and found.state != "absent":
        interrupt_on_signals()
        if copy := found.write_mark(args.write_mark, with_audit=args.json):
            print_notice(f"{escape(args.write_mark)} was no mark, so it is kept as {escape(copy)}")
    return EXIT_CODES[found.state]


def link_parser() -> Parser:
    parser = project_parser(
        "link",
        "Tie an agent to its transcript: PATH, or the vendor's newest for this project. If there is\n"
        "none yet, the link waits for one. Linking to another session starts its context afresh.",
        "tailseal handoff link --vendor claude --as reviewer",
    )
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="the transcript, which need not exist yet"
    )
    parser.add_argument("--vendor", choices=VENDORS, required=True)
    parser.add_argument(
        "--as", dest="agent", metavar="ID", help="the agent's id (default: the vendor's name)"
    )
    parser.add_argument(
        "--wait",
        type=seconds,
        default=0,
        metavar="SECONDS",
        help="wait this long for the transcript, and exit 41 if it is still absent",
    )
    return parser


def run_link(args: Namespace) -> int:
    link = service(args).link(args.vendor, args.path, agent=args.agent, wait=args.wait)
    if args.json:
        print_result(link)
    else:
        say(describe_link(link))
    if args.wait and not link["exists"]:
        return EXIT_CODES["absent"]
    return 0


def sessions_parser() -> Parser:
    parser = project_parser(
        "sessions",
        "List the newest sessions here that could be an agent's. A star marks those that are handed over.",
        "tailseal handoff sessions --as claude",
    )
    parser.add_argument("--as", dest="agent", required=True, metavar="ID", help="the agent's id")
    return parser


def run_sessions(args: Namespace) -> int:
    sessions = service(args).sessions(args.agent)
    if args.json:
        print_result({"sessions": sessions})
        return 0
    for one in sessions:
        say(
            f"{'*' if one['is_handed_over'] else ' '} {escape(one['path'])}\n"
            f"    {one['modified']}, {count(one['prompts'], 'prompt')}: {escape(one['first_prompt'])}"
        )
    if not sessions:
        warn(f"no session of {args.agent} was found in this project")
    return 0


def preview_parser() -> Parser:
    parser = project_parser(
        "preview",
        "Print the text that `prepare` would seal. Nothing becomes pending. Exits as delta does.",
        "tailseal handoff preview --from claude --to codex | less",
    )
    add_pair(parser, required=True)
    add_content_options(parser)
    return parser


def run_preview(args: Namespace) -> int:
    result = service(args).preview(args.source, args.target, **asked_for(args))
    for warning in result["warnings"]:
        print_notice(f"{args.source}: {warning}")
    if args.json:
        print_result(result)
    else:
        if result["text"]:
            say(result["text"])
        warn(
            f"{args.source} to {args.target}: {result['state']}, {count(result['messages'], 'message')}"
        )
    return EXIT_CODES[result["state"]]


def cancel_parser() -> Parser:
    parser = project_parser(
        "cancel",
        "Drop a pending delivery, so that no hook gives it. Its messages stay unseen.",
        "tailseal handoff cancel --to codex",
    )
    add_pair(parser, required=False)
    return parser


def run_cancel(args: Namespace) -> int:
    result = service(args).cancel(args.source, args.target)
    if args.json:
        print_result(result)
    else:
        say(f"{result['from']} to {result['to']}: cancelled")
    return 0


def prepare_parser() -> Parser:
    parser = project_parser(
        "prepare",
        "Seal what the target has not seen, in parts that fit its cap, and print their paths. No\n"
        "mark moves until there is evidence that they arrived. Exits as delta does.",
        "tailseal handoff prepare --from claude --to codex",
    )
    add_pair(parser, required=True)
    parser.add_argument(
        "--max-bytes",
        type=whole_number,
        metavar="N",
        help="the most that one part may take (default: by the target's vendor)",
    )
    add_content_options(parser)
    return parser


def run_prepare(args: Namespace) -> int:
    result = service(args).prepare(
        args.source, args.target, max_bytes=args.max_bytes, **asked_for(args)
    )
    for warning in result["warnings"]:
        print_notice(f"{args.source}: {warning}")
    if args.json:
        print_result(result)
    else:
        size = f"{count(result['messages'], 'message')} in {count(len(result['parts']), 'part')}"
        warn(f"{args.source} to {args.target}: {result['state']}, {size}")
        if result["parts"]:
            say("\n".join(map(escape, result["parts"])))
    return EXIT_CODES[result["state"]]


_STANDARD_ERROR = 2


def launch_parser() -> Parser:
    parser = project_parser(
        "launch",
        "Run the target's resume command with the pending delivery as its prompt, preparing one if\n"
        "need be, and then look for evidence. Launching again supersedes the earlier tokens. Exits 1\n"
        "if the command fails, and as delta does if there is nothing to send.",
        "tailseal handoff launch --from claude --to codex\n"
        "tailseal handoff launch --to codex -- codex resume --last {prompt}",
    )
    add_pair(parser, required=False)
    add_content_options(parser)
    parser.add_command(
        "another command; it gets the prompt on stdin, as {prompt}, or in the file {}"
    )
    return parser


def run_launch(args: Namespace) -> int:
    interrupt_on_signals()
    # With --json, standard output is ours, so what the agent prints goes to standard error.
    stdout = _STANDARD_ERROR if args.json else None
    result = service(args).launch(
        args.source, args.target, command=args.command, stdout=stdout, **asked_for(args)
    )
    pair = f"{result['from']} to {result['to']}"
    if state := result["skipped"]:
        warn(f"{pair}: {state}, so nothing was launched")
        return EXIT_CODES[state]
    if args.json:
        print_result(
            {
                "from": result["from"],
                "to": result["to"],
                "delivered": result["delivered"],
                "exit_code": result["exit_code"],
            }
        )
    if result["delivered"]:
        warn(f"{pair}: delivered")
    elif result["pending"]:
        warn(f"{pair}: still pending: there is no evidence yet that it arrived")
    else:
        warn(f"{pair}: not delivered: it was dropped meanwhile, as by a new link; launch again")
    if result["exit_code"]:
        raise TailsealError(f"{escape(result['command'][0])} exited with {result['exit_code']}")
    return 0


def hook_parser() -> Parser:
    parser = project_parser(
        "hook",
        "Merge a hook into an agent's settings, or take it out again. At each session start and\n"
        "prompt, it gives the agent one pending part.",
        "tailseal handoff hook install --vendor codex",
    )
    add_hook_options(parser)
    parser.add_argument(
        "--as",
        dest="agent",
        metavar="ID",
        help="the target (default: told by its transcript or its vendor)",
    )
    return parser


def run_hook(args: Namespace) -> int:
    check_hook_options(args)
    handoff = service(args)
    if args.action == "run":
        print_answer(handoff.answer_hook(args.vendor, read_payload(), agent=args.agent))
        return 0
    interrupt_on_signals()
    if args.action == "install":
        result = handoff.install_hook(
            args.vendor, agent=args.agent, settings=args.settings, dry_run=args.dry_run
        )
    else:
        result = handoff.uninstall_hook(
            args.vendor, agent=args.agent, settings=args.settings, dry_run=args.dry_run
        )
    print_settings(result, "handoff", args)
    return 0


def ack_parser() -> Parser:
    parser = project_parser(
        "ack",
        "Advance the mark, given the token of every part. Exits 31 if one is missing or wrong.",
        "tailseal handoff ack 1a2b3c-4d5e6f-7a8b9c",
    )
    parser.add_argument(
        "tokens",
        nargs="+",
        metavar="TOKEN",
        help="a part's three pieces, joined by dashes or spaces",
    )
    return parser


def run_ack(args: Namespace) -> int:
    result = service(args).ack(args.tokens)
    if args.json:
        print_result(result)
    else:
        say("\n".join(f"{pair['from']} to {pair['to']}: delivered" for pair in result["delivered"]))
    return 0


def status_parser() -> Parser:
    return project_parser(
        "status",
        "Look for evidence of what is pending, and show what is left, for how long and why.",
        "tailseal handoff status",
    )


def run_status(args: Namespace) -> int:
    result = service(args).status()
    if args.json:
        print_result(result)
        return 0
    lines = [describe_link(link) for link in result["links"]]
    lines += [_describe_pair(pair) for pair in result["handoffs"]]
    lines += [f"warning: {warning}" for warning in result["warnings"]]
    say("\n".join(lines))
    return 0


def _describe_pair(pair: PairStatus) -> str:
    """Write the status of the handoff from one agent to another."""
    unseen = count(pair["unseen"], "message")
    lines = [f"{pair['from']} to {pair['to']}: {pair['state']}, {unseen} unseen"]
    if pair["skipped"]:
        lines.append(
            f"{count(pair['skipped'], 'message')} skipped, which `prepare --skipped` sends"
        )
    if pending := pair["pending"]:
        lines.append(f"pending for {describe_seconds(pending['age_seconds'])}: {pending['reason']}")
    lines += [problem["text"] for problem in pair["problems"]]
    return "\n  ".join(lines)
