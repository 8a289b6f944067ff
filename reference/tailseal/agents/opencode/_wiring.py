"""OpenCode asks for no trust, and allows a server's tools unless a rule says otherwise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal.agents.claude._wiring import USUAL_INSTRUCTIONS
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import home_folder, read_json_note, value_at
from tailseal.agents.wiring import Entry, Obstacle, Wiring, narrowed, switched_off


class OpenCodeWiring(Wiring):
    program, tested_version = "opencode", "1.19.5"
    servers_file, servers_key = "opencode.json", "mcp"

    def entry_for(self, command: Sequence[str]) -> Entry:
        return {"type": "local", "command": list(command)}

    def words_of(self, entry: Entry) -> object:
        return entry.get("command")

    def instruction_files(self, project: Path) -> Sequence[str]:
        return ["AGENTS.md", USUAL_INSTRUCTIONS]

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        for path in reversed(_settings_files(files.project)):
            is_on = value_at(read_json_note(path), self.servers_key, SERVER, "enabled")
            if is_on is False:
                yield switched_off("the server", '"enabled": false', path)
            if is_on is not None:
                break
        rules = list(_rules(files.project))
        deciding = [
            next((rule for rule in rules[::-1] if fnmatchcase(f"{SERVER}_{tool}", rule[0])), None)
            for tool in TOOLS
        ]
        refusing = [rule for rule in deciding if rule and not rule[1]]
        for pattern, _, path in dict.fromkeys(refusing):
            setting = f'the rule for "{pattern}"'
            if len(refusing) == len(TOOLS):
                cure = f'{setting}, with no "{SERVER}_*": "allow" after it,'
                yield switched_off("the tools", cure, path)
            else:
                yield narrowed(setting, path)


def _settings_files(project: Path) -> list[Path]:
    """The strongest is last."""
    folders = home_folder("XDG_CONFIG_HOME", ".config") / "opencode", project
    return [folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")]


def _rules(project: Path) -> Iterator[tuple[str, bool, Path]]:
    """Yield each rule's pattern, whether it allows, and its file. The last that matches decides."""
    for path in _settings_files(project):
        for key in ("tools", "permission"):
            rules = value_at(read_json_note(path), key) or {}
            for pattern, action in (rules if isinstance(rules, dict) else {"*": rules}).items():
                yield pattern, action not in (False, "ask", "deny"), path


WIRING = OpenCodeWiring()
