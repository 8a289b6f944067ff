"""Puts our hooks into a vendor's settings file, and takes them out again.

Hooks are nested like this:

    {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "..."}]}]}}
               event            group      hook

Ours are recognised by their command alone, so the file needs no marker. They come in three
*families*, each named by the word after `tailseal`: `mail`, `handoff`, and `hook`, which verifies.
"""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tailseal._support.errors import UsageError
from tailseal._support.text import escape
from tailseal.agents import VENDORS_WITH_HOOKS, hooks_of
from tailseal.agents.hooks import Event, Hooks, SettingsResult
from tailseal.agents.settings_file import JsonFile

_TIMEOUT_SECONDS = 30
_SHELL_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # As shlex.join writes one.


class Installed(NamedTuple):
    """One of our hooks, and its place in the file."""

    event_name: str
    group_number: int
    number: int
    hook: dict[str, Any]
    matcher: object  # Of its group. It limits the hook to some tools or occasions.

    @property
    def is_hampered(self) -> bool:
        """Whether the user has kept it from always running, or its answer from being awaited."""
        is_limited = self.matcher not in (None, "", "*", ".*") or self.hook.get("if")
        return bool(is_limited or self.hook.get("async"))


def own_command(*words: str, python: str = sys.executable) -> list[str]:
    """Return the command that runs this very copy of Tailseal, whatever an agent's PATH is."""
    # Without -P, a project's own json.py or mcp/ would be imported in place of the real one.
    safe_path = ["-P"] if sys.version_info >= (3, 11) else []
    return [python, *safe_path, "-m", "tailseal", *words]


def set_hooks(
    hooks: Hooks,
    path: str,
    family: str,
    commands: Mapping[Event, Sequence[str]],
    *,
    dry_run: bool,
    only_of: str | None = None,
) -> SettingsResult:
    """Merge hooks into the file at `path`. With `only_of`, refuse to touch another agent's."""
    file = JsonFile(path)
    for one in installed_hooks(file, family) if only_of else ():
        options = dict(pairwise(shlex.split(one.hook["command"])))
        if (owner := options.get("--as")) and owner != only_of:
            raise UsageError(f"these hooks act for {escape(owner)}, so none was removed")
    merge_hooks(hooks, file, family, commands)
    changed = file.is_changed
    if changed and not dry_run:
        file.save()
    next_step = hooks.step_after_install if commands else None
    return {"settings": path, "content": file.content, "changed": changed, "next_step": next_step}


def merge_hooks(
    hooks: Hooks,
    file: JsonFile,
    family: str,
    commands: Mapping[Event, Sequence[str]],
    python: str = sys.executable,
) -> None:
    """Make `commands` the only hooks of `family`. With none, this uninstalls it.

    A command is the words after `tailseal FAMILY`. An event that the vendor lacks is left out.
    """
    wanted = {
        hooks.event_names[event]: shlex.join(own_command(family, *words, python=python))
        for event, words in commands.items()
        if event in hooks.event_names
    }
    timeout = _TIMEOUT_SECONDS * hooks.timeout_units_per_second
    # A vendor can tie the user's trust in each hook to its place, so as few as possible are moved.
    found, kept = list(installed_hooks(file, family)), []
    for one in sorted(found, key=lambda one: one.is_hampered):
        if one.event_name in wanted:
            one.hook.update(type="command", command=wanted.pop(one.event_name))
            kept.append(one)
    for one in reversed(found):
        if one not in kept:
            _remove(file.content, one)
    for name, command in wanted.items():
        groups = file.content.setdefault("hooks", {}).setdefault(name, [])
        groups.append({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})


def installed_hooks(file: JsonFile, family: str = "(?:mail|handoff|hook)") -> Iterator[Installed]:
    our_command = re.compile(
        rf"{_SHELL_WORD}(?: -P)? -m tailseal {family} (?:(?:hooks? )?run|guard)(?: --\w+ {_SHELL_WORD})+"
    )
    for name, groups in _groups_by_event(file).items():
        for group_number, group in enumerate(groups):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for number, hook in enumerate(hooks if isinstance(hooks, list) else []):
                if isinstance(hook, dict) and our_command.fullmatch(str(hook.get("command"))):
                    yield Installed(name, group_number, number, hook, group.get("matcher"))


def _groups_by_event(file: JsonFile) -> dict[str, list[Any]]:
    # Every vendor's events, since --settings can point one vendor's command at another's file.
    names = {
        name for vendor in VENDORS_WITH_HOOKS for name in hooks_of(vendor).event_names.values()
    }
    events = file.content.get("hooks", {})
    if not (
        isinstance(events, dict) and all(isinstance(events.get(name, []), list) for name in names)
    ):
        raise file.refusal('"hooks" has to map each event to a list')
    return {name: groups for name, groups in events.items() if name in names}


def _remove(settings: dict[str, Any], one: Installed) -> None:
    """Take out a hook, and each container that held nothing else."""
    events = settings["hooks"]
    groups = events[one.event_name]
    del groups[one.group_number]["hooks"][one.number]
    if not groups[one.group_number]["hooks"]:
        del groups[one.group_number]
    if not groups:
        del events[one.event_name]
    if not events:
        del settings["hooks"]
