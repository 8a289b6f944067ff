"""Command-line parsing, shared by `tailseal` and `tailseal-conformance`."""

from __future__ import annotations

import argparse
import os
import sys

from tailseal import __version__
from tailseal._command.console import keep_exit_codes_of_children, run_reporting_errors, say, warn
from tailseal._support.text import escape, shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import NoReturn

HELP_COMMAND = {"help": "show what a command does, and its options"}
# What people call a command before they know its name. By spelling, "unseal" would be nearest to "seal".
_OTHER_NAMES = {"unseal": "open", "check": "verify", "validate": "verify", "fix": "repair"}
_LONGEST_TYPO = 40


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Asking the terminal for its width would import shutil on every run.
        super().__init__(prog, max_help_position=30, width=100)


class Parser(argparse.ArgumentParser):
    """A parser whose help ends in an example, and which can take a command after `--`."""

    def __init__(self, prog: str, description: str, example: str) -> None:
        super().__init__(
            prog,
            description=description,
            epilog="example:\n  " + example.replace("\n", "\n  "),
            formatter_class=_Formatter,
            allow_abbrev=False,  # An abbreviation would be a promise too.
        )
        self.takes_command = self._takes_files = False

    def add_files(self, help: str) -> None:
        """Collect any number of names in `files`. The parser can have no option that takes a value."""
        self._takes_files = True
        self.add_argument("files", nargs="*", metavar="FILE", help=help)

    def add_command(self, help: str) -> None:
        """Collect everything after `--`, unparsed, in `command`."""
        self.takes_command = True
        self.epilog = f"after --:\n  COMMAND...  {help}\n\n{self.epilog}"

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON, one object a line")

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Parse the arguments, with any command after `--` in `command`."""
        words, command = list(arguments), []
        if self.takes_command and "--" in words:
            cut = words.index("--")
            words, command = words[:cut], words[cut + 1 :]
            if not command:  # As from an empty variable. It must not mean the default command.
                self.error("no command follows --")
        # argparse takes a tenth as long over a file's name as verifying the file does. So it sees only
        # the first of the names that end the line.
        stop = len(words)
        while (
            self._takes_files and stop > 1 and "-" not in (words[stop - 1][:1], words[stop - 2][:1])
        ):
            stop -= 1
        args = self.parse_args(
            words[:stop], argparse.Namespace(command=command, usage_error=self.error)
        )
        if self._takes_files:
            args.files += words[stop:]
        if os.name == "nt":
            self._expand_wildcards(args)
        return args

    def _expand_wildcards(self, args: argparse.Namespace) -> None:
        """Expand * and ? in the names of input files, since no shell does so on Windows."""
        for name in {"files", "parts", "more"}.intersection(vars(args)):
            if isinstance(patterns := getattr(args, name), list):
                setattr(args, name, [path for pattern in patterns for path in _matching(pattern)])
        if "file" in args:
            args.file, *others = _matching(args.file)
            if others and "more" not in args:
                self.error(f"{len(others) + 1:,} files have that name, and this takes one")
            args.more = [*others, *vars(args).get("more", ())]

    def error(self, message: str) -> NoReturn:
        warn(f"{self.prog}: {escape(message)}\nTry '{self.prog} --help'.")
        sys.exit(2)


def _matching(pattern: str) -> list[str]:
    """Return the paths that fit a pattern, in order, or else the pattern. A bracket is no wildcard there."""
    if not {"*", "?"}.intersection(pattern.removeprefix("\\\\?\\")):
        return [pattern]
    from glob import glob

    return sorted(glob(pattern.replace("[", "[[]"))) or [pattern]


def whole_number(text: str) -> int:
    """Parse an option's value as a whole number."""
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number; write digits only")
    return int(text)


def seconds(text: str) -> float:
    """Parse an option's value as a number of seconds."""
    if not (text.isascii() and text.replace(".", "", 1).isdigit() and float(text) <= 1e6):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds up to a million")
    return float(text)


def _command_first(words: list[str]) -> list[str]:
    """Let the options that a group's commands share also stand before the command."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] in (
        "--as",
        "--json",
        "--pool",
        "--project",
    ):
        at += 1 if words[at] == "--json" or "=" in words[at] else 2
    return words[at : at + 1] + words[:at] + words[at + 1 :]


class Group:
    """A program's commands. Each one's module is imported only when that command runs.

    `modules` maps a module to the commands in it, with a line about each. For a command NAME, the
    module has `NAME_parser()` and `run_NAME(args)`, or else a `GROUP` of further commands.
    """

    def __init__(
        self, program: str, about: str, modules: Mapping[str, Mapping[str, str]], example: str
    ) -> None:
        self.program = program
        self.about = about
        self.commands = {name: line for lines in modules.values() for name, line in lines.items()}
        self.example = example
        self._module_of = {name: module for module, lines in modules.items() for name in lines}

    def main(self, arguments: Sequence[str] | None = None) -> int:
        """Run the command that the arguments name, and return its exit code."""
        words = sys.argv[1:] if arguments is None else arguments
        if None in (sys.stdin, sys.stdout, sys.stderr):
            from tailseal._support.processes import fill_closed_streams

            fill_closed_streams()
        keep_exit_codes_of_children()
        return run_reporting_errors(self.program.split()[0], lambda: self._dispatch(words))

    def load(self, command: str) -> Parser | Group:
        """Import a command, and return its parser, whose result has `run`; or return its group."""
        module = __import__(self._module_of[command], fromlist=["GROUP"])
        if not hasattr(module, f"{command}_parser"):
            group: Group = module.GROUP
            return group
        parser: Parser = getattr(module, f"{command}_parser")()
        parser.set_defaults(run=getattr(module, f"run_{command}"))
        return parser

    def _dispatch(self, words: Sequence[str]) -> int:
        """Run a command, print the help or the version, or report an unknown word."""
        first, *rest = _command_first(list(words)) or [""]
        if first in self.commands:
            command = self.load(first)
            if isinstance(command, Group):
                return command.main(rest)
            args = command.parse(rest)
            return int(args.run(args))
        if first in HELP_COMMAND:
            return self._dispatch([*(word for word in rest if not word.startswith("-")), "--help"])
        if first in ("-h", "--help", "--version"):
            say(f"tailseal {__version__}" if first == "--version" else self._help())
            return 0
        problem = f"'{escape(first)}' is not a command" if first else "name a command"
        if "verify" in self.commands and os.path.exists(first):
            suggestion = f"{self.program} verify {escape(shell_word(first))}"
            warn(f"{self.program}: {problem}. To check that file, run: {suggestion}")
        elif meant := self._nearest(first):
            warn(f"{self.program}: {problem}. Did you mean '{self.program} {meant}'?")
        else:
            warn(f"{self.program}: {problem}\n\n{self._help()}")
        return 2

    def _nearest(self, word: str) -> str | None:
        """Suggest the command that a mistyped word may mean."""
        from difflib import get_close_matches

        names, word = [*self.commands, *HELP_COMMAND], word.lower().lstrip("-")[:_LONGEST_TYPO]
        if word in _OTHER_NAMES and _OTHER_NAMES[word] in names:
            return _OTHER_NAMES[word]
        starts = [name for name in names if len(word) > 1 and name.startswith(word)]
        return next(iter(starts or get_close_matches(word, names, 1)), None)

    def _help(self) -> str:
        rows = "".join(
            f"  {name:<12}{about}\n" for name, about in {**self.commands, **HELP_COMMAND}.items()
        )
        example = self.example.replace("\n", "\n  ")
        return (
            f"usage: {self.program} COMMAND [options]\n\n{self.about}\n\ncommands:\n{rows}\n"
            f"Each command also has --help. --version prints the version.\n\nexample:\n  {example}"
        )
