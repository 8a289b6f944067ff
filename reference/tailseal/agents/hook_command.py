"""The command that an agent's settings run for our hook: writing it, and reading it back.

There is one hook for each event. It has up to three *parts*, which are installed separately:

    verify     keeps each answer, and says whether what is in a prompt or a tool's result is whole
    mail       says that mail waits, and guards tool calls
    handoff    gives the agent a pending handoff

    python -P -m tailseal hook run --vendor claude --parts verify,mail --as alice --pool /project

Settings can also hold a command for a single part, such as `mail hooks run`. Those are read too.
"""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Mapping
from typing import NamedTuple

from tailseal.agents.hooks import Event

EVENTS_OF_PART = {
    "verify": (
        Event.PROMPT,
        Event.TOOL_RESULT,
        Event.TOOL_FAILURE,
        Event.TURN_END,
        Event.SUBAGENT_END,
    ),
    "mail": (Event.SESSION_START, Event.PROMPT, Event.TURN_END, Event.TOOL_CALL),
    "handoff": (Event.SESSION_START, Event.PROMPT),
}
_PART_OF_COMMAND = {
    "hook run": "verify",
    "mail hooks run": "mail",
    "mail guard": "mail",
    "handoff hook run": "handoff",
}
_SHELL_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # As shlex.join writes one.
_OURS = re.compile(
    rf"({_SHELL_WORD})(?: -P)? -m tailseal ({'|'.join(_PART_OF_COMMAND)})((?: --[\w-]+ {_SHELL_WORD})+)"
)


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

    def __str__(self) -> str:
        words = ["hook", "run", "--vendor", self.vendor]
        if set(self.parts) != {"verify"}:
            words += ["--parts", ",".join(part for part in EVENTS_OF_PART if part in self.parts)]
        mail, handoff = (self.parts.get(part, PartOptions()) for part in ("mail", "handoff"))
        options = zip(
            ("--as", "--pool", "--handoff-as", "--project"), (*mail, *handoff), strict=True
        )
        words += [word for option, value in options if value for word in (option, value)]
        return shlex.join(own_command(*words, python=self.python))


def parse_command(text: str) -> HookCommand | None:
    """Return what a hook's command runs, or None if Tailseal did not write it."""
    if not (found := _OURS.fullmatch(text)):
        return None
    words, part = shlex.split(found[3]), _PART_OF_COMMAND[found[2]]
    options = dict(zip(words[::2], words[1::2], strict=True))
    if part == "handoff":
        options["--handoff-as"] = options.get("--as", "")
    names = options.get("--parts", part).split(",")
    if not set(names) <= set(EVENTS_OF_PART):
        return None
    mail = PartOptions(options.get("--as"), options.get("--pool"))
    handoff = PartOptions(options.get("--handoff-as") or None, options.get("--project"))
    parts = choose_parts(names, mail, handoff)
    return HookCommand(shlex.split(found[1])[0], options.get("--vendor", ""), parts)


def choose_parts(names: list[str], mail: PartOptions, handoff: PartOptions) -> Parts:
    """Return the named parts, each with its options."""
    options = {"verify": PartOptions(), "mail": mail, "handoff": handoff}
    return {name: options[name] for name in names}


def own_command(*words: str, python: str = sys.executable) -> list[str]:
    """Return the command that runs this very copy of Tailseal, whatever an agent's PATH is."""
    # Without -P, a project's own json.py or mcp/ would be imported in place of the real one.
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [python, *safe_path, "-m", "tailseal", *words]
