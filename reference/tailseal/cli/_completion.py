"""The command `completion`: scripts for bash, zsh and fish, made from the parsers so that they cannot drift."""

from __future__ import annotations

import argparse
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tailseal._command.arguments import HELP_COMMAND, Group, Parser
from tailseal._command.console import say
from tailseal.cli import GROUP as ALL_COMMANDS


def completion_parser() -> Parser:
    parser = Parser(
        "tailseal completion",
        "Print a script that makes a shell complete tailseal's commands and options.",
        "tailseal completion bash > ~/.local/share/bash-completion/completions/tailseal\n"
        "tailseal completion fish > ~/.config/fish/completions/tailseal.fish",
    )
    parser.add_argument("shell", choices=SHELLS, help="the shell to write it for")
    return parser


def run_completion(args: Namespace) -> int:
    say(completion_script(ALL_COMMANDS, args.shell))
    return 0


class _Option(NamedTuple):
    """One option, as a shell's completion offers it."""

    flags: list[str]
    about: str
    takes_value: bool
    choices: list[str]


class _Command(NamedTuple):
    """One command, with the options and the words that can follow it."""

    path: str  # Each word after a space. The program's own is empty.
    options: list[_Option]
    words: dict[str, str]  # Its subcommands or the choices for its argument, each with what it is.


def _commands(group: Group, path: str = "") -> Iterator[_Command]:
    """Describe a group and every command under it."""
    flags = {"--help": "show the commands", "--version": "print the version"}
    options = [_Option([flag], about, False, []) for flag, about in flags.items()]
    yield _Command(path, options, {**group.commands, **HELP_COMMAND})
    for name in group.commands:
        command = group.load(name)
        if isinstance(command, Group):
            yield from _commands(command, f"{path} {name}")
        else:
            yield _from_parser(f"{path} {name}", command)


def _from_parser(path: str, parser: argparse.ArgumentParser) -> _Command:
    """Describe one command from its parser."""
    options, words = [], {}
    for action in parser._actions:  # argparse has no public way to list them.
        choices = [str(choice) for choice in action.choices or ()]
        if not action.option_strings:
            words.update(dict.fromkeys(choices, ""))
        elif action.help != argparse.SUPPRESS:
            about = " ".join((action.help or "").replace("%%", "%").split())
            options.append(_Option(list(action.option_strings), about, action.nargs != 0, choices))
    return _Command(path, options, words)


def _quoted(words: list[str], between: str = " ") -> str:
    return between.join(map(shlex.quote, words))


def _cases(commands: list[_Command], offer: Callable[[dict[str, str]], str]) -> str:
    """Write the `case` statements of a completion script.

    The part that bash and zsh have in common. `offer` gives the statement that offers words.
    """
    values, options, words = [], [], []
    for path, own_options, own_words in commands:
        for flags, _, takes_value, choices in own_options:
            if takes_value:
                typed = _quoted([f"{path} {flag}" for flag in flags], "|")
                values.append(f"{typed}) {offer(dict.fromkeys(choices, ''))}; return;;")
        flags_about = {flag: option.about for option in own_options for flag in option.flags}
        options.append(f"{shlex.quote(path)}) {offer(flags_about)};;")
        if own_words:
            words.append(f"{shlex.quote(path)}) {offer(own_words)};;")
    line = "\n        "
    return f"""\
    for word in "${{typed[@]}}"; do
        case "$command $word" in
            {_quoted([command.path for command in commands[1:]], "|")}) command="$command $word";;
        esac
    done
    case "$command $previous" in
        {line.join(values)}
    esac
    if [[ $current == -* ]]; then case "$command" in
        {line.join(options)}
    esac; else case "$command" in
        {line.join(words)}
        *) {offer({})};;
    esac; fi"""


def _bash(program: str, commands: list[_Command]) -> str:
    """Write the completion script for bash."""

    def offer(words: dict[str, str]) -> str:
        # With no reply, `-o default` completes the names of files.
        return f'COMPREPLY=($(compgen -W {shlex.quote(" ".join(words))} -- "$current"))'

    return f"""\
_{program}() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
    local typed=("${{COMP_WORDS[@]:1:COMP_CWORD-1}}") command= word
{_cases(commands, offer)}
}}
complete -o default -F _{program} {program}"""


def _zsh(program: str, commands: list[_Command]) -> str:
    """Write the completion script for zsh."""

    def offer(words: dict[str, str]) -> str:
        described = [f"{word}:{about}" if about else word for word, about in words.items()]
        return f"offered=({_quoted(described)}); _describe word offered" if words else "_files"

    return f"""\
#compdef {program}
_{program}() {{
    local current=${{words[CURRENT]}} previous=${{words[CURRENT-1]}} command= word
    local -a offered typed=("${{(@)words[2,CURRENT-1]}}")
{_cases(commands, offer)}
}}
# In a folder of $fpath, this file is itself the function. If it is sourced, it has to be registered.
if [[ $funcstack[1] == _{program} ]]; then _{program} "$@"; else compdef _{program} {program}; fi"""


def _fish(program: str, commands: list[_Command]) -> str:
    """Write the completion script for fish."""
    paths = " ".join(_fish_text(command.path) for command in commands[1:])
    lines = [
        f"""\
function __{program}_is_at
    set -l command ''
    for word in (commandline -opc)[2..-1]
        contains -- "$command $word" {paths}; and set command "$command $word"
    end
    test "$command" = "$argv[1]"
end"""
    ]
    for path, options, words in commands:
        start = f"complete -c {program} -n \"__{program}_is_at '{path}'\""
        lines += (f"{start} -f -a {word} -d {_fish_text(about)}" for word, about in words.items())
        for flags, about, takes_value, choices in options:
            names = " ".join(
                f"-l {flag[2:]}" if flag[1] == "-" else f"-s {flag[1:]}" for flag in flags
            )
            value = f" -x -a {_fish_text(' '.join(choices))}" if choices else " -r" * takes_value
            lines.append(f"{start} {names}{value} -d {_fish_text(about)}")
    return "\n".join(lines)


def _fish_text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


SHELLS = {"bash": _bash, "zsh": _zsh, "fish": _fish}


def completion_script(group: Group, shell: str) -> str:
    return SHELLS[shell](group.program, list(_commands(group)))
