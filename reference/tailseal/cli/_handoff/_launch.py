from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.console import say, warn
from tailseal._support.text import escape, to_json
from tailseal.cli._handoff import add_pair, project_parser
from tailseal.envelope import TailsealError
from tailseal.handoff._delivery import Handoff, all_pending
from tailseal.handoff._delta import EXIT_CODES
from tailseal.handoff._project import Project
from tailseal.handoff._routes import run_vendor, start_launch
from tailseal.handoff._vendors import vendor_named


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
    project = Project(args.project)
    with project.lock():
        handoff = _chosen(project, args)
        parts, target = start_launch(handoff), project.link_of(handoff.target)
        if newer := project.newer_session(project.link_of(handoff.source)):
            warn(f"tailseal: {newer}")
        if not parts:
            state = handoff.unseen().state
            warn(f"{handoff.source} to {handoff.target}: {state}, so nothing was launched")
            return EXIT_CODES[state]
    command = args.command or vendor_named(target.vendor).resume(
        target.path if target.exists else None
    )
    # Without the lock, since the agent may run `ack` or a hook. With --json, stdout is ours.
    exit_code = run_vendor(project, command, parts, 2 if args.json else None)
    with project.lock():
        handoff = Handoff(project, handoff.source, handoff.target)
        handoff.settle()
    if args.json:
        say(
            to_json(
                {
                    "from": handoff.source,
                    "to": handoff.target,
                    "delivered": not handoff.pending,
                    "exit_code": exit_code,
                }
            )
        )
    outcome = (
        "still pending: there is no evidence yet that it arrived"
        if handoff.pending
        else "delivered"
    )
    warn(f"{handoff.source} to {handoff.target}: {outcome}")
    if exit_code:
        raise TailsealError(f"{escape(command[0])} exited with {exit_code}")
    return 0


def _chosen(project: Project, args: Namespace) -> Handoff:
    if args.source and args.target:
        return Handoff(project, args.source, args.target)
    matching = [
        h
        for h in all_pending(project)
        if args.source in (None, h.source) and args.target in (None, h.target)
    ]
    if len(matching) != 1:
        args.usage_error(f"{len(matching)} deliveries are pending, so give --from and --to")
    return matching[0]
