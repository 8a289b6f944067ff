"""Claude Code has the server in `.mcp.json`, and the permission for each tool in its settings."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal.agents.claude import ClaudeHooks, home
from tailseal.agents.installer import installed_hooks
from tailseal.agents.project import folders_up_to_repository, main_checkout
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import read_small_json, value_at
from tailseal.agents.wiring import (
    Entry,
    Obstacle,
    Wiring,
    held_back,
    listed,
    member_of,
    nearest_rule,
    set_member,
    switched_off,
    unreadable,
)

_PREFIX = f"mcp__{SERVER}__"
_RULES = [_PREFIX + tool for tool in TOOLS]


class ClaudeWiring(Wiring):
    program, tested_version = "claude", "2.1.358"
    servers_file = ".mcp.json"

    def rules(self, files: ProjectSettings) -> list[str]:
        allowed = value_at(files.json(ClaudeHooks.settings_file).content, "permissions", "allow")
        return [rule for rule in _RULES if rule in listed(allowed)]

    def set_server(
        self, files: ProjectSettings, entry: Entry | None, users_rules: Collection[str] = ()
    ) -> None:
        """Call it before the hooks are set, since they show whether our rules were ever added."""
        file = files.json(ClaudeHooks.settings_file)
        has_handoff_hook = any("handoff" in one.command.parts for one in installed_hooks(file))
        was_set_up = has_handoff_hook or self.server(files) is not None
        super().set_server(files, entry)
        permissions = member_of(file, file.content, "permissions", dict)
        wanted = allowed = member_of(file, permissions, "allow", list)
        missing = [rule for rule in _RULES if rule not in allowed]
        has_user_taken_some_out = was_set_up and missing != _RULES
        if entry and not has_user_taken_some_out:
            wanted = allowed + missing
        elif not entry and was_set_up:
            wanted = [rule for rule in allowed if rule not in _RULES or rule in users_rules]
        if wanted != allowed:
            set_member(permissions, "allow", wanted)
            set_member(file.content, "permissions", permissions)

    def instruction_files(self, project: Path) -> Sequence[str]:
        return [".claude/rules/tailseal.md"]

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        project = files.project
        state_file = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        projects = value_at(read_small_json(state_file), "projects")
        folders = folders_up_to_repository(project)
        states = [nearest_rule(projects, [one]) for one in (*folders, main_checkout(folders[-1]))]
        if not any(value_at(state, "hasTrustDialogAccepted") for state in states):
            yield Obstacle(
                "untrusted-folder",
                "Claude Code does not trust this folder, so it ignores the tools' permission: "
                "start `claude` here, and trust the folder",
            )
        names = *ClaudeHooks.other_settings_files, ClaudeHooks.settings_file
        shared = [main_checkout(project) / name for name in ClaudeHooks.other_settings_files]
        paths = [*shared, *(project / name for name in names), home() / "settings.json"]
        settings = {path: read_small_json(path) for path in paths}  # The strongest is first.
        yield from unreadable(settings)
        yield from _switches(settings)
        if self.server(files):
            yield from _denials(settings)
            own = files.json(ClaudeHooks.settings_file)
            allowed = listed(value_at(own.content, "permissions", "allow"))
            missing = [tool for tool in TOOLS if _PREFIX + tool not in allowed]
            if len(missing) < len(TOOLS):  # With none, the file is incomplete, and setup mends it.
                yield from held_back(missing, "the lack of an allow rule", own.path)
            yield from _approval(settings | {state_file: states[0]})


def _switches(settings: dict[Path, object]) -> Iterator[Obstacle]:
    """Yield an obstacle if the strongest setting disables all hooks."""
    for path, content in settings.items():
        if (is_disabled := value_at(content, "disableAllHooks")) is not None:
            if is_disabled:
                yield switched_off("the hooks", "disableAllHooks", path)
            return


def _denials(settings: dict[Path, object]) -> Iterator[Obstacle]:
    """Yield an obstacle for the deny or ask rules that cover our tools. Those win over any allow rule."""
    for path, content in settings.items():
        permissions = value_at(content, "permissions")
        rules = [*listed(value_at(permissions, "deny")), *listed(value_at(permissions, "ask"))]
        patterns = [_PREFIX + "*" if rule == f"mcp__{SERVER}" else rule for rule in rules]
        tools = [tool for tool in TOOLS if any(fnmatchcase(_PREFIX + tool, p) for p in patterns)]
        yield from held_back(tools, "a deny or ask rule", path)


def _approval(settings: dict[Path, object]) -> Iterator[Obstacle]:
    """Yield an obstacle if our server is disabled, or not yet approved."""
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
