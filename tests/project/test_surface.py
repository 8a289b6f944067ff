"""The public surface is a promise. Add lines to surface.txt as it grows, and never remove one."""

import argparse
import dataclasses
import enum
import importlib
import inspect
import json
import re
import typing
from pathlib import Path

from mcp_client import connected, needs_mcp
from support import DATA, ROOT, cli, conformance
from tailseal import TailsealError, seal, stream
from tailseal import cli as tailseal_cli
from tailseal_conformance import cli as conformance_cli

MODULES = [
    "tailseal",
    "tailseal.arrival",
    "tailseal.damage",
    "tailseal.parts",
    "tailseal.pieces",
    "tailseal.stream",
    "tailseal.stream.aio",
    "tailseal.mailbox",
    "tailseal.handoff",
    "tailseal.setup",
    "tailseal_conformance",
]
# Users are handed these, and never build them.
RESULTS = {
    "Arrival",
    "Change",
    "DamagedPart",
    "Delta",
    "Diagnosis",
    "Finding",
    "JoinError",
    "NotIntactError",
    "Piece",
    "Problem",
    "Repair",
    "Report",
    "StreamReport",
    "Vector",
}


def signature(function):
    found = inspect.signature(function)
    parameters = [
        p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"
    ]
    return str(found.replace(parameters=parameters, return_annotation=found.empty))


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            thing, full = getattr(module, name), f"python {module.__name__}.{name}"
            if inspect.isfunction(thing):
                yield full + signature(thing)
            else:
                yield from class_members(full, thing)


def class_members(full, kind):
    if issubclass(kind, enum.Enum):
        yield from (
            f"{full}.{member.name} = {member.value}, exit {member.exit_code}" for member in kind
        )
    elif issubclass(kind, Exception):
        bases = [base.__name__ for base in kind.__bases__]
        exits = f", exit {kind.exit_code}" if issubclass(kind, TailsealError) else ""
        yield f"{full} is {', '.join(bases)}{exits}"
        yield from (f"{full}.{name}" for name in set_on_self(kind) - {"exit_code"})
    elif typing.is_typeddict(kind):
        yield from (f"{full}[{field}]" for field in kind.__annotations__)
    else:
        yield full + ("" if kind.__name__ in RESULTS else signature(kind.__init__))
        names = {
            *(name for base in our_bases(kind) for name in vars(base)),
            *(f.name for f in (dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ())),
        }
        if not dataclasses.is_dataclass(kind):
            names |= set_on_self(kind)
        for name in sorted(name for name in names if not name.startswith("_")):
            member = getattr(kind, name, None)
            yield f"{full}.{name}{signature(member) if inspect.isroutine(member) and callable(member) else ''}"


def our_bases(kind):
    return [base for base in kind.__mro__ if base.__module__.startswith("tailseal")]


def set_on_self(kind):
    source = "".join(map(inspect.getsource, our_bases(kind)))
    return set(re.findall(r"self\.([a-z]\w*)(?::[^=\n]+)? =", source))


def parsers(group):
    for name in group.commands:
        module = importlib.import_module(f"{group.package}._{name}")
        yield from parsers(module.GROUP) if hasattr(module, "GROUP") else [module.parser()]


PARSERS = [*parsers(tailseal_cli.GROUP), *parsers(conformance_cli.GROUP)]


def flags():
    for parser in PARSERS:
        yield from [f"command {parser.prog} -- COMMAND"] * parser.takes_command
        for action in parser._actions:
            for name in action.option_strings or [f"<{action.dest}{action.nargs or ''}>"]:
                default = (
                    f" = {action.default}"
                    if action.default not in (None, False, [], argparse.SUPPRESS)
                    else ""
                )
                yield f"command {parser.prog} {name}{' (required)' * action.required * bool(action.option_strings)}{default}"
                yield from (
                    f"command {parser.prog} {name} takes {choice}"
                    for choice in action.choices or ()
                )


def key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith("requirements"):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from key_paths(item, f"{path}.{key}")


class Session:
    """Runs commands for real, and notes their exit codes and JSON fields."""

    def __init__(self):
        self.lines = set()

    def run(self, words, case="", program=cli, **options):
        name = " ".join(words.split()[: 2 if words.startswith(("mail", "handoff")) else 1])
        command, dashes, rest = words.partition(" -- ")
        done = program(*command.split(), "--json", *dashes.split(), *rest.split(), **options)
        printed = [json.loads(line) for line in done.stdout.splitlines()]
        self.lines |= {f"json {name} {path}" for value in printed for path in key_paths(value)}
        self.lines |= {f"exit {name}, {case}: {done.returncode}"} if case else set()
        return printed[-1] if printed else None


def envelope_session(run):
    for case, data in {
        "intact": seal(b""),
        "truncated": b"",
        "altered": b"xTAILSEAL/",
        "unsealed": b"x",
    }.items():
        run("verify", case, input=data)
        run("scan", case, input=data)
    run("verify absent", "unreadable")
    run("verify --wrong", "usage")
    run("run --only intact-empty --only truncated-empty -- true", "failure", conformance)
    run("run --list --only intact-empty", "success", conformance)
    run("run --only none", "cannot score", conformance)


def stream_session(run):
    first, last = stream.seal(b"a")
    run("verify", "one frame", input=first)
    for case, data in {"whole": first + last, "cut": first, "altered": first + b"x"}.items():
        run("verify --stream", f"{case} stream", input=data)


def mail_session(run):
    for words in ("init", "register --as a", "hooks install --vendor claude", "fence --wait 0"):
        run(f"mail {words}")
    for text in (b"\xff", b"a" * 20_000):
        run("mail send --as a --to a --ask", "sent", input=text)
    for number, data in enumerate([b"", b"---\n---\nx TAILSEAL/", b"---\nbad"]):
        Path(f".agentchute/loop/inbox/a/from-a_seq-{number:020}.md").write_bytes(data)
    run("mail status")
    run(f"mail ack --as a {run('mail check --as a', 'damaged mail')['receipt']}")
    run("mail doctor", "warnings")
    run("mail sweep")
    run("mail send --as a --to b", "unreachable")
    run("mail ack --as a 0", "bad receipt")


def handoff_session(run):
    delta = "handoff delta --vendor claude t --since m --write-mark m"
    run(delta, "absent")
    Path("t").write_bytes((DATA / "claude-session.jsonl").read_bytes())
    run(delta, "new")
    run(delta, "quiet")
    Path("t").write_bytes(Path("t").read_bytes() + b"{")
    run(delta, "incomplete")
    for words in ("link --vendor claude t", "link --vendor pi p", "hook install --vendor claude"):
        run(f"handoff {words}")
    (part,) = run("handoff prepare --from claude --to pi", "incomplete")["parts"]
    run("handoff launch -- true", "no evidence")
    run("handoff status", "pending")
    run("handoff ack 0", "bad token")
    run("handoff ack " + "-".join(re.findall(r"(?m)^token \w+: (\w+)", Path(part).read_text())))


def mcp_tools():
    with connected("--as", "a") as tools:
        listed = tools.listed()
    for tool in listed:
        yield f"agent tool {tool.name}"
        for name, schema in tool.input_schema["properties"].items():
            required = " (required)" * (name in tool.input_schema.get("required", ()))
            yield f"agent tool {tool.name} {name}: {schema['type']}{required}"


def is_inside_agents(line):
    """That part of the surface needs Python 3.11."""
    return bool(re.match(r"agent tool |(json|exit) (setup|doctor)\b", line))


def test_the_surface_is_as_pinned():
    session = Session()
    for play in (envelope_session, stream_session, mail_session, handoff_session):
        play(session.run)
    assert_pinned({*python_names(), *flags(), *session.lines}, inside_agents=False)


@needs_mcp
def test_the_surface_inside_agents_is_as_pinned(monkeypatch):
    monkeypatch.setenv("PATH", str(Path("no-agents").absolute()))
    session = Session()
    session.run("doctor", "error")
    session.run("setup --vendor opencode --as a", "done")
    session.run("setup --vendor pi --as a", "refused")
    session.run("doctor", "warnings")
    assert_pinned({*mcp_tools(), *session.lines}, inside_agents=True)


def assert_pinned(present, *, inside_agents):
    Path("surface.txt").write_text("".join(f"{line}\n" for line in sorted(present)))
    lines = (ROOT / "tests/project/surface.txt").read_text().splitlines()
    pinned = {line for line in lines if is_inside_agents(line) == inside_agents}
    assert sorted(pinned - present) == [], "these promises are broken"
    assert sorted(present - pinned) == [], (
        f"these are new: pin them from {Path('surface.txt').absolute()}"
    )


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
