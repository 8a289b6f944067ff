"""Reads Codex's `config.toml`, and edits our server's table in it. The user's comments are kept."""

from __future__ import annotations

from typing import Any

import tomllib

from tailseal._support.extras import needs_extra
from tailseal.agents.settings_file import TextFile
from tailseal.agents.tools import SERVER
from tailseal.agents.vendor import value_at
from tailseal.agents.wiring import Entry, as_entry
from tailseal.envelope import TailsealError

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
    """Set these keys of our table, and keep its others. None removes the table."""
    present, others = server_in(file), _all_but_ours(parse(file))
    wanted = (present or {}) | entry if entry else None
    if wanted == present:
        return
    try:
        _edit(file, entry, is_new=present is None)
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
    import tomlkit

    if is_new:
        file.append(tomlkit.dumps({_SERVERS: {SERVER: entry}}))
        return
    document: Any = tomlkit.parse(file.text)
    if entry:
        document[_SERVERS][SERVER].update(entry)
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
    servers = content.get(_SERVERS, {})
    if isinstance(servers, dict):
        servers = {name: server for name, server in servers.items() if name != SERVER}
    return content | {_SERVERS: servers}
