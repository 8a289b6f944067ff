"""A git repository's worktrees, and the private folders that they share. It reads git's files, and runs no git.

A project is a folder of a worktree. Its *counterpart* in another worktree is the folder at the same place
there. What the worktrees share is kept in the main one, under `.tailseal/`.
"""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from tailseal._support.folders import HANDOFF_STATE

_ASIDE = "/.tailseal/projects"


def upwards(folder: str) -> list[str]:
    """Return a folder and each one above it."""
    folders = [folder]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def top_of(folder: str) -> str | None:
    """Return the top of the worktree that holds a folder, if any does."""
    return next((one for one in upwards(folder) if os.path.exists(f"{one}/.git")), None)


def _line_in(*path: str) -> str:
    """Return the first line of one of git's small files, or nothing."""
    with suppress(OSError, ValueError):
        if os.path.isfile(name := os.path.join(*path)):
            with open(name, "rb") as file:
                return os.fsdecode(file.readline(4096).strip())
    return ""


def _own_git_folder(top: str) -> str:
    named = _line_in(top, ".git").removeprefix("gitdir:").strip().replace("\0", "")
    return os.path.realpath(os.path.join(top, named or ".git"))


def git_folder(top: str) -> str:
    """Return the folder of git's that all worktrees share."""
    own = _own_git_folder(top)
    return os.path.realpath(os.path.join(own, _line_in(own, "commondir").replace("\0", "")))


def main_worktree(top: str) -> str:
    """Return the main checkout of a linked worktree, or its bare repository. Return any other as it is."""
    common, own = git_folder(top), _own_git_folder(top)
    # Only a folder of git's own counts, so that no file in a clone can lead to another repository.
    if common == own or os.path.dirname(own) != os.path.join(common, "worktrees"):
        return top
    if os.path.basename(common) == ".git" or _own_git_folder(os.path.dirname(common)) == common:
        return os.path.dirname(common)
    # Git notes where a submodule's checkout is. `setup` notes any other that is apart from git's folder.
    noted = (
        os.path.join(common, value) for name, value in _settings_in(common) if name == "worktree"
    )
    return next((os.path.normpath(one) for one in noted if _own_git_folder(one) == common), common)


def _settings_in(git: str) -> list[tuple[str, str]]:
    """Return the name and the value on each line of a repository's configuration."""
    with suppress(OSError), open(os.path.join(git, "config"), "rb") as file:
        lines = [os.fsdecode(line).replace("\0", "").partition("=") for line in file]
        return [(name.strip(), value.strip().strip('"')) for name, _, value in lines]
    return []


def is_apart_from_git(top: str) -> bool:
    """Whether a worktree is the main one, and git's folder is elsewhere."""
    return os.path.isfile(f"{top}/.git") and _own_git_folder(top) == git_folder(top)


def main_counterpart(folder: str) -> str:
    """Return a folder's counterpart in the main worktree. Outside a linked worktree, that is itself."""
    top = top_of(folder)
    return _moved(folder, top, main_worktree(top)) if top else folder


def shared_root(project: str) -> str:
    """Return the folder that holds what a project's worktrees share.

    That is its main counterpart or, if there was none at first, a folder below `.tailseal/projects/`.
    """
    top = top_of(project)
    if top is None or top == project:
        return main_counterpart(project)
    main, aside = main_counterpart(project), _moved(project, top, _folder_aside(top))
    is_aside = os.path.isdir(f"{aside}/.tailseal") or not (main == project or os.path.isdir(main))
    return aside if is_aside else main


def make_shared_root(root: str) -> None:
    """Create a folder that `shared_root` has returned, unless it exists."""
    if not os.path.isdir(root):
        make_private(root.rpartition(_ASIDE)[0] + _ASIDE)
        os.makedirs(root, exist_ok=True)


def _folder_aside(top: str) -> str:
    return main_worktree(top) + _ASIDE


def handoff_state(project: str) -> str:
    """Return the folder of a project's handoff state. A worktree that has its own keeps it until `setup` merges it."""
    own = os.path.join(project, HANDOFF_STATE)
    return own if os.path.isdir(own) else os.path.join(shared_root(project), HANDOFF_STATE)


def counterparts(folder: str) -> list[str]:
    """Return a folder, and then its counterpart in each other worktree that has one."""
    if not (top := top_of(folder)):
        return [folder]
    listed, tops = os.path.join(git_folder(top), "worktrees"), [main_worktree(top)]
    for name in sorted(os.listdir(listed)) if os.path.isdir(listed) else ():
        marker = os.path.join(listed, name, _line_in(listed, name, "gitdir").replace("\0", ""))
        tops.append(os.path.dirname(os.path.realpath(marker)))
    real = (one for one in tops if top_of(one) == one and git_folder(one) == git_folder(top))
    others = filter(os.path.isdir, (_moved(folder, top, one) for one in real))
    return list(dict.fromkeys([folder, *others]))


def counterpart_around(project: str, folder: str) -> str:
    """Return the project's counterpart in the worktree that holds `folder`, or else the project."""
    top = top_of(os.path.realpath(folder))
    return next((one for one in counterparts(project) if top_of(one) == top), project)


def _moved(folder: str, top: str, other_top: str) -> str:
    return os.path.normpath(os.path.join(other_top, os.path.relpath(folder, top)))


def branch_in(folder: str) -> str | None:
    """Return the branch that is checked out around a folder, if any is."""
    head = _line_in(_own_git_folder(top), "HEAD") if (top := top_of(folder)) else ""
    return head.partition("ref: refs/heads/")[2] or None


def shared_folder(name: str, start: object = None) -> str:
    """Return the folder `.tailseal/NAME` for a working directory. It need not exist.

    All worktrees of a repository share one. Outside git, it is that of the project which was set up.
    """
    here = os.path.realpath(start if isinstance(start, str) and os.path.isdir(start) else ".")
    set_up = (one for one in upwards(here) if os.path.isdir(os.path.join(one, HANDOFF_STATE)))
    root = main_worktree(top) if (top := top_of(here)) else next(set_up, here)
    return os.path.join(root, ".tailseal", name)


def is_private(folder: str) -> bool:
    """Whether the folder is one that we made. A clone can bring another, with any words in it."""
    try:
        facts, parent = os.lstat(folder), os.lstat(os.path.dirname(folder))
    except OSError:
        return False
    is_ours = not hasattr(os, "geteuid") or (
        facts.st_uid == os.geteuid() and not facts.st_mode & 0o77
    )
    return stat.S_ISDIR(facts.st_mode) and stat.S_ISDIR(parent.st_mode) and is_ours


def make_private(folder: str) -> bool:
    """Create the folder, private and ignored by git. Return whether it can be used."""
    if not os.path.islink(os.path.dirname(folder)):
        for one in (os.path.dirname(folder), folder):
            with suppress(FileExistsError):
                os.mkdir(one, 0o700)
    if not is_private(folder):
        return False
    with suppress(FileExistsError):
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(os.path.join(folder, ".gitignore"), flags, 0o600), "w") as file:
            file.write("*\n")
    return True
