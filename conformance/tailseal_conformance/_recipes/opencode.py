"""OpenCode's database, as the SQL that makes it. It has only the columns that a reader needs."""

from __future__ import annotations

import json
from typing import Any

from tailseal_conformance._recipes.transcripts import Record

SCHEMA = [
    "CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, revert TEXT);",
    "CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);",
    "CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);",
    "CREATE TABLE event (aggregate_id TEXT, seq INTEGER, type TEXT, data TEXT);",
]


def _insert(table: str, *values: Any) -> str:
    return f"INSERT OR REPLACE INTO {table} VALUES ({', '.join(map(_literal, values))});"


def _literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(value)
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    return "'" + text.replace("'", "''") + "'"


def session(
    name: str = "ses_1", revert: Record | None = None, folder: str = "/p", parent: str | None = None
) -> list[str]:
    return [_insert("session", name, parent, folder, revert)]


def message(
    number: int, role: str, *parts: str | Record, session: str = "ses_1", **about: Any
) -> list[str]:
    """A part that is a string is text. The message's time is its number."""
    row = f"msg_{session}_{number}"
    statements = [_insert("message", row, session, number, {"role": role, **about})]
    for place, part in enumerate(parts):
        statements.append(_insert("part", f"prt_{row}_{place}", row, _as_part(part)))
    return statements


def deleted(number: int, role: str, text: str) -> list[str]:
    """What the log still has of a message of the first session."""
    row = f"msg_ses_1_{number}"
    events = {
        "message.updated.1": {"info": {"id": row, "role": role, "time": {"created": number}}},
        "message.part.updated.1": {"part": {"id": "prt", "messageID": row, **_as_part(text)}},
        "message.removed.1": {"messageID": row},
    }
    numbered = enumerate(events.items(), 10 * number)
    return [_insert("event", "ses_1", place, kind, data) for place, (kind, data) in numbered]


def _as_part(part: str | Record) -> Record:
    return {"type": "text", "text": part} if isinstance(part, str) else part
