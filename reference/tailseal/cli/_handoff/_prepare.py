from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser, whole_number
from tailseal._command.console import print_notice, print_result, say, warn
from tailseal._support.text import count, escape
from tailseal.cli._handoff import EXIT_CODES, add_pair, project_parser, service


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
    result = service(args).prepare(args.source, args.target, max_bytes=args.max_bytes)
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
