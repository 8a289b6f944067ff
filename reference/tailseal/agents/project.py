"""Finds the project that a command is run in. Every installer, `doctor` and the handoff use this."""

from __future__ import annotations

import os
from pathlib import Path

from tailseal._support.files import StrPath
from tailseal._support.folders import HANDOFF_STATE, POOL_MARKER, POOL_POINTER
from tailseal._support.text import escape
from tailseal.agents import SETTINGS_FILES
from tailseal.agents.tools import SERVER
from tailseal.agents.vendor import read_small_file
from tailseal.envelope import TailsealError


def find_project(given: StrPath | None = None, *, default: StrPath = os.curdir) -> Path:
    """Return the folder `given`, or else the nearest project here or above, or else `default`.

    A project has handoff state, or an agent's settings that run Tailseal. In a git repository, a
    pool or a pointer to one counts too; elsewhere, several projects may lie below a shared pool.
    The search stops at the top of the repository, and below the user's home folder.
    """
    if given:
        project = Path(given).resolve(strict=True)
        if not project.is_dir():
            raise TailsealError(f"{escape(str(project))} is not a folder")
        return project
    here, home = Path.cwd().resolve(), Path(os.path.expanduser("~")).resolve()
    folders = folders_up_to_repository(here)
    is_in_repository = os.path.exists(folders[-1] / ".git")
    signs = [HANDOFF_STATE, POOL_MARKER, POOL_POINTER] if is_in_repository else [HANDOFF_STATE]
    for folder in folders:
        if folder == home and folder != here:
            break
        if any(os.path.exists(folder / sign) for sign in signs) or _has_our_settings(folder):
            return folder
    return Path(default).resolve()


def find_project_to_set_up(given: StrPath | None) -> Path:
    """As `find_project`, but outside a git repository, a subfolder becomes a project of its own."""
    top = folders_up_to_repository(Path.cwd().resolve())[-1]
    return find_project(given or (None if os.path.exists(top / ".git") else os.curdir))


def folders_up_to_repository(project: Path) -> list[Path]:
    """Return the project and each folder above, as far as the top of its git repository, if any."""
    folders = [project, *project.parents]
    tops = (number for number, folder in enumerate(folders) if os.path.exists(folder / ".git"))
    return folders[: next(tops, len(folders)) + 1]


def runs_tailseal(settings: Path) -> bool:
    """Whether a settings file mentions our hook or server. It is not parsed, so it may be broken."""
    text = read_small_file(settings).replace("\0", "")  # It may be UTF-16.
    return SERVER in text and "--vendor" in text


def _has_our_settings(folder: Path) -> bool:
    """Whether a file that this user owns there runs Tailseal."""
    files = (folder / name for name in SETTINGS_FILES)
    user = os.geteuid() if hasattr(os, "geteuid") else 0
    return any(runs_tailseal(file) and file.stat().st_uid == user for file in files)
