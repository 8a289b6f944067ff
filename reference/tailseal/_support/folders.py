"""Lists the files in a folder that a user named, and names what marks a project's folder."""

from __future__ import annotations

import errno
import os

from tailseal._support.text import escape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

HANDOFF_STATE = ".tailseal/handoff"
POOL_MARKER = "AGENTCHUTE.md"
POOL_POINTER = ".agentchute-control-repo"


class Listing:
    """The files to read, the paths of the entries that were left out, and what could not be listed."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self.left_out: list[str] = []
        self.errors: list[OSError] = []


def files_under(folder: str) -> Listing:
    """List the files at every depth, in order of their paths.

    Hidden names are left out, as the shell's * leaves them. So are devices and named pipes, where a
    read may never end, and links to folders, which can lead in a circle.
    """
    listing, folders = Listing(), [folder]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        listing.left_out.append(entry.path)
                    elif entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif _is_worth_opening(entry):
                        listing.files.append(entry.path)
                    else:
                        listing.left_out.append(entry.path)
        except OSError as error:
            listing.errors.append(error)
    if not listing.files and not listing.errors:
        # Saying nothing would pass for "all is well".
        empty = OSError(errno.ENOENT, "The folder holds no file that is not hidden", folder)
        listing.errors.append(empty)
    listing.files.sort()
    return listing


def _is_worth_opening(entry: os.DirEntry[str]) -> bool:
    """Say whether an entry is a file, or a broken link, which should be reported as a missing file."""
    if entry.is_symlink():
        return os.path.isfile(entry.path) or not os.path.exists(entry.path)
    return entry.is_file()


def expand_folders(paths: Iterable[str]) -> Listing:
    """As `files_under`, for a list that can name both files and folders."""
    listing = Listing()
    for path in paths:
        if is_folder(path):
            inside = files_under(path)
            listing.files += inside.files
            listing.left_out += inside.left_out
            listing.errors += inside.errors
        else:
            listing.files.append(path)
    return listing


def describe_left_out(paths: list[str]) -> str:
    """Return a sentence that says how many of a folder's entries were not read."""
    entries = "1 entry" if len(paths) == 1 else f"{len(paths):,} entries"
    return (
        f"left out {entries} (hidden, a link to a folder, or no regular file), "
        f"such as {escape(min(paths))}; name one to have it read"
    )


def is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)
