"""Codex reads a project's settings only if the folder is trusted, and then runs only trusted hooks."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import tomllib

from tailseal._support.extras import needs_extra
from tailseal.agents.codex import PROJECT_CONFIG, home
from tailseal.agents.installer import Installed, hooks_file, installed_hooks
from tailseal.agents.project import folders_up_to_repository, main_checkout
from tailseal.agents.settings_file import ProjectSettings, TextFile
from tailseal.agents.tools import SERVER, TOOLS
from tailseal.agents.vendor import read_small_file, value_at
from tailseal.agents.wiring import (
    Entry,
    Obstacle,
    Wiring,
    as_entry,
    held_back,
    left_out_of,
    listed,
    nearest_rule,
    switched_off,
)
from tailseal.envelope import TailsealError

_SECONDS_TO_START = 120
# Otherwise a first turn waits only a second for a server that is starting, and goes without its tools.
_GRACE = "mcp_optional_startup_grace_ms"
_FROM_SETUP = "# From tailseal setup:"
_GRACE_LINE = f"{_GRACE} = 30000 {_FROM_SETUP} the first turn waits for its server."
_MOST_INSTRUCTIONS = 32 << 10  # In bytes, unless project_doc_max_bytes says otherwise.


class CodexWiring(Wiring):
    program, tested_version = "codex", "0.177.3"
    servers_file = PROJECT_CONFIG

    def starting_keys(self) -> Entry:
        return {"enabled_tools": list(TOOLS), "default_tools_approval_mode": "approve"}

    def needed_keys(self, old: Entry, secrets: Sequence[str], others: Sequence[str]) -> Entry:
        """It passes on few variables. With `required`, it would not start at all without our server."""
        theirs = old.get("env_vars")
        theirs = theirs if isinstance(theirs, list) else []
        return {
            "env_vars": theirs + [name for name in (*secrets, *others) if name not in theirs],
            "startup_timeout_sec": old.get("startup_timeout_sec", _SECONDS_TO_START),
            "required": None if old.get("required") else old.get("required"),
        }

    def server(self, files: ProjectSettings) -> Entry | None:
        return server_in(files.text(PROJECT_CONFIG))

    def set_server(
        self, files: ProjectSettings, entry: Entry | None, users_rules: Collection[str] = ()
    ) -> None:
        file = files.text(PROJECT_CONFIG)
        line = _GRACE_LINE + file.line_end
        if not entry:
            file.text = re.sub(rf"(?m)^{_GRACE}\b.*{_FROM_SETUP}.*\n?", "", file.text, count=1)
        set_server_in(file, entry)
        if entry and _GRACE not in parse(file) and _GRACE not in read_small_file(_user_config()):
            schema = file.text[: file.text.find("\n") + 1] if file.text.startswith("#:") else ""
            file.text = schema + line + file.text.removeprefix(schema)

    def instruction_files(self, project: Path) -> Sequence[str]:
        fallbacks = listed(_setting(project, "project_doc_fallback_filenames")[0])
        return ["AGENTS.override.md", "AGENTS.md", *fallbacks]

    def obstacles(self, files: ProjectSettings) -> Iterator[Obstacle]:
        project, user = files.project, parse(TextFile(str(_user_config())))
        if not _is_trusted(project, user):
            yield Obstacle(
                "untrusted-folder",
                "Codex does not trust this folder, so it ignores the server and the hooks: "
                "start `codex` here, and trust the folder",
            )
        yield from _trust_in_hooks(files, user)
        for feature in ("hooks", "codex_hooks"):
            is_on, path = _setting(project, "features", feature)
            if is_on is False:
                yield switched_off("the hooks", f"features.{feature}", path)
        if self.server(files):
            yield from self._limits_on_server(files)

    def _limits_on_server(self, files: ProjectSettings) -> Iterator[Obstacle]:
        """Yield the settings that switch our server off, hold its tools back, or cut the instruction."""
        project = files.project
        is_on, path = _setting(project, "mcp_servers", SERVER, "enabled")
        if is_on is False:
            yield switched_off("the server", "enabled = false", path)
        tools, path = _setting(project, "mcp_servers", SERVER, "disabled_tools")
        yield from held_back(listed(tools), "disabled_tools", path)
        tools = value_at(self.server(files), "enabled_tools")
        yield from held_back(left_out_of(tools), "enabled_tools", PROJECT_CONFIG)
        most, path = _setting(project, "project_doc_max_bytes")
        instructions = files.text(self.instruction_file(project)).text.encode()
        if len(instructions) > (most if isinstance(most, int) else _MOST_INSTRUCTIONS):
            cut = switched_off("the end of your instructions", "project_doc_max_bytes", path)
            yield cut._replace(is_fatal=False)


def _user_config() -> Path:
    return home() / "config.toml"


def _setting(project: Path, *keys: str) -> tuple[object, Path]:
    """Return its value, and the file that sets it or would."""
    for path in (project / PROJECT_CONFIG, _user_config()):
        if (value := value_at(parse(TextFile(str(path))), *keys)) is not None:
            break
    return value, path


def _is_trusted(project: Path, user: object) -> bool:
    """Whether the user's settings trust the project, or the top of its repository."""
    top = folders_up_to_repository(project)[-1]
    folders = [project, top, main_checkout(top)] if (top / ".git").exists() else [project]
    return value_at(nearest_rule(value_at(user, "projects"), folders), "trust_level") == "trusted"


def _trust_in_hooks(files: ProjectSettings, user: object) -> Iterator[Obstacle]:
    """Yield an obstacle if the user has not trusted our hooks, or has disabled one."""
    file, untrusted, disabled = hooks_file(files, "codex"), 0, 0
    for one in installed_hooks(file):
        event = re.sub("(?<=.)(?=[A-Z])", "_", one.event_name).lower()
        state = value_at(
            user, "hooks", "state", f"{file.path}:{event}:{one.group_number}:{one.number}"
        )
        untrusted += value_at(state, "trusted_hash") != _hash_of(event, one)
        disabled += value_at(state, "enabled") is False
    if untrusted:
        yield Obstacle(
            "untrusted-hooks",
            f"Codex does not trust {untrusted} of Tailseal's hooks, and `codex exec` skips them without a word: "
            "start `codex` here, and trust them when it asks or with /hooks",
        )
    if disabled:
        yield switched_off("a hook", "hooks.state", _user_config())


def _hash_of(event: str, one: Installed) -> str:
    """Return the hash that Codex records when the user trusts a hook. We only ever compare it."""
    described = {"event_name": event, "hooks": [{"async": False} | one.hook]}
    text = json.dumps(described, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode('utf-8', 'backslashreplace')).hexdigest()}"


WIRING = CodexWiring()


# Reads Codex's `config.toml`, and edits our server's table in it. The user's comments are kept.

_SERVERS = "mcp_servers"
_HEADER = f"[{_SERVERS}.{SERVER}]"
_TO_REMOVE = "tailseal removes this line"


def parse(file: TextFile) -> dict[str, Any]:
    """Return the file's settings as plain values."""
    try:
        return tomllib.loads(file.text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise file.refusal(f"it is not TOML ({error})") from None


def server_in(file: TextFile) -> Entry | None:
    """Return the table that has our server's name, if there is one."""
    return as_entry(file, value_at(parse(file), _SERVERS, SERVER))


def set_server_in(file: TextFile, entry: Entry | None) -> None:
    """Set these keys of our table, and keep its others. None removes a key, or the table."""
    present, others = server_in(file), _all_but_ours(parse(file))
    merged = (present or {}) | (entry or {})
    wanted = {key: value for key, value in merged.items() if value is not None} if entry else None
    if wanted == present:
        return
    try:
        _edit(file, wanted, is_new=present is None)
        is_right = (_all_but_ours(parse(file)), server_in(file)) == (others, wanted)
    except ImportError:
        raise file.refusal(needs_extra("editing it", "mcp")) from None
    except (TailsealError, ValueError):
        is_right = False
    if not is_right:
        raise file.refusal(
            f"its servers are written in a way that Tailseal cannot edit; give each a table of its own, such as {_HEADER}"
        )


def _edit(file: TextFile, entry: Entry | None, *, is_new: bool) -> None:
    """Add, update or remove our table in the file's text."""
    import tomlkit

    if is_new:
        file.append(tomlkit.dumps({_SERVERS: {SERVER: entry}}))
        return
    document: Any = tomlkit.parse(file.text)
    if entry:
        table = document[_SERVERS][SERVER]
        for name in table.keys() - entry.keys():
            del table[name]
        table.update({name: value for name, value in entry.items() if table.get(name) != value})
        file.text = document.as_string()
        return
    # tomlkit counts the comments above the next table as ours. So each of our tables is emptied in
    # the document, and only its header is then cut from the text.
    following = []
    for key, servers in document.body:
        if key and key.key == _SERVERS and SERVER in servers:
            following.append(_trailing_lines(servers[SERVER]))
            servers[SERVER] = tomlkit.table().comment(_TO_REMOVE)
    file.text = document.as_string()
    for lines in following:
        mark = file.text.index(_TO_REMOVE)
        start, end = file.text.rfind("\n", 0, mark) + 1, mark + len(_TO_REMOVE)
        file.text = file.text[:end] + lines + file.text[end:].lstrip("\r\n")
        file.remove(start, end)


def _trailing_lines(table: Any) -> str:
    """Return the comments and empty lines that follow a table's last setting."""
    lines = ""
    for key, item in getattr(table.value, "body", ()):
        lines = (
            lines + item.as_string()
            if key is None
            else _trailing_lines(item)
            if item.is_table()
            else ""
        )
    return lines


def _all_but_ours(content: dict[str, Any]) -> dict[str, Any]:
    """Return the settings without our server."""
    servers = content.get(_SERVERS, {})
    if isinstance(servers, dict):
        servers = {name: server for name, server in servers.items() if name != SERVER}
    return content | {_SERVERS: servers}
