"""Finds the programs that are open on a terminal. It needs /proc, and finds none without it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def commands_open_in(folder: Path) -> Iterator[list[str]]:
    """Yield their words. Those that started this process are left out: they are at work on it."""
    ancestors = set(_ancestors())
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(process.name) in ancestors or os.readlink(process / "cwd") != str(folder):
                continue
            if os.readlink(process / "fd/0").startswith(("/dev/pts/", "/dev/tty")):
                yield os.fsdecode((process / "cmdline").read_bytes()).split("\0")


def _ancestors() -> Iterator[int]:
    process = os.getpid()
    with suppress(OSError):
        while process > 1:
            yield process
            # The name, in brackets, can hold anything. The state and the parent follow it.
            process = int(Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()[1])
