"""Finds the project that a command is run in. Every installer, `doctor` and the handoff use this."""

from __future__ import annotations

import os
from pathlib import Path

from tailseal._support.files import StrPath
from tailseal._support.folders import POOL_MARKER, POOL_POINTER
from tailseal._support.repository import counterparts, handoff_state, shared_root
from tailseal._support.text import escape
from tailseal.agents import SETTINGS_FILES
from tailseal.agents.tools import SERVER
from tailseal.agents.vendor import read_small_file
from tailseal.envelope import TailsealError


def find_project(given: StrPath | None = None, *, default: StrPath = os.curdir) -> Path:
    """Return the folder `given`, or else the nearest project here or above, or else `default`.

    A project has handoff state, a pool or a pointer to one, or an agent's settings that run Tailseal.
    The search stops at the top of a git repository, and does not go up into the user's home folder.

    Outside a repository, unrelated projects may lie below one pool or one settings file. So there a
    folder above needs handoff state, and the search stops at the first pool.
    """
    if given:
        project = Path(given).resolve(strict=True)
        if not project.is_dir():
            raise TailsealError(f"{escape(str(project))} is not a folder")
        return project
    here, home = Path.cwd().resolve(), Path(os.path.expanduser("~")).resolve()
    folders = folders_up_to_repository(here)
    is_in_repository = os.path.exists(folders[-1] / ".git")
    for folder in folders:
        if folder == home and folder != here:
            break
        has_pool = any(os.path.exists(folder / name) for name in (POOL_MARKER, POOL_POINTER))
        if os.path.exists(handoff_state(str(folder))):
            return folder
        if (is_in_repository or folder == here) and (has_pool or _has_our_settings(folder)):
            return folder
        if has_pool:
            break
    return Path(default).resolve()


def is_above_here(project: Path) -> bool:
    """Whether the current folder is a subfolder of the project."""
    return project in Path.cwd().resolve().parents


def find_project_to_set_up(given: StrPath | None) -> Path:
    """As `find_project`, but outside a git repository, a subfolder becomes a project of its own."""
    top = folders_up_to_repository(Path.cwd().resolve())[-1]
    return find_project(given or (None if os.path.exists(top / ".git") else os.curdir))


def folders_up_to_repository(project: Path) -> list[Path]:
    """Return the project and each folder above, as far as the top of its git repository, if any."""
    folders = [project, *project.parents]
    tops = (number for number, folder in enumerate(folders) if os.path.exists(folder / ".git"))
    return folders[: next(tops, len(folders)) + 1]


def main_checkout(project: Path) -> Path:
    """Return the project's folder in the main worktree. In a bare repository, or outside git, that is itself."""
    main = shared_root(str(project))
    return Path(main) if main in counterparts(str(project)) else project


def runs_tailseal(settings: Path) -> bool:
    """Whether a settings file mentions our hook or server. It is not parsed, so it may be broken."""
    text = read_small_file(settings).replace("\0", "")  # It may be UTF-16.
    return SERVER in text and "--vendor" in text


def _has_our_settings(folder: Path) -> bool:
    """Whether a file that this user owns there runs Tailseal."""
    files = (folder / name for name in SETTINGS_FILES)
    user = os.geteuid() if hasattr(os, "geteuid") else 0
    return any(runs_tailseal(file) and file.stat().st_uid == user for file in files)
