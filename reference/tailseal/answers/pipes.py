"""Wait for an answer that is printed before its hook has seen it.

In `sender | head | receiver`, the pipe can close while the sender's turn is still ending. So an agent that prints
as it goes marks each turn, under its process group, which the commands of one pipeline share. A prompt in
that group waits a moment for the mark to go.
"""

from __future__ import annotations

import os
import time
import zlib
from contextlib import suppress

from tailseal._support.process_table import started_at, starter
from tailseal._support.repository import is_private, make_private
from tailseal.answers.store import SMALLEST_PIECE, folder_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_WAIT_SECONDS = 5
_STALE_SECONDS = 3600


def mark_turn(vendor: str, payload: Mapping[str, Any]) -> None:
    """Record that a turn has begun, and in which process."""
    if hasattr(os, "getpgid"):
        with suppress(OSError):
            if make_private(folder := folder_for(payload.get("cwd"))):
                path, flags = (
                    f"{folder}/{_mark_of(vendor, payload)[1]}",
                    os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
                )
                with open(os.open(path, flags, 0o600), "w") as file:
                    file.write(str(starter()))


def others_in_pipeline(vendor: str, payload: Mapping[str, Any]) -> list[str]:
    """Return the marks of the turns whose answer a prompt may be a piece of."""
    prompt = payload.get("prompt")
    is_long = isinstance(prompt, str) and len(prompt.encode("utf-8", "replace")) >= SMALLEST_PIECE
    if not (
        is_long and hasattr(os, "getpgid") and is_private(folder := folder_for(payload.get("cwd")))
    ):
        return []
    group, own = _mark_of(vendor, payload)
    return [
        f"{folder}/{name}" for name in os.listdir(folder) if name.startswith(group) and name != own
    ]


def wait_for(marks: list[str]) -> bool:
    """Wait a moment for these turns to end. Return whether one's agent died instead."""
    deadline = time.monotonic() + _WAIT_SECONDS
    return sum(_has_died(mark, deadline) for mark in marks) > 0


def end_turn(vendor: str, payload: Mapping[str, Any]) -> None:
    """Take away this turn's mark, and those that turns which never ended have left."""
    folder = folder_for(payload.get("cwd"))
    if hasattr(os, "getpgid") and is_private(folder):
        session = _mark_of(vendor, payload)[1].rpartition("-")[2]
        for name in (name for name in os.listdir(folder) if name.startswith("turn-")):
            with suppress(FileNotFoundError):
                if name.endswith(session) or _is_stale(f"{folder}/{name}"):
                    os.unlink(f"{folder}/{name}")


def _mark_of(vendor: str, payload: Mapping[str, Any]) -> tuple[str, str]:
    """Return how the marks of our agent's process group start, and this session's mark."""
    group = f"turn-{os.getpgid(starter())}-"
    return group, f"{group}{zlib.crc32(ascii([vendor, payload.get('session_id')]).encode()):08x}"


def _is_stale(path: str) -> bool:
    return time.time() - os.stat(path).st_mtime > _STALE_SECONDS


def _has_died(path: str, deadline: float) -> bool:
    """Wait until a mark goes, its agent ends or the time is up. Return whether the agent ended first.

    A script's commands share a group too. So a turn counts only if it went on while our agent ran.
    """
    with suppress(FileNotFoundError, ValueError):
        has_overlapped = os.stat(path).st_mtime >= started_at(starter())
        while time.monotonic() < deadline and not _is_stale(path):
            with open(path) as file:
                agent = int(file.read())
            if agent == starter():
                return False  # An earlier session of our own agent's.
            try:
                os.kill(agent, 0)
            except ProcessLookupError:
                os.unlink(path)  # This fails if its hook was just in time.
                return has_overlapped
            has_overlapped = True
            time.sleep(0.02)
    return False
