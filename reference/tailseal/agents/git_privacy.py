"""Keeps this machine's paths out of git.

    a settings file that git       holds
    does not track                 the paths, and is listed in `.git/info/exclude`
    tracks                         portable commands (`hook_command.py`), which ask git for the Python

Both are in the repository's own folder, which no commit carries.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tailseal._support.files import write_atomic
from tailseal._support.folders import POOL_POINTER
from tailseal._support.repository import counterparts, git_folder, top_of
from tailseal.agents import SETTINGS_FILES
from tailseal.agents.hook_command import PYTHON_SETTING
from tailseal.agents.project import runs_tailseal
from tailseal.agents.vendor import read_small_file
from tailseal.envelope import TailsealError

POINTER_HEADING = (
    "# Written by `tailseal setup`, so that every command here finds the agents' pool.\n"
)
_START, _END = b"# tailseal: these name this machine\n", b"# end of tailseal\n"


def _git(folder: str | Path, *words: str) -> str | None:
    """Run git, and return what it printed, or None if it failed or is not there."""
    command = [
        "git",
        "-C",
        str(folder),
        "-c",
        "core.fsmonitor=false",
        "--literal-pathspecs",
        *words,
    ]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True
        )
        return os.fsdecode(done.stdout).removesuffix("\n")
    return None


def is_tracked(path: str) -> bool:
    """Whether git tracks a file, or what it links to."""
    real = Path(os.path.realpath(path))
    top = top_of(str(real.parent))
    return bool(top and _git(top, "ls-files", "--", str(real.relative_to(top))))


def portable_python(project: Path) -> str:
    """Return the Python that portable commands run here, or nothing."""
    return _git(project, "config", PYTHON_SETTING) or ""


def update(project: Path, python: str | None = sys.executable) -> list[str]:
    """Make git's own files fit the settings that are saved. Return those of the project's that git now ignores.

    With no `python`, the one for portable commands is only ever removed.
    """
    if not (top := top_of(str(project))):
        return []
    folders = list(map(Path, counterparts(str(project))))
    ours = [
        (name, folder / name)
        for folder in folders
        for name in SETTINGS_FILES
        if runs_tailseal(folder / name)
    ]
    portable = [path for _, path in ours if PYTHON_SETTING in read_small_file(path)]
    names = {name for name, path in ours if path not in portable and not is_tracked(str(path))}
    if any(
        read_small_file(folder / POOL_POINTER).startswith(POINTER_HEADING) for folder in folders
    ):
        names.add(POOL_POINTER)
    if portable and python and _git(project, "config", PYTHON_SETTING, python) is None:
        raise TailsealError(f"git could not set {PYTHON_SETTING}, which the tracked settings need")
    if (
        not portable
        and portable_python(project)
        and not _git(top, "grep", "-l", f"config {PYTHON_SETTING})")
    ):
        _git(project, "config", "--remove-section", PYTHON_SETTING.partition(".")[0])
    patterns = {name: _pattern(project / name, top) for name in (*SETTINGS_FILES, POOL_POINTER)}
    _exclude(Path(git_folder(top)), set(patterns.values()), {patterns[name] for name in names})
    return sorted(names)


def _pattern(path: Path, top: str) -> bytes:
    """Return the line that makes git ignore one file, or what it links to."""
    name = os.fsencode(os.path.relpath(os.path.realpath(path), top)).replace(os.sep.encode(), b"/")
    return b"/" + re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", name).replace(b"\n", b"?") + b"\n"


def _exclude(git: Path, known: set[bytes], wanted: set[bytes]) -> None:
    """Of the `known` lines, keep only the `wanted` in our block. Other projects' lines stay."""
    file = git / "info/exclude"
    old = file.read_bytes() if file.is_file() else b""
    before, _, rest = old.partition(b"\n" + _START)
    listed, _, after = rest.partition(_END)
    lines = set(listed.splitlines(keepends=True)) - known | wanted
    block = b"".join([b"\n", _START, *sorted(lines), _END]) if lines else b""
    if (new := before + block + after) != old and (git / "HEAD").exists():
        file.parent.mkdir(exist_ok=True)
        write_atomic(os.path.realpath(file), new)
