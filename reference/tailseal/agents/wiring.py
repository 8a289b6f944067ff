"""*Wiring*: how one vendor is told to start our MCP server, and what can keep it from heeding that.

`setup/` uses it, and knows no vendor. A vendor's hooks are set by `installer.py`.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tailseal.agents.settings_file import JsonFile, ProjectSettings, TextFile
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import read_small_file

Entry = dict[str, Any]  # What a vendor's settings say of one MCP server.


class Obstacle(NamedTuple):
    """Something that keeps a set-up from working. Its text ends with the remedy."""

    kind: str  # docs/inside-an-agent.md lists them.
    text: str
    is_fatal: bool = True


class Wiring(ABC):
    """How one vendor is set up. By default, its MCP servers are the members of one object in one JSON file."""

    program: str
    tested_version: str  # The one in tests/live/package.json.
    servers_file: str
    servers_key = "mcpServers"

    def entry_for(self, command: Sequence[str]) -> Entry:
        """Return the keys that say what to run."""
        return {"command": command[0], "args": list(command[1:])}

    def starting_keys(self) -> Entry:
        """Return the other keys of a new entry, such as its permission. They are then the user's."""
        return {}

    def needed_keys(self, old: Entry, secrets: Sequence[str], others: Sequence[str]) -> Entry:
        """Return the keys that any entry needs, with what the user has added to them in `old`.

        `secrets` and `others` are the variables of the agent's environment that the server has to get.
        """
        return {}

    def rules(self, files: ProjectSettings) -> list[str]:
        """Return the rules for our tools that stand outside the server's entry."""
        return []

    def words_of(self, entry: Entry) -> object:
        """Return the command in a server's entry, which may hold anything. It undoes `entry_for`."""
        arguments = entry.get("args")
        return [entry.get("command"), *arguments] if isinstance(arguments, list) else None

    def server(self, files: ProjectSettings) -> Entry | None:
        """Return the entry that has our server's name, be it ours or not."""
        file = files.json(self.servers_file)
        return as_entry(file, member_of(file, file.content, self.servers_key, dict).get(SERVER))

    def set_server(
        self, files: ProjectSettings, entry: Entry | None, users_rules: Collection[str] = ()
    ) -> None:
        """Set these keys of the entry, and keep its others. None removes it, and its rules but for the user's."""
        file = files.json(self.servers_file)
        servers = member_of(file, file.content, self.servers_key, dict)
        if entry:
            set_member(
                file.content, self.servers_key, servers | {SERVER: servers.get(SERVER, {}) | entry}
            )
        elif servers.pop(SERVER, None) is not None:
            set_member(file.content, self.servers_key, servers)

    @abstractmethod
    def instruction_files(self, project: Path) -> Sequence[str]:
        """Return the files from which the agent can read its instructions. It reads the first that exists."""

    def instruction_file(self, project: Path) -> str:
        """Return the instruction file that the agent reads now, or would read."""
        names = self.instruction_files(project)
        usual = next(name for name in names if ".override." not in name)
        return next((name for name in names if os.path.isfile(project / name)), usual)

    @abstractmethod
    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        """Yield what keeps the set-up from working, in the project's settings or the user's own. Change nothing."""


def as_entry(file: TextFile, value: object) -> Entry | None:
    """Return a server's entry. Raise if it is not a table of keys and values."""
    if value is None or isinstance(value, dict):
        return value
    raise file.refusal(f'its server "{SERVER}" is not described by keys and values')


def member_of(file: JsonFile, holder: dict[str, Any], key: str, kind: type) -> Any:
    """Return a list or an object that we are about to add to, or a new one."""
    value = holder.get(key, kind())
    if not isinstance(value, kind):
        raise file.refusal(f'"{key}" has to be {"a list" if kind is list else "an object"}')
    return value


def set_member(holder: dict[str, Any], key: str, value: object) -> None:
    """Set a key, or remove it if its value is empty, so that undoing leaves nothing behind."""
    if value:
        holder[key] = value
    else:
        holder.pop(key, None)


def listed(value: object) -> list[str]:
    """Return the texts in a setting that ought to be a list of them."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def switched_off(what: str, setting: str, place: Path | str) -> Obstacle:
    """Return the obstacle for a setting that disables something of ours."""
    return Obstacle("switched-off", f"{setting} in {place} keeps {what} from working: change that")


def held_back(tools: Collection[str], setting: str, place: Path | str) -> Iterator[Obstacle]:
    """Yield an obstacle if a setting holds back some of our tools.

    Users have good reasons to hold some tools back, so it is an error only if none is left.
    """
    ours = [tool for tool in TOOLS if tool in tools]
    if len(ours) == len(TOOLS):
        yield switched_off("the tools", setting, place)
    elif ours:
        text = (
            f"{setting} in {place} holds back {', '.join(ours)}: change that, unless you meant it"
        )
        yield Obstacle("narrowed", text, is_fatal=False)


def left_out_of(allowed: object) -> list[str]:
    """Return our tools that a list of the only ones allowed lacks, if there is such a list."""
    return [] if allowed is None else [tool for tool in TOOLS if tool not in listed(allowed)]


def unreadable(settings: Mapping[Path, object]) -> Iterator[Obstacle]:
    """Yield an obstacle for each file that is not JSON. `settings` has what `read_small_json` gave for each."""
    for path, content in settings.items():
        if content is None and read_small_file(path):
            yield Obstacle(
                "unreadable", f"{path} is not JSON, so what it sets is not known: mend it"
            )


def nearest_rule(rules: object, folders: Sequence[Path]) -> object:
    """Return the value of the first of `folders` that is a key of `rules`, under any of its names."""
    if not isinstance(rules, dict):
        return None
    real = {os.path.realpath(name): value for name, value in rules.items() if "\0" not in name}
    return next((real[str(folder)] for folder in folders if str(folder) in real), None)
