"""Opens OpenCode's file for reading only, and answers small questions about it.

The file also holds credentials, so no table is read but `session`, `message`, `part` and `event`.
"""

from __future__ import annotations

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

_NANOSECONDS_IN_A_MILLISECOND = 1_000_000
_LAST_MESSAGE = "(SELECT max(time_created) FROM message WHERE session_id = session.id)"


@contextmanager
def snapshot_of(file: str) -> Iterator[sqlite3.Connection]:
    """All that is read through it is of one moment, whatever OpenCode writes meanwhile."""
    if not stat.S_ISREG(os.stat(file).st_mode):  # Opening a named pipe would wait for ever.
        raise OSError(0, "it is not a regular file", file)
    with closing(sqlite3.connect(f"{Path(file).as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = bytes  # So that what is not UTF-8 is no error.
        database.execute("SAVEPOINT reading")
        yield database


def sessions_newest_first(file: str) -> list[tuple[str, str]]:
    """Return each session's id and folder. One that has a parent is a subagent's."""
    query = (
        f"SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY {_LAST_MESSAGE} DESC"
    )
    rows = _rows(file, query)
    return [
        (os.fsdecode(name), os.fsdecode(folder))
        for name, folder in rows
        if isinstance(name, bytes) and isinstance(folder, bytes)
    ]


def last_message_time(file: str, session: str) -> int | None:
    """Return it in nanoseconds, or None if there is no such session."""
    for (time,) in _rows(file, f"SELECT {_LAST_MESSAGE} FROM session WHERE id = ?", session):
        return time * _NANOSECONDS_IN_A_MILLISECOND if isinstance(time, int) else 0
    return None


def has_part_with(file: str, session: str, word: str) -> bool:
    query = """SELECT 1 FROM message JOIN part ON message_id = message.id
        WHERE message.session_id = ? AND instr(part.data, ?) LIMIT 1"""
    return bool(_rows(file, query, session, word))


def _rows(file: str, query: str, *values: str) -> list[Any]:
    """A file that cannot be read has none. Reading a session from it says why."""
    try:
        with snapshot_of(file) as database:
            return database.execute(query, values).fetchall()
    except (OSError, sqlite3.Error):
        return []
