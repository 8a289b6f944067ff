"""What a command line shows of the agent that it starts, and what can safely be added to it."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from tailseal._support.process_table import command_of, on_terminals_in, parent_of, started_at
from tailseal.agents import VENDORS, vendor_named
from tailseal.agents.vendor import PROMPT

# These run a command that is among their later words.
_LAUNCHERS = re.compile(
    r"env|exec|nice|nohup|time|timeout|stdbuf|setsid|sudo|doas|caffeinate|(?:ba|z|da)?sh"
    r"|npx|npm|pnpm|pnpx|yarn|bunx?|node|deno|volta|uvx?|poetry|pixi|conda|mise|direnv"
)
# After one of these of a launcher's comes a folder, a user or a package, whatever it is called.
_OPTIONS_WITH_A_NAME = ("-C", "--chdir", "--directory", "-u", "--user", "-g", "-p", "--package")
_VERSION_OR_SUFFIX = re.compile(r"@.*|\.(?:[cm]?js|exe|cmd|sh)$")
_SECONDS_FOR_HELP = 5


def vendor_called(name: str | None) -> str | None:
    """Return the vendor that a name means: an agent's, its command's or package's, or its maker's."""
    plain = _VERSION_OR_SUFFIX.sub("", os.path.basename(name or "")).lower()
    for vendor in VENDORS:
        if plain == vendor or plain in vendor_named(vendor).other_names:
            return vendor
    return None


class Command:
    """The command line that starts an agent. `vendor` is None unless it, or the caller, names a known one."""

    def __init__(self, words: Sequence[str], stated_vendor: str | None) -> None:
        self.words = list(words)
        self._place = _place_of_agent(words)  # None if the agent is hidden in a script.
        self._is_last = True  # Whether nothing else gets the terminal once the agent has exited.
        if self._place is not None:
            self.vendor = vendor_called(words[self._place])
        elif stated := vendor_called(stated_vendor):
            self.vendor = stated
        else:
            in_script = _vendors_in_script(words)
            self.vendor = next(filter(None, in_script), None)
            self._is_last = in_script[-1:] == [self.vendor]
        # The words that run the agent's program, where they can be told from its arguments.
        self.program = [] if self._place is None else self.words[: self._place + 1]

    def is_only(self, vendor: str) -> bool:
        """Whether keys can reach only this vendor's agent, once it has started."""
        return self.vendor == vendor and self._is_last

    @property
    def holds_messages(self) -> bool:
        """Whether its options make a message to its open session wait for the user's approval."""
        holding = vendor_named(self.vendor).holding_words if self.vendor else ()
        return any(sign in word for sign in holding for word in self.words)

    def give_own_environment(self) -> str | None:
        """Add the option that keeps the agent out of other sessions' environments. Return it if it could not be added."""
        option = vendor_named(self.vendor).own_environment_option if self.vendor else ""
        if not option or any(option in word for word in self.words):
            return None
        if self._place is None:
            return option
        if not _is_too_old_for(self.program, option):
            self.words.insert(self._place + 1, option)
        return None

    def give_first_prompt(self, prompt: str) -> bool:
        """Add a first prompt. Return False if the command may have one already, or may start no session."""
        if self._place is None or self.vendor is None:
            return False
        vendor, first = vendor_named(self.vendor), self._place + 1
        place = first
        while place < len(self.words):
            option, equals, _ = self.words[place].partition("=")
            if option not in vendor.ordinary_options:
                return False
            place += 1 if equals else 1 + vendor.ordinary_options[option]
        # It goes first, since an option can take any number of the words after it.
        self.words[first:first] = [word.replace(PROMPT, prompt) for word in vendor.first_prompt]
        return bool(vendor.first_prompt)


def _place_of_agent(words: Sequence[str]) -> int | None:
    """Return the index of the word that names an agent, looking past launchers such as `env` or `npx`."""
    is_launcher = _LAUNCHERS.fullmatch(os.path.basename(words[0]))
    for place, word in enumerate(words if is_launcher else words[:1]):
        is_script = place > 0 and re.fullmatch(r"-\w*c", words[place - 1])
        if is_script:
            return None
        is_a_value = "=" in word or (place > 0 and words[place - 1] in _OPTIONS_WITH_A_NAME)
        if not is_a_value and vendor_called(word):
            return place
    return None


def _vendors_in_script(words: Sequence[str]) -> list[str | None]:
    """Return the vendor, or None, for each command of a script such as `sh -c 'cd src && claude'`."""
    scripts = [script for flag, script in pairwise(words) if re.fullmatch(r"-\w*c", flag)]
    if not (scripts and _LAUNCHERS.fullmatch(os.path.basename(words[0]))):
        return []
    vendors: list[str | None] = []
    for line in filter(str.strip, re.split(r"[;&|\n()]", scripts[0])):
        vendors.append(None)
        with suppress(ValueError):
            command = [word for word in shlex.split(line) if "=" not in word]
            if command and (place := _place_of_agent(command)) is not None:
                vendors[-1] = vendor_called(command[place])
    return vendors


def _is_too_old_for(program: list[str], option: str) -> bool:
    """Whether the program's `--help` lacks an option. If the help cannot be read, assume that it has it."""
    try:
        done = subprocess.run(
            [*program, "--help"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS_FOR_HELP,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return (
        b"--help" in done.stdout and b"Usage:" in done.stdout and option.encode() not in done.stdout
    )


def vendor_running_as(pid: int) -> str | None:
    """Return the vendor whose agent a process is, if it is one."""
    words = command_of(pid)
    return (
        vendor_called(words[place])
        if words and (place := _place_of_agent(words)) is not None
        else None
    )


def arguments_of(pid: int) -> list[str]:
    """Return what follows the agent's name in a process's command."""
    words = command_of(pid)
    return words[(_place_of_agent(words) or 0) + 1 :] if words else []


def open_in(folder: str, vendor: str) -> list[int]:
    """Return the vendor's processes that have a terminal in a folder, the newest first. It needs /proc."""
    found = [pid for pid in on_terminals_in(folder) if vendor_running_as(pid) == vendor]
    launchers = set(
        map(parent_of, found)
    )  # A script that starts the real program has its name too.
    return sorted(set(found) - launchers, key=started_at, reverse=True)


def vendor_of_client(name: str) -> str | None:
    """Return the vendor that an MCP client's name means, such as `codex-mcp-client`."""
    first_word = re.split(r"[^a-z]", name.lower())[0]
    return first_word if first_word in VENDORS else None
