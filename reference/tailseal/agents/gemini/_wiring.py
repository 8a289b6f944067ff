"""Gemini CLI has the hooks, the server and its permission in one file, read only in a trusted folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from tailseal.agents.gemini import PROJECT_SETTINGS, home, setting, user_setting
from tailseal.agents.installer import installed_hooks
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.shown import object_at
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import read_small_json, value_at
from tailseal.agents.wiring import (
    Entry,
    Obstacle,
    Wiring,
    held_back,
    left_out_of,
    listed,
    nearest_rule,
    switched_off,
    unreadable,
)

_USUAL_INSTRUCTIONS = "GEMINI.md"
_EITHER_FILE = "the project's or your own settings.json"


class GeminiWiring(Wiring):
    program, tested_version = "gemini", "0.72.0"
    servers_file = PROJECT_SETTINGS

    def needed_keys(self, old: Entry, secrets: Sequence[str], others: Sequence[str]) -> Entry:
        """It passes on its whole environment, except for what looks like a secret."""
        theirs = dict(object_at(old, "env"))
        return {"env": theirs | {name: f"${{{name}:-}}" for name in secrets if name not in theirs}}

    def starting_keys(self) -> Entry:
        """Return the keys of a new entry. Its "trust" only lets this server's tools run unasked."""
        return {"includeTools": list(TOOLS), "trust": True}

    def instruction_files(self, project: Path) -> Sequence[str]:
        return [*_named_instructions(project), _USUAL_INSTRUCTIONS]

    def instruction_file(self, project: Path) -> str:
        """Return the first file that its settings name, or else the usual one."""
        return next(iter(_named_instructions(project)), _USUAL_INSTRUCTIONS)

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        project = files.project
        if not _is_trusted(project):
            yield Obstacle(
                "untrusted-folder",
                "Gemini CLI does not trust this folder, so it ignores the server and the hooks: "
                "start `gemini` here, and trust the folder",
            )
        if setting(project, "hooksConfig", "enabled") is False:
            yield switched_off("the hooks", "hooksConfig.enabled", _EITHER_FILE)
        commands = {one.hook["command"] for one in installed_hooks(files.json(PROJECT_SETTINGS))}
        if commands & _in_either_list(project, "hooksConfig", "disabled"):
            yield switched_off("a hook", "hooksConfig.disabled", _EITHER_FILE)
        own = home() / "settings.json"
        yield from unreadable({own: read_small_json(own)})
        if server := self.server(files):
            yield from held_back(
                listed(server.get("excludeTools")), "excludeTools", PROJECT_SETTINGS
            )
            yield from held_back(
                left_out_of(server.get("includeTools")), "includeTools", PROJECT_SETTINGS
            )
            yield from _limits_on_server(project)


def _named_instructions(project: Path) -> list[str]:
    """Return the instruction files that the settings name."""
    names = setting(project, "context", "fileName")
    return listed([names] if isinstance(names, str) else names)


def _limits_on_server(project: Path) -> Iterator[Obstacle]:
    """Yield the settings that switch our server off."""
    allowed = listed(setting(project, "mcp", "allowed"))
    if allowed and SERVER not in allowed:
        yield switched_off("the server", "mcp.allowed", _EITHER_FILE)
    if SERVER in _in_either_list(project, "mcp", "excluded"):
        yield switched_off("the server", "mcp.excluded", _EITHER_FILE)
    switches = home() / "mcp-server-enablement.json"
    if value_at(read_small_json(switches), SERVER, "enabled") is False:
        yield switched_off("the server", '"enabled": false', switches)


def _in_either_list(project: Path, *keys: str) -> set[str]:
    """Return the items of a list in the project's settings, and of the same list in the user's."""
    return {*listed(setting(project, *keys)), *listed(user_setting(*keys))}


def _is_trusted(project: Path) -> bool:
    """Whether Gemini CLI trusts the project's folder."""
    if os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
        return True
    if user_setting("security", "folderTrust", "enabled") is False:
        return True
    path = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or home() / "trustedFolders.json"
    stored = read_small_json(Path(path))
    rules = {
        os.path.dirname(name) if level == "TRUST_PARENT" else name: level
        for name, level in (stored.items() if isinstance(stored, dict) else ())
    }
    return nearest_rule(rules, [project, *project.parents]) in ("TRUST_FOLDER", "TRUST_PARENT")


WIRING = GeminiWiring()
