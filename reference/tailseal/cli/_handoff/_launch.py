from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import interrupt_on_signals, print_result, warn
from tailseal._support.text import escape
from tailseal.cli._handoff import EXIT_CODES, add_pair, project_parser, service
from tailseal.envelope import TailsealError

_STANDARD_ERROR = 2


def parser() -> Parser:
    parser = project_parser(
        "launch",
        "Run the target's resume command with the pending delivery as its prompt, preparing one if\n"
        "need be, and then look for evidence. Launching again supersedes the earlier tokens. Exits 1\n"
        "if the command fails, and as delta does if there is nothing to send.",
        "tailseal handoff launch --from claude --to codex\n"
        "tailseal handoff launch --to codex -- codex resume --last {prompt}",
    )
    add_pair(parser, required=False)
    parser.add_command(
        "another command; it gets the prompt on stdin, as {prompt}, or in the file {}"
    )
    return parser


def run(args: Namespace) -> int:
    interrupt_on_signals()
    # With --json, standard output is ours, so what the agent prints goes to standard error.
    stdout = _STANDARD_ERROR if args.json else None
    result = service(args).launch(args.source, args.target, command=args.command, stdout=stdout)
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
