"""A mark in a file that a user named. Such a name can be a slip, so nothing under it is lost."""

from __future__ import annotations

import io
import os
import shutil
from pathlib import Path

from tailseal._support.clock import now
from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE, atomic_writer
from tailseal._support.output import file_behind, write_user_output
from tailseal._support.text import escape
from tailseal.agents import VENDORS, vendor_named
from tailseal.agents.transcript import Problem
from tailseal.envelope import Reader, TailsealError, read_chunks
from tailseal.handoff._marks import Mark, read_mark
from tailseal.handoff._sealed_json import LARGEST_FILE, Content, DamagedError, decode, encode

_HEAD_BYTES = 4096


def read_users_mark(path: Path | None, vendor: str) -> tuple[Mark, list[Problem]]:
    return read_mark(path, vendor, _load)


def _load(path: Path, kind: str) -> Content | None:
    """It can be a pipe, a device or a huge file, so it is read only as far as it says that it goes."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return None
    with file:
        data = io.BytesIO()
        data.write(file.read(_HEAD_BYTES))
        reader = Reader()
        reader.feed(data.getvalue())
        declared = reader.finish().declared_bytes or 0
        if declared > LARGEST_FILE:
            raise DamagedError(path, "it is too large to be a mark")
        for chunk in read_chunks(file):
            data.write(chunk)
            if data.tell() > declared + 2 * _HEAD_BYTES:
                break
    return decode(data.getvalue(), path, kind)


def write_users_mark(path: Path, mark: Mark, transcript: str) -> str | None:
    """Return the name of the copy that was kept, if the file held something other than a mark."""
    if os.path.isfile(transcript) and path.exists() and path.samefile(transcript):
        raise _would_overwrite(path)
    target, copy = file_behind(str(path)), None
    if target and _holds_something_else(Path(target), mark.vendor):
        copy = _keep_copy(target)
    write_user_output(path, encode("mark", mark.to_stored()), PRIVATE)
    return copy


def _holds_something_else(path: Path, vendor: str) -> bool:
    if not (path.exists() and path.stat().st_size) or _is_a_mark_of(vendor, path):
        return False
    if any(vendor_named(name).keeps_sessions_in(path) for name in VENDORS):
        raise _would_overwrite(path)
    return True


def _would_overwrite(path: Path) -> UsageError:
    return UsageError(
        f"the mark would overwrite the transcript {escape(str(path))}; give it a file of its own"
    )


def _is_a_mark_of(vendor: str, path: Path) -> bool:
    try:
        _, problems = read_users_mark(path, vendor)
    except TailsealError:
        return False  # It is a later version's.
    return not problems


def _keep_copy(path: str) -> str:
    number = now()
    while os.path.lexists(copy := f"{path}.{number}.replaced"):
        number += 1
    with open(path, "rb") as source, atomic_writer(copy, PRIVATE, replace=False) as sink:
        shutil.copyfileobj(source, sink)
    return copy
