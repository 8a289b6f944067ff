"""What a project's files hold when a vendor is set up, and reading that back. Nothing here saves."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tailseal._support.extras import require_python_311
from tailseal._support.files import StrPath
from tailseal._support.ids import is_valid_id
from tailseal._support.text import escape, is_file_name
from tailseal.agents import VENDORS_WITH_SETUP, vendor_named, wiring_of
from tailseal.agents.hooks import Event
from tailseal.agents.settings import merge_hooks, own_command
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import SERVER
from tailseal.agents.wiring import Entry
from tailseal.arrival import _hook as verifying_hook
from tailseal.envelope import TailsealError
from tailseal.handoff import _hook as handoff_hook
from tailseal.mailbox._stores import credential_variables
from tailseal.mailbox._supervise import TOKEN_VARIABLE
from tailseal.mailbox._supervise import hooks as mail_hooks
from tailseal.setup._instruction import has_instruction, set_instruction

_FLAGS = ("--vendor", "--as", "--project", "--pool")  # For the fields of an Identity.
_FAMILIES = ("hook", "mail", "handoff")


class Identity(NamedTuple):
    """Who a vendor's agent is. The server's command is the only record of it."""

    vendor: str
    agent: str
    project: str
    pool: str

    @property
    def options(self) -> list[str]:
        return [word for pair in zip(_FLAGS, self, strict=True) for word in pair]


class Server(NamedTuple):
    python: str
    identity: Identity


def settings_of(project: StrPath | None) -> ProjectSettings:
    require_python_311()
    root = Path(project or os.curdir).resolve(strict=True)
    if not root.is_dir():
        raise TailsealError(f"{escape(str(root))} is not a folder")
    return ProjectSettings(root)


def add(files: ProjectSettings, identity: Identity, python: str = sys.executable) -> None:
    vendor, agent, project, pool = identity
    commands = {
        "hook": verifying_hook.commands(vendor),
        "mail": mail_hooks.commands(["--vendor", vendor, "--as", agent, "--pool", pool]),
        "handoff": handoff_hook.commands(vendor, project, agent),
    }
    wiring = wiring_of(vendor)
    entry = wiring.entry_for(own_command("mcp", *identity.options, python=python))
    if (old := wiring.server(files)) is None:
        entry |= starting_keys(vendor, pool)
    else:
        # Another pool can need other variables. A key that the user has changed is left alone.
        usual = starting_keys(vendor, project)
        wanted = starting_keys(vendor, pool).items()
        entry |= {key: new for key, new in wanted if old.get(key) == usual[key] != new}
    wiring.set_server(files, entry)
    _set_hooks(files, vendor, commands, python)
    _set_instruction(files, vendor, wiring.instruction_file(files.project))


def starting_keys(vendor: str, pool: str) -> Entry:
    """Under `serve`, the server acts with the lease's token, as the hooks do.

    Of a pool's credentials, only the variables' names are saved.
    """
    return wiring_of(vendor).starting_keys([TOKEN_VARIABLE, *credential_variables(pool)])


def remove(files: ProjectSettings, vendor: str) -> None:
    wiring_of(vendor).set_server(files, None)
    _set_hooks(files, vendor, {}, sys.executable)
    _set_instruction(files, vendor, None)


def _set_hooks(
    files: ProjectSettings,
    vendor: str,
    commands: Mapping[str, Mapping[Event, Sequence[str]]],
    python: str,
) -> None:
    if hooks := vendor_named(vendor).hooks:
        for family in _FAMILIES:
            merge_hooks(
                hooks, files.json(hooks.settings_file), family, commands.get(family, {}), python
            )


def _set_instruction(files: ProjectSettings, vendor: str, wanted_in: str | None) -> None:
    """The agent may have read another of its files when it was last set up."""
    wanted = files.text(wanted_in) if wanted_in else None
    for name in wiring_of(vendor).instruction_files(files.project):
        if has_instruction(files.project / name) and files.text(name) is not wanted:
            set_instruction(files.text(name), vendor, is_wanted=False)
    if wanted:
        set_instruction(wanted, vendor, is_wanted=True)


def installed_server(files: ProjectSettings, vendor: str) -> Server | None:
    """Raise if the name of our server is taken by one that `setup` did not write."""
    wiring = wiring_of(vendor)
    entry = wiring.server(files)
    if entry is None:
        return None
    words = wiring.words_of(entry)
    if isinstance(words, list) and len(words) > 8 and all(map(is_file_name, words)):
        options = dict(zip(words[-8::2], words[-7::2], strict=True))
        identity = Identity(*(options.get(flag, "") for flag in _FLAGS))
        is_ours = words[1:] == own_command("mcp", *identity.options)[1:]
        if is_ours and identity.vendor == vendor and is_valid_id(identity.agent):
            return Server(words[0], identity)
    raise TailsealError(
        f"{escape(str(files.project / wiring.servers_file))} has a server called {SERVER} that is not as "
        "`tailseal setup` writes it, so it was left alone; rename or remove that"
    )


def identities(project: Path) -> Iterator[Identity]:
    """Yield each that is saved in the project. One vendor's broken file must not stop another."""
    for vendor in VENDORS_WITH_SETUP:
        with suppress(TailsealError, OSError):
            if server := installed_server(ProjectSettings(project), vendor):
                yield server.identity
