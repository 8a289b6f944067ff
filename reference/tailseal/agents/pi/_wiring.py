"""Pi asks no permission for a tool, but reads a project's servers only in a trusted folder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from tailseal.agents.claude import USUAL_INSTRUCTIONS
from tailseal.agents.pi import home
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.vendor import read_small_json, value_at
from tailseal.agents.wiring import Entry, Obstacle, Wiring, nearest_rule, switched_off


class PiWiring(Wiring):
    program, tested_version = "pi", "1.10.0"
    servers_file = ".pi/mcp.json"

    def starting_keys(self) -> Entry:
        return {"exposure": "direct"}

    def instruction_files(self, project: Path) -> Sequence[str]:
        return ["AGENTS.override.md", "AGENTS.md", USUAL_INSTRUCTIONS]

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        if not _is_trusted(files.project):
            yield Obstacle(
                "untrusted-folder",
                "Pi does not trust this folder, so it ignores the server: start `pi` here, and trust the folder",
            )
        if value_at(self.server(files), "enabled") is False:
            yield switched_off("the server", '"enabled": false', self.servers_file)


def _is_trusted(project: Path) -> bool:
    """Whether Pi trusts the project's folder."""
    decision = nearest_rule(read_small_json(home() / "trust.json"), [project, *project.parents])
    if decision is not None:
        return decision is True
    return value_at(read_small_json(home() / "settings.json"), "defaultProjectTrust") == "always"


WIRING = PiWiring()
