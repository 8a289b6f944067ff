"""Runs git. `repository.py` has what can be read without it."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path


def git(folder: str | Path, *words: str, seconds: float = 60) -> str | None:
    """Run git, and return what it printed, or None if it failed or is not there."""
    command = [
        "git",
        "-C",
        str(folder),
        "-c",
        "core.fsmonitor=false",
        "--no-optional-locks",
        *words,
    ]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=True
        )
        return os.fsdecode(done.stdout).removesuffix("\n")
    return None
