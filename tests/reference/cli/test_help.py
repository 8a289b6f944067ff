"""Finding a command: help, suggestions, and completion in the real shells."""

import argparse
import os
from pathlib import Path

import pytest

from support import cli, conformance, eventually, need, ok, one_line_error, run
from tailseal import cli as tailseal_cli
from tailseal_conformance import cli as conformance_cli


def parsers(group):
    for command in map(group.load, group.commands):
        yield from parsers(command) if hasattr(command, "commands") else [command]


PARSERS = [*parsers(tailseal_cli.GROUP), *parsers(conformance_cli.GROUP)]


@pytest.mark.parametrize("command", ["", "verify", "mail", "mail send", "handoff hook install"])
def test_help_shows_what_the_flag_shows(command):
    assert ok(cli("help", *command.split())) == ok(cli(*command.split(), "--help"))


def test_help_works_inside_a_group_and_runs_nothing():
    assert ok(cli("mail", "help", "init")) == ok(cli("help", "mail", "init", "--"))
    assert os.listdir() == []


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("verfy", "verify"),
        ("help Repair", "repair"),
        ("comp", "completion"),
        ("unseal", "open"),
        ("mail chekc", "mail check"),
    ],
)
def test_a_mistyped_command_gets_a_suggestion(typed, meant):
    one_line_error(cli(*typed.split()), f"Did you mean 'tailseal {meant}'?", code=2)


def test_a_word_like_no_command_gets_the_list():
    done = cli("xyzzy")
    assert (done.returncode, b"commands:" in done.stderr, b"Did you" in done.stderr) == (
        2,
        True,
        False,
    )


COMPLETIONS = {
    "tailseal ver": "tailseal verify",
    "tailseal verify --js": "tailseal verify --json",
    "tailseal verify some-": "tailseal verify some-file",
    "tailseal scan --extract some-": "tailseal scan --extract some-file",
    "tailseal mail sen": "tailseal mail send",
    "tailseal mail --as bob che": "tailseal mail --as bob check",
    "tailseal handoff delta --vendor cod": "tailseal handoff delta --vendor codex",
    "tailseal help handoff prep": "tailseal help handoff prepare",
    "tailseal completion z": "tailseal completion zsh",
}
SHELLS = {
    "bash": ("bash --norc", 'eval "$(cat script)"'),
    "zsh": ("zsh -f", 'autoload compinit; compinit -u; eval "$(cat script)"'),
    "zsh, from fpath": (
        "zsh -f",
        "cp script _tailseal; fpath+=$PWD; autoload compinit; compinit -u",
    ),
    "fish": ("fish --no-config", "source script"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_the_tab_key_completes(name):
    shell, set_up = SHELLS[name]
    need("tmux", shell.split()[0])
    Path("script").write_bytes(ok(cli("completion", shell.split()[0])))
    Path("some-file").touch()
    # In place of the program, this notes the line that the shell has completed.
    Path("tailseal").write_text('#!/bin/sh\necho tailseal "$@" >> typed\n')
    Path("tailseal").chmod(0o755)
    tmux = ["tmux", "-S", "socket"]
    ok(run([*tmux, "new-session", "-d", f'PATH="$PWD:$PATH" {shell}']))
    try:
        ok(run([*tmux, "send-keys", f"{set_up}; touch typed", "Enter"]))
        eventually(Path("typed").exists)
        for number, typed in enumerate(COMPLETIONS, 1):
            ok(run([*tmux, "send-keys", typed, "Tab", "Enter"]))
            eventually(lambda number=number: Path("typed").read_text().count("\n") == number)
    finally:
        run([*tmux, "kill-server"])
    assert Path("typed").read_text().splitlines() == list(COMPLETIONS.values())


def test_every_help_has_an_example_of_its_own_command():
    assert len(PARSERS) > 30
    for parser in PARSERS:
        assert parser.prog in parser.format_help().partition("\nexample:\n")[2]
    for done in (cli("--help"), cli("mail", "--help"), cli("handoff", "-h"), conformance("--help")):
        assert (done.returncode, b"\nexample:\n  tailseal" in done.stdout) == (0, True)


def test_a_flag_is_of_one_kind_in_every_command():
    kinds = {}
    for action in (action for parser in PARSERS for action in parser._actions):
        for flag in set(action.option_strings) - {"-o", "--output"}:  # A file or a folder.
            kind = type(action)
            if flag == "--to" and kind is argparse._AppendAction:
                kind = argparse._StoreAction  # Mail can have several recipients, and a handoff one.
            kinds.setdefault(flag, set()).add((kind, action.type, action.metavar))
    assert {flag: kind for flag, kind in kinds.items() if len(kind) > 1} == {}


def test_a_file_in_place_of_a_command_is_pointed_to_verify():
    Path("note.txt").touch()
    done = cli("note.txt")
    assert (done.returncode, done.stderr.split(b"run: ")[1].split()) == (
        2,
        [b"tailseal", b"verify", b"note.txt"],
    )
