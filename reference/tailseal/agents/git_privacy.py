"""Keeps this machine's paths out of git.

    a settings file that           holds
    is wholly ours                 the paths, and is listed in `.git/info/exclude`
    is the user's, or for git      portable commands (`hook_command.py`), which ask git for the Python

Both are in the repository's own folder, which no commit carries.
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path

from tailseal._support.files import write_atomic
from tailseal._support.folders import POOL_POINTER
from tailseal._support.git import git
from tailseal._support.repository import counterparts, git_folder, is_apart_from_git, top_of
from tailseal.agents import SETTINGS_FILES
from tailseal.agents.hook_command import PYTHON_SETTING
from tailseal.agents.project import runs_tailseal
from tailseal.agents.vendor import read_small_file
from tailseal.envelope import TailsealError

POINTER_HEADING = (
    "# Written by `tailseal setup`, so that every command here finds the agents' pool.\n"
)
_START, _END = b"# tailseal: these name this machine\n", b"# end of tailseal\n"


_WORKTREE_SETTING = "tailseal.worktree"
_PROJECTS_SETTING = "tailseal.project"  # Each folder that needs the other settings.


def is_tracked(path: str) -> bool:
    """Whether git tracks a file, or what it links to."""
    real = Path(os.path.realpath(path))
    top = top_of(str(real.parent))
    return bool(top and git(top, "ls-files", "--", f":(literal){real.relative_to(top)}"))


def must_be_portable(path: str, *, has_users_settings: bool = False) -> bool:
    """Whether a settings file may be committed, so that it must name no path.

    So it is if git tracks it, if `.gitignore` lets it in, or if the user wrote it: that we must not hide.
    """
    real = Path(os.path.realpath(path))
    top, text = top_of(str(real.parent)), read_small_file(real)
    if not (top and git(top, "rev-parse", "--git-dir")):
        return False
    is_users = PYTHON_SETTING in text or (text.strip() and not runs_tailseal(real))
    rule = git(top, "check-ignore", "-v", "--no-index", "--", f"./{real.relative_to(top)}")
    return bool(
        has_users_settings or is_users or re.search(r":\d+:!", rule or "") or is_tracked(path)
    )


def note_main_worktree(project: Path) -> None:
    """Let linked worktrees find a main one that is apart from git's folder."""
    if (top := top_of(str(project))) and is_apart_from_git(top):
        git(top, "config", _WORKTREE_SETTING, top)


def portable_python(project: Path) -> str:
    """Return the Python that portable commands run here, or nothing."""
    return git(project, "config", PYTHON_SETTING) or ""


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
    if portable and python and git(project, "config", PYTHON_SETTING, python) is None:
        raise TailsealError(f"git could not set {PYTHON_SETTING}, which the tracked settings need")
    _note_need(
        top, project, is_needed=bool(portable or (ours and git(top, "config", _WORKTREE_SETTING)))
    )
    patterns = {name: _pattern(project / name, top) for name in (*SETTINGS_FILES, POOL_POINTER)}
    _exclude(Path(git_folder(top)), set(patterns.values()), {patterns[name] for name in names})
    return sorted(names)


def _note_need(top: str, project: Path, *, is_needed: bool) -> None:
    """Record whether a project needs our settings in git's configuration. They go with the last that does."""
    name = os.path.relpath(project, top)
    listed = (git(top, "config", "--local", "--null", "--get-all", _PROJECTS_SETTING) or "").split(
        "\0"
    )[:-1]
    if is_needed and name not in listed:
        git(top, "config", "--add", _PROJECTS_SETTING, name)
    elif not is_needed and listed == [name]:
        git(top, "config", "--remove-section", "tailseal")
    elif not is_needed and name in listed:
        git(top, "config", "--fixed-value", "--unset", _PROJECTS_SETTING, name)


def _pattern(path: Path, top: str) -> bytes:
    """Return the line that makes git ignore one file, or what it links to."""
    name = os.fsencode(os.path.relpath(os.path.realpath(path), top)).replace(os.sep.encode(), b"/")
    return b"/" + re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", name).replace(b"\n", b"?") + b"\n"


def _exclude(folder: Path, known: set[bytes], wanted: set[bytes]) -> None:
    """Of the `known` lines, keep only the `wanted` in our block. Other projects' lines stay."""
    file = folder / "info/exclude"
    old = file.read_bytes() if file.is_file() else b""
    before, _, rest = old.partition(b"\n" + _START)
    listed, _, after = rest.partition(_END)
    lines = set(listed.splitlines(keepends=True)) - known | wanted
    block = b"".join([b"\n", _START, *sorted(lines), _END]) if lines else b""
    if (new := before + block + after) != old and (folder / "HEAD").exists():
        file.parent.mkdir(exist_ok=True)
        write_atomic(os.path.realpath(file), new)
