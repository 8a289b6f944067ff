"""Our server's table in Codex's `config.toml`.

Python can read TOML, but not write it. So the file is edited by lines, which keeps the user's
comments too, and is then read again. Unless only our table has changed, the edit is refused.
"""

from __future__ import annotations

import json
import re
from typing import Any

import tomllib

from tailseal.agents.settings_file import TextFile
from tailseal.agents.tools import SERVER
from tailseal.agents.vendor import value_at
from tailseal.agents.wiring import Entry, as_entry

_SERVERS = "mcp_servers"
_HEADER = f"[{_SERVERS}.{SERVER}]"
# Our table or one below it: from its header as far as its last setting.
_OUR_TABLES = re.compile(
    rf"""(?m)^[ \t]*\[{_SERVERS}\.["']?{SERVER}["']?[.\]].*\n?"""
    r"(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s\[#].*\n?)*"
)


def parse(file: TextFile) -> dict[str, Any]:
    try:
        return tomllib.loads(file.text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise file.refusal(f"it is not TOML ({error})") from None


def server_in(file: TextFile) -> Entry | None:
    return as_entry(file, value_at(parse(file), _SERVERS, SERVER))


def set_server_in(file: TextFile, entry: Entry | None) -> None:
    """Set these keys of the table, and keep its others. None removes it."""
    present, others = server_in(file), _all_but_ours(parse(file))
    wanted = (present or {}) | entry if entry else None
    if wanted == present:
        return
    if entry is None:
        for table in reversed(list(_OUR_TABLES.finditer(file.text))):
            file.remove(*table.span())
    elif present is None:
        file.append(f"{_HEADER}\n{_lines(entry)}")
    else:
        file.text = _OUR_TABLES.sub(lambda table: _updated(table[0], entry, file), file.text, 1)
    try:
        content = tomllib.loads(file.text)
    except tomllib.TOMLDecodeError:
        content = None
    if content is None or (_all_but_ours(content), server_in(file)) != (others, wanted):
        raise file.refusal(
            f"its servers are written in a way that Tailseal cannot edit; give each a table of its own, such as {_HEADER}"
        )


def _updated(table: str, entry: Entry, file: TextFile) -> str:
    value = r"""(?:\[(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\]"'])*\])?.*\n?"""  # A list can span lines.
    kept = re.sub(rf"(?m)^[ \t]*(?:{'|'.join(entry)})[ \t]*=[ \t]*{value}", "", table)
    return kept.replace(
        _HEADER + file.line_end, f"{_HEADER}\n{_lines(entry)}".replace("\n", file.line_end), 1
    )


def _lines(entry: Entry) -> str:
    """JSON spells a string, and a list of strings, as TOML does."""
    return "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entry.items()
    )


def _all_but_ours(content: dict[str, Any]) -> dict[str, Any]:
    servers = content.get(_SERVERS, {})
    if isinstance(servers, dict):
        servers = {name: server for name, server in servers.items() if name != SERVER}
    return content | {_SERVERS: servers}
