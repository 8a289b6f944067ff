"""OpenCode asks for no trust, and allows a server's tools unless a rule says otherwise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal.agents.claude._wiring import USUAL_INSTRUCTIONS
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import home_folder, read_json_note, value_at
from tailseal.agents.wiring import Entry, Obstacle, Wiring, switched_off


class OpenCodeWiring(Wiring):
    program, tested_version = "opencode", "1.19.5"
    servers_file, servers_key = "opencode.json", "mcp"

    def entry_for(self, command: Sequence[str], variables: Sequence[str]) -> Entry:
        return {"type": "local", "command": list(command)}

    def words_of(self, entry: Entry) -> object:
        return entry.get("command")

    def instruction_files(self, project: Path) -> Sequence[str]:
        return ["AGENTS.md", USUAL_INSTRUCTIONS]

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        if value_at(self.server(files), "enabled") is False:
            yield switched_off("the server", '"enabled": false', self.servers_file)
        rules = list(_rules(files.project))
        deciding = (
            next((rule for rule in rules[::-1] if fnmatchcase(f"{SERVER}_{tool}", rule[0])), None)
            for tool in TOOLS
        )
        for pattern, is_allowed, path in dict.fromkeys(filter(None, deciding)):
            if not is_allowed:
                yield Obstacle(
                    "switched-off",
                    f'the rule for "{pattern}" in {path} keeps a tool from running unasked: '
                    f'add the permission "{SERVER}_*": "allow" after it',
                )


def _rules(project: Path) -> Iterator[tuple[str, bool, Path]]:
    """Yield each rule's pattern, whether it allows, and its file. The last that matches decides."""
    for folder in (home_folder("XDG_CONFIG_HOME", ".config") / "opencode", project):
        for path in (folder / "opencode.json", folder / "opencode.jsonc"):
            for key in ("tools", "permission"):
                rules = value_at(read_json_note(path), key) or {}
                for pattern, action in (rules if isinstance(rules, dict) else {"*": rules}).items():
                    yield pattern, action not in (False, "ask", "deny"), path


WIRING = OpenCodeWiring()
