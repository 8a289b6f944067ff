"""A folder on the command line stands for the files in it."""

from __future__ import annotations

import errno
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def files_under(folder: str) -> tuple[list[str], list[OSError]]:
    """Return the files at every depth, in order of their paths, and what could not be listed.

    Hidden names are left out, as the shell's * leaves them. So are devices and named pipes, where a
    read may never end, and links to folders, which can lead in a circle.
    """
    files, errors, folders = [], [], [folder]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif _is_worth_opening(entry):
                        files.append(entry.path)
        except OSError as error:
            errors.append(error)
    if not files and not errors:
        # Saying nothing would pass for "all is well".
        errors.append(OSError(errno.ENOENT, "The folder holds no file that is not hidden", folder))
    return sorted(files), errors


def _is_worth_opening(entry: os.DirEntry[str]) -> bool:
    """A broken link is: opening it gives the error that says a file is missing."""
    if entry.is_symlink():
        return os.path.isfile(entry.path) or not os.path.exists(entry.path)
    return entry.is_file()


def expand_folders(paths: Iterable[str]) -> tuple[list[str], list[OSError]]:
    """As `files_under`, for a list that can name both files and folders."""
    files, errors = [], []
    for path in paths:
        inside, unlisted = files_under(path) if is_folder(path) else ([path], [])
        files += inside
        errors += unlisted
    return files, errors


def is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)
