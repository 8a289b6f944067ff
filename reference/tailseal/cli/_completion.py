from __future__ import annotations

from argparse import Namespace

from tailseal._command.arguments import Parser
from tailseal._command.completion import SHELLS, completion_script
from tailseal._command.console import say
from tailseal.cli import GROUP as ALL_COMMANDS


def parser() -> Parser:
    parser = Parser(
        "tailseal completion",
        "Print a script that makes a shell complete tailseal's commands and options.",
        "tailseal completion bash > ~/.local/share/bash-completion/completions/tailseal\n"
        "tailseal completion fish > ~/.config/fish/completions/tailseal.fish",
    )
    parser.add_argument("shell", choices=SHELLS, help="the shell to write it for")
    return parser


def run(args: Namespace) -> int:
    say(completion_script(ALL_COMMANDS, args.shell))
    return 0
