"""Reading a file as git will commit it, which can differ from the working tree's copy."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tailseal._support.text import escape
from tailseal.envelope import TailsealError

# Filters such as LFS's are undone, but this machine's own choice of line ends is not applied.
_GIT = "git", "-c", "core.autocrlf=false", "-c", "core.eol=lf"


@contextmanager
def staged_file(path: str) -> Iterator[BinaryIO]:
    """Yield a temporary file that holds what git's index has for `path`."""
    # Git finds a file's attributes only by its path from the top of the repository.
    top = os.fsdecode(_git("rev-parse", "--show-toplevel").removesuffix(b"\n"))
    folder, name = os.path.split(path)
    from_top = Path(os.path.relpath(os.path.realpath(folder), top), name).as_posix()
    with tempfile.TemporaryFile(buffering=0) as copy:
        _git("cat-file", "--filters", f":0:{from_top}", output=copy)
        copy.seek(0)
        yield copy


def _git(*words: str, output: BinaryIO | None = None) -> bytes:
    """Run git and return its output, or raise TailsealError with its complaint."""
    done = subprocess.run(
        [*_GIT, *words],
        stdin=subprocess.DEVNULL,
        stdout=output or subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    if done.returncode:
        raise TailsealError(f"git cannot show what is staged: {escape(done.stderr.strip()[:300])}")
    return done.stdout
