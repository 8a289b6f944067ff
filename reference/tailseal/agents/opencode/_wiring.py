"""OpenCode asks for no trust, and allows a server's tools unless a rule says otherwise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal.agents.claude import USUAL_INSTRUCTIONS
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import home_folder, read_small_json, value_at
from tailseal.agents.wiring import Entry, Obstacle, Wiring, held_back, switched_off, unreadable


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
        folders = home_folder("XDG_CONFIG_HOME", ".config") / "opencode", files.project
        paths = [
            folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")
        ]
        settings = {path: read_small_json(path, trailing_commas=True) for path in paths}
        yield from unreadable(settings)
        for path in reversed(paths):  # The strongest is last.
            is_on = value_at(settings[path], self.servers_key, SERVER, "enabled")
            if is_on is False:
                yield switched_off("the server", '"enabled": false', path)
            if is_on is not None:
                break
        refusals = {tool: file for tool in TOOLS if (file := _file_that_refuses(tool, settings))}
        rule = f'a rule with no "{SERVER}_*": "allow" after it'
        yield from held_back(refusals, rule, " and ".join(sorted(set(refusals.values()))))


def _file_that_refuses(tool: str, settings: dict[Path, object]) -> str | None:
    """Return the settings file whose rule refuses a tool, if one does. The last rule that matches decides."""
    refusing = None
    for path, content in settings.items():
        for key in ("tools", "permission"):
            rules = value_at(content, key) or {}
            for pattern, action in (rules if isinstance(rules, dict) else {"*": rules}).items():
                if fnmatchcase(f"{SERVER}_{tool}", pattern):
                    refusing = str(path) if action in (False, "ask", "deny") else None
    return refusing


WIRING = OpenCodeWiring()
