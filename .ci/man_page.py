"""Prints the man page of `tailseal`, made from its parsers."""

from __future__ import annotations

from collections.abc import Iterator

from tailseal import Verdict, __version__
from tailseal._command.arguments import Group, Parser
from tailseal.cli import GROUP


def text(words: str) -> str:
    """Escape text for roff. `\\&` keeps a line from being read as a request."""
    lines = (
        words.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
    )
    return "\n".join(f"\\&{line}" if line else ".PP" for line in lines.split("\n"))


def verbatim(lines: str) -> list[str]:
    return [".PP", ".nf", text(lines), ".fi"]


def section_of(parser: Parser) -> Iterator[str]:
    """Yield one command's usage, description, options and example."""
    yield f'.SS "{parser.prog}"'
    yield text(" ".join(parser.format_usage().split()[1:]))
    yield from (".PP", text(parser.description or ""))
    formatter = parser.formatter_class(prog=parser.prog)
    for action in parser._actions:
        if action.dest != "help":
            yield from (".TP", f"\\fB{text(formatter._format_action_invocation(action))}\\fR")
            yield text(formatter._expand_help(action) if action.help else " ")
    yield from verbatim(parser.epilog or "")


def commands_of(group: Group) -> Iterator[str]:
    for name in group.commands:
        command = group.load(name)
        yield from commands_of(command) if isinstance(command, Group) else section_of(command)


def page() -> Iterator[str]:
    yield from (f'.TH TAILSEAL 1 "" "tailseal {__version__}"', ".nh", ".ad l")
    yield from (".SH NAME", "tailseal \\- detect a message that was cut or changed")
    yield from (".SH SYNOPSIS", ".B tailseal", "COMMAND [options]")
    yield from (".SH DESCRIPTION", text(GROUP.about), *verbatim(GROUP.example))
    yield ".SH EXIT STATUS"
    codes = {one.exit_code: one.value for one in Verdict} | {1: "a failure", 2: "wrong usage"}
    for code, meaning in sorted(codes.items()):
        yield from (".TP", f".B {code}", text(meaning))
    yield from (".PP", "A command's own section has any others.")
    yield from (".SH COMMANDS", *commands_of(GROUP))


if __name__ == "__main__":
    print("\n".join(page()))
