"""Gives a message to a session of Claude Code's that is open.

Each running copy describes itself in `~/.claude/sessions/<process>.json`, and listens on a socket
that only its user can reach. It shows what arrives there as another program's message, and leaves
alone a dialog that is open and a line that is half typed.
"""

from __future__ import annotations

import json
import socket
from contextlib import suppress
from pathlib import Path

from tailseal.agents.vendor import read_note

_PATIENCE_SECONDS = 10


def socket_of(session_name: str, home: Path) -> str | None:
    for path in home.glob("sessions/*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            running = json.loads(read_note(path))
            if running["sessionId"] == session_name and running["kind"] == "interactive":
                # A copy that was killed leaves its description behind, but no longer listens.
                _connect(running["messagingSocketPath"]).close()
                return str(running["messagingSocketPath"])
    return None


def send(path: str, text: str) -> None:
    line = json.dumps({"type": "user", "message": {"role": "user", "content": text}}) + "\n"
    with _connect(path) as connection:
        connection.sendall(line.encode())


def _connect(path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(path)
    except BaseException:
        connection.close()
        raise
    return connection
