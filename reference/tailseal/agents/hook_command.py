"""The command that an agent's settings run for our hook: writing it, and reading it back.

There is one hook for each event. It has up to three *parts*, which are installed separately:

    verify     keeps each answer, and says whether what is in a prompt or a tool's result is whole
    mail       says that mail waits, and guards tool calls
    handoff    gives the agent a pending handoff

    python -P -m tailseal hook run --vendor claude --parts verify,mail --as alice --pool /project

A little shell goes around that. It keeps a Python that has gone from stopping the agent, and starts none
before a tool call that needs no guarding. In a file that git tracks, the command is *portable*: it asks
git for the Python, and names no folder.

Settings can also hold a command for a single part, such as `mail hooks run`. Those are read too.
"""

from __future__ import annotations

import json
import re
import shlex
import sys
from collections.abc import Mapping
from typing import NamedTuple

from tailseal.agents import PROJECT_VARIABLES, VENDORS_WITH_SETUP, hooks_of
from tailseal.agents.hooks import Event
from tailseal.sessions.register import AGENT_VARIABLE

EVENTS_OF_PART = {
    "verify": (
        Event.PROMPT,
        Event.TOOL_RESULT,
        Event.TOOL_FAILURE,
        Event.TURN_END,
        Event.SUBAGENT_END,
    ),
    "mail": tuple(event for event in Event if event is not Event.SUBAGENT_END),
    "handoff": (Event.SESSION_START, Event.PROMPT),
}
_PART_OF_COMMAND = {
    "hook run": "verify",
    "mail hooks run": "mail",
    "mail guard": "mail",
    "handoff hook run": "handoff",
}
_SHELL_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # As shlex.join writes one.
PYTHON_SETTING = "tailseal.python"  # In the repository's own configuration, which no clone gets.
PORTABLE = f'"$(git config {PYTHON_SETTING})"'  # It stands for a Python.
_OURS = re.compile(
    rf"({_SHELL_WORD}|{re.escape(PORTABLE)})(?: -P)? -m tailseal ({'|'.join(_PART_OF_COMMAND)})((?: --[\w-]+ {_SHELL_WORD})+)"
)
OFF = "Tailseal is off, since its hook could not run. Run tailseal setup again."
# What stands before and after the command. All but the last are also right in fish.
_QUIETLY = "", " || true"
_TELLING = "", f" || echo {shlex.quote(json.dumps({'systemMessage': OFF}))}"
_IF_SERVED = f'[ -z "${AGENT_VARIABLE}" ] || ', " || true"
_IF_SERVED_OR_FOR_MAIL = (
    f'e=$(command -p cat); case "${{{AGENT_VARIABLE}:+mail check}}$e" in *mail?check*|*mail?ack*) printf %s "$e" | ',
    " || true;; esac",
)
_CHANGE_FOLDER = re.compile(r'cd "\$\{\w+:-\.\}"; ')


class PartOptions(NamedTuple):
    """Whom a part acts for, and where: mail's pool, or a handoff's project."""

    agent: str | None = None
    place: str | None = None


Parts = Mapping[str, PartOptions]


class HookCommand(NamedTuple):
    """What one of our hooks runs."""

    python: str
    vendor: str
    parts: Parts

    def line_for(self, event: Event | None) -> str:
        """Return the shell's line that runs it at an event."""
        hooks = hooks_of(self.vendor)
        before, after = _TELLING if event is Event.PROMPT else _QUIETLY
        if event is Event.TOOL_CALL:
            before, after = _IF_SERVED_OR_FOR_MAIL if hooks.alone_know_subagents else _IF_SERVED
        if self.python == PORTABLE and (variable := PROJECT_VARIABLES.get(self.vendor)):
            before = f'cd "${{{variable}:-.}}"; {before}'
        return f"{before}{self}{after}"

    def __str__(self) -> str:
        words = ["hook", "run", "--vendor", self.vendor]
        if set(self.parts) != {"verify"}:
            words += ["--parts", ",".join(part for part in EVENTS_OF_PART if part in self.parts)]
        mail, handoff = (self.parts.get(part, PartOptions()) for part in ("mail", "handoff"))
        options = zip(
            ("--as", "--pool", "--handoff-as", "--project"), (*mail, *handoff), strict=True
        )
        words += [word for option, value in options if value for word in (option, value)]
        return own_line(*words, python=self.python)


def parse_command(text: str) -> HookCommand | None:
    """Return what a hook's command runs, or None if Tailseal did not write it."""
    text = text[start.end() :] if (start := _CHANGE_FOLDER.match(text)) else text
    for before, after in (_IF_SERVED_OR_FOR_MAIL, _IF_SERVED, _TELLING, _QUIETLY):
        if text.startswith(before) and text.endswith(after):
            text = text[len(before) : -len(after)]
            break
    if not (found := _OURS.fullmatch(text)):
        return None
    words, part = shlex.split(found[3]), _PART_OF_COMMAND[found[2]]
    options = dict(zip(words[::2], words[1::2], strict=True))
    if part == "handoff":
        options["--handoff-as"] = options.get("--as", "")
    names = options.get("--parts", part).split(",")
    vendor = options.get("--vendor", "")
    if not set(names) <= set(EVENTS_OF_PART) or vendor not in VENDORS_WITH_SETUP:
        return None
    mail = PartOptions(options.get("--as"), options.get("--pool"))
    handoff = PartOptions(options.get("--handoff-as") or None, options.get("--project"))
    parts = choose_parts(names, mail, handoff)
    return HookCommand(
        PORTABLE if found[1] == PORTABLE else shlex.split(found[1])[0], vendor, parts
    )


def choose_parts(names: list[str], mail: PartOptions, handoff: PartOptions) -> Parts:
    """Return the named parts, each with its options."""
    options = {"verify": PartOptions(), "mail": mail, "handoff": handoff}
    return {name: options[name] for name in names}


def own_line(*words: str, python: str) -> str:
    """As `own_command`, for a shell. `python` can be PORTABLE."""
    rest = shlex.join(own_command(*words)[1:])
    return f"{python if python == PORTABLE else shlex.quote(python)} {rest}"


def own_command(*words: str, python: str = sys.executable) -> list[str]:
    """Return the command that runs this very copy of Tailseal, whatever an agent's PATH is."""
    # Without -P, a project's own json.py or mcp/ would be imported in place of the real one.
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [python, *safe_path, "-m", "tailseal", *words]
