from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, whole_number
from tailseal._command.console import say, warn
from tailseal._support.text import count, escape, to_json
from tailseal.cli._handoff import add_pair, project_parser
from tailseal.handoff._delivery import Handoff
from tailseal.handoff._delta import EXIT_CODES
from tailseal.handoff._project import Project


def parser() -> Parser:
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
    return parser


def run(args: Namespace) -> int:
    project = Project(args.project)
    with project.lock():
        handoff = Handoff(project, args.source, args.target)
        found = handoff.prepare(args.max_bytes)
        newer = project.newer_session(project.link_of(args.source))
    paths = list(map(str, handoff.part_files()))
    warnings = list(filter(None, [newer, *(problem.text for problem in found.problems)]))
    for notice in warnings:
        warn(f"tailseal: {args.source}: {notice}")
    if args.json:
        say(
            to_json(
                {
                    "state": found.state,
                    "messages": len(found.changes),
                    "parts": paths,
                    "warnings": warnings,
                }
            )
        )
    else:
        size = f"{count(len(found.changes), 'message')} in {count(len(paths), 'part')}"
        warn(f"{args.source} to {args.target}: {found.state}, {size}")
        if paths:
            say("\n".join(map(escape, paths)))
    return EXIT_CODES[found.state]
