"""Every way in which a state file can be wrong, for tests that try them all."""

import os
import shutil
from pathlib import Path

WRONG_VALUES = [
    None,
    True,
    -1,
    7,
    1e999,
    10**30,
    "",
    "x",
    "../..",
    "\0",
    "\ud800",
    [],
    [[]],
    {},
    {"x": {}},
]


def with_one_wrong_value(value):
    """Yield copies of a JSON value, each with one member missing or replaced."""
    yield from WRONG_VALUES
    if isinstance(value, dict):
        for key, member in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from ({**value, key: wrong} for wrong in with_one_wrong_value(member))
    elif isinstance(value, list) and value:
        yield from ([wrong, *value[1:]] for wrong in with_one_wrong_value(value[0]))


WRONG_KINDS = {
    "folder": os.mkdir,
    "pipe": os.mkfifo,
    "empty": lambda path: Path(path).touch(),
    "binary": lambda path: Path(path).write_bytes(b"\xff\0" * 50),
    "loop": lambda path: os.symlink(os.path.basename(path), path),
    "endless": lambda path: os.symlink("/dev/zero", path),
}


def replace_with(kind, path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    WRONG_KINDS[kind](path)


def fresh_copy(original, copy):
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(original, copy, symlinks=True)
