"""Finding a pool, and reaching its files without following a link."""

from __future__ import annotations

import errno
import json
import os
import re
import stat
from contextlib import suppress

from tailseal._support.clock import HOUR, MINUTE, SECOND, format_time, now
from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE, StrPath, sync_folder, write_atomic
from tailseal._support.ids import is_id
from tailseal._support.locks import locked
from tailseal._support.text import decode_saved, escape, to_json
from tailseal.envelope import TailsealError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import Any

LARGEST_FILE = 4 << 20
_MARKER = "AGENTCHUTE.md"
_POINTER = ".agentchute-control-repo"
_LOOP = os.path.join(".agentchute", "loop")
_UNITS = {"ns": 0.001, "us": 1, "\u00b5s": 1, "ms": 1000, "s": SECOND, "m": MINUTE, "h": HOUR}


class Pool:
    """The pool at `root`, or else the one that the environment or the folders above name."""

    def __init__(self, root: StrPath | None = None) -> None:
        loop = _LOOP if root else os.environ.get("AGENTCHUTE_LOOP_DIR") or _LOOP
        self.root = os.path.abspath(
            root or os.environ.get("AGENTCHUTE_CONTROL_REPO") or _search_upward()
        )
        self._loop = os.path.join(self.root, loop)
        if not (os.path.isfile(os.path.join(self.root, _MARKER)) and os.path.isdir(self._loop)):
            raise TailsealError(
                f"{escape(self.root)} is not a pool: it needs {_MARKER} and {escape(loop)}. "
                "Run `tailseal mail init` there"
            )

    @classmethod
    def create(cls, root: StrPath, *, stale_after: str | None = None) -> Pool:
        """Make a pool, or complete one. Nothing that is there is lost."""
        if stale_after is not None and not _duration(stale_after):
            raise UsageError(f"'{escape(stale_after)}' is not a duration such as 90s, 30m or 2h")
        os.makedirs(os.path.join(root, _LOOP), 0o700, exist_ok=True)
        for name, text in (
            (_MARKER, f"# {_MARKER}\n\nThis folder is a mail pool. See `tailseal mail --help`.\n"),
            (os.path.join(".agentchute", ".gitignore"), "/loop/\n"),
        ):
            with suppress(FileExistsError):
                write_atomic(os.path.join(root, name), text.encode(), replace=False)
        pool = cls(root)
        for name in ("agents", "inbox", "archive", "malformed"):
            folder(pool, name, create=True)
        if stale_after is not None:
            path = os.path.join(folder(pool, "state", create=True), "setup.json")
            blank = {
                "version": 1,
                "wake": "runner",
                "wrappers": [],
                "control_repo": pool.root,
                "loop_dir": pool._loop,
            }
            write_json(
                path,
                {
                    **(read_json(path) or blank),
                    "stale_after": stale_after,
                    "updated_at": format_time(now()),
                },
            )
        return pool


def _search_upward() -> str:
    places = [os.getcwd()]
    while os.path.dirname(places[-1]) != places[-1]:
        places.append(os.path.dirname(places[-1]))
    for place in places:
        if os.path.exists(pointer := os.path.join(place, _POINTER)):
            with open(pointer, "rb") as file:
                lines = map(
                    str.strip, decode_saved(file.read(1 << 16), escape(pointer)).splitlines()
                )
            targets = [line for line in lines if line and not line.startswith("#")]
            if len(targets) != 1 or targets[0].startswith("ssh://"):
                raise TailsealError(
                    f"{escape(pointer)} has to hold one line: the path of a local pool"
                )
            return os.path.join(place, targets[0])
    for place in places:
        if os.path.exists(os.path.join(place, _MARKER)):
            return place
    raise TailsealError(
        "there is no pool here or above; give --pool DIR, or run `tailseal mail init`"
    )


def folder(pool: Pool, *names: str, create: bool = False) -> str:
    """Return the path of a folder below loop/, refusing a link or a file on the way to it."""
    path = pool._loop
    for name in names:
        parent, path = path, os.path.join(path, name)
        try:
            if not stat.S_ISDIR(os.lstat(path).st_mode):
                raise NotADirectoryError(
                    errno.ENOTDIR, "is a link or a file, and not a folder", path
                )
        except FileNotFoundError:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(path, 0o700)
                sync_folder(parent)
    return path


def state_file(pool: Pool, agent: str, *names: str, create: bool = False) -> str:
    return os.path.join(folder(pool, "state", agent, *names[:-1], create=create), names[-1])


def agent_lock(pool: Pool, agent: str) -> AbstractContextManager[None]:
    return locked(state_file(pool, agent, ".lock", create=True), 5)


def list_folder(path: str) -> list[str]:
    """List a folder that is made on demand."""
    try:
        return os.listdir(path)
    except FileNotFoundError:
        return []


def ids_in(pool: Pool, name: str, suffix: str = "") -> list[str]:
    entries = (entry for entry in list_folder(folder(pool, name)) if entry.endswith(suffix))
    return sorted(filter(is_id, (entry.removesuffix(suffix) for entry in entries)))


def read_file(path: str, limit: int = LARGEST_FILE) -> bytes:
    """Read a regular file. Raise ValueError, at once, for a larger or another kind of one."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise ValueError("it is a symbolic link") from None
        raise
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            raise ValueError("it is not a regular file")
        if facts.st_size > limit:
            raise ValueError(f"it has {facts.st_size:,} bytes, over the limit of {limit:,}")
        data = os.read(descriptor, facts.st_size)
        while len(data) < facts.st_size and (
            more := os.read(descriptor, facts.st_size - len(data))
        ):
            data += more
        return data
    finally:
        os.close(descriptor)


def read_json(path: str, limit: int = LARGEST_FILE) -> dict[str, Any] | None:
    """Return None if the file is absent or empty."""
    try:
        data = read_file(path, limit)
        value = json.loads(data) if data.strip() else None
        if value is None or isinstance(value, dict):
            return value
        raise ValueError("it is not a JSON object")
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None


def damaged(path: str, cause: object) -> TailsealError:
    return TailsealError(f"{escape(path)} is damaged ({escape(str(cause))}); mend it or remove it")


def write_json(path: str, value: dict[str, Any]) -> None:
    write_atomic(path, to_json(value, indent=2).encode() + b"\n", PRIVATE)


def move_aside(source: str, target_folder: str, agent: str, moment: int) -> str:
    """Move a file into archive/ or malformed/, under a name that is free. The caller syncs."""
    while True:
        name = f"{format_time(moment).replace(':', '-')}_to-{agent}_{os.path.basename(source)}"
        target = os.path.join(target_folder, os.fsdecode(os.fsencode(name)[:255]))
        if not os.path.lexists(target):
            os.rename(source, target)
            return target
        moment += SECOND


def stale_after(pool: Pool) -> int:
    try:
        setup = read_json(os.path.join(folder(pool, "state"), "setup.json")) or {}
    except TailsealError:
        return HOUR
    return _duration(str(setup.get("stale_after", ""))) or HOUR


def _duration(text: str) -> int:
    """Read a Go duration, such as 1h30m. Return 0 if it is none."""
    if not text or len(text) > 40:
        return 0
    pieces = re.split(r"(ns|us|\u00b5s|ms|s|m|h)", text.removeprefix("+"))
    numbers, units = pieces[:-1:2], pieces[1::2]
    if pieces[-1] or not all(
        re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", number) for number in numbers
    ):
        return 0
    return int(
        sum(float(number) * _UNITS[unit] for number, unit in zip(numbers, units, strict=True))
    )
