"""Claude Code has the server in `.mcp.json`, and the permission for each tool in its settings."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal.agents.claude import ClaudeHooks, home
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import read_json_note, read_note, value_at
from tailseal.agents.wiring import (
    Entry,
    Obstacle,
    Wiring,
    folders_up_to_repository,
    listed,
    member_of,
    narrowed,
    nearest_rule,
    set_member,
    switched_off,
)

USUAL_INSTRUCTIONS = "CLAUDE.md"  # Other agents fall back on it.
_RULES = [f"mcp__{SERVER}__{tool}" for tool in TOOLS]


class ClaudeWiring(Wiring):
    program, tested_version = "claude", "2.1.358"
    servers_file = ".mcp.json"

    def set_server(self, files: ProjectSettings, entry: Entry | None) -> None:
        had_server = self.server(files) is not None
        super().set_server(files, entry)
        file = files.json(ClaudeHooks.settings_file)
        permissions = member_of(file, file.content, "permissions", dict)
        allowed = member_of(file, permissions, "allow", list)
        wanted, missing = allowed, [rule for rule in _RULES if rule not in allowed]
        # If only some are missing from a set-up project, the user has taken those out.
        if entry and (not had_server or missing == _RULES):
            wanted = allowed + missing
        elif not entry and (had_server or not missing):
            wanted = [rule for rule in allowed if rule not in _RULES]
        if wanted != allowed:
            set_member(permissions, "allow", wanted)
            set_member(file.content, "permissions", permissions)

    def instruction_files(self, project: Path) -> Sequence[str]:
        return [".claude/rules/tailseal.md"]

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        project = files.project
        state_file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        projects = value_at(read_json_note(state_file), "projects")
        states = [nearest_rule(projects, [folder]) for folder in folders_up_to_repository(project)]
        if not any(value_at(state, "hasTrustDialogAccepted") for state in states):
            yield Obstacle(
                "untrusted-folder",
                "Claude Code does not trust this folder, so it ignores the tools' permission: "
                "start `claude` here, and trust the folder",
            )
        names = *ClaudeHooks.other_settings_files, ClaudeHooks.settings_file
        paths = [*(project / name for name in names), home() / "settings.json"]
        settings = {path: read_json_note(path) for path in paths}  # The strongest is first.
        for path, content in settings.items():
            if content is None and read_note(path):
                yield Obstacle(
                    "unreadable", f"{path} is not JSON, so what it sets is not known: mend it"
                )
        yield from _switches(settings)
        if self.server(files):
            yield from _denials(settings)
            own = files.json(ClaudeHooks.settings_file)
            allowed = listed(value_at(own.content, "permissions", "allow"))
            if missing := [rule for rule in _RULES if rule not in allowed]:
                yield narrowed(f"the lack of an allow rule for {missing[0]}", own.path)
            yield from _approval(settings | {state_file: states[0]})


def _switches(settings: dict[Path, object]) -> Iterator[Obstacle]:
    for path, content in settings.items():
        if (is_disabled := value_at(content, "disableAllHooks")) is not None:
            if is_disabled:
                yield switched_off("the hooks", "disableAllHooks", path)
            return


def _denials(settings: dict[Path, object]) -> Iterator[Obstacle]:
    """A rule that denies or asks wins over any that allows."""
    for path, content in settings.items():
        for kind in ("deny", "ask"):
            for rule in listed(value_at(content, "permissions", kind)):
                matched = [ours for ours in _RULES if fnmatchcase(ours, rule)]
                if rule == f"mcp__{SERVER}" or matched == _RULES:
                    yield switched_off("the tools", f"the {kind} rule {rule}", path)
                elif matched:
                    yield narrowed(f"the {kind} rule {rule}", path)


def _approval(settings: dict[Path, object]) -> Iterator[Obstacle]:
    is_approved = False
    for path, content in settings.items():
        for key in ("disabledMcpjsonServers", "disabledMcpServers"):
            if SERVER in listed(value_at(content, key)):
                yield switched_off("the server", key, path)
                return
        is_approved |= SERVER in listed(value_at(content, "enabledMcpjsonServers"))
        is_approved |= bool(value_at(content, "enableAllProjectMcpServers"))
    if not is_approved:
        yield Obstacle(
            "unapproved-server",
            f"Claude Code will ask whether to use the MCP server {SERVER}: say yes (`claude -p` does not ask)",
            is_fatal=False,
        )


WIRING = ClaudeWiring()
