"""The folder archive/, whose files are named `WHEN_to-AGENT_NAME`. Other tools write there too."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from tailseal._support.ids import ID
from tailseal.mailbox._stores.files.inbox import FileInbox
from tailseal.mailbox._stores.files.tree import Tree, time_in_name

_ARCHIVED = re.compile(rf"(\d{{4}}-\d\d-\d\dT\d\d-\d\d-\d\dZ)_to-({ID})_(.+)", re.ASCII)


class Archived(NamedTuple):
    """One file in the archive, as its name describes it."""

    entry: str  # Its whole name in the folder.
    when: str  # These sort as the times do.
    file: str  # The name that it had in the inbox.


def archive_by_agent(tree: Tree) -> defaultdict[str, list[Archived]]:
    """List the archived messages of each recipient."""
    archive = defaultdict(list)
    for found in filter(None, map(_ARCHIVED.fullmatch, tree.entries("archive"))):
        archive[found[2]].append(Archived(found[0], found[1], found[3]))
    return archive


def prune(tree: Tree, archived_by: int) -> int:
    """Delete the mail archived by that time, and return the count.

    Whatever is not named as archived mail is somebody else's, and stays.
    """
    folder, latest, pruned = tree.folder("archive"), time_in_name(archived_by), 0
    for agent, archived in archive_by_agent(tree).items():
        old = [message for message in archived if message.when <= latest]
        for path in (os.path.join(folder, message.entry) for message in old):
            with suppress(FileNotFoundError):
                if os.path.islink(path) or not os.path.isdir(path):
                    os.unlink(path)
                    pruned += 1
        still_there = {message.file for message in archived if message.when > latest}
        FileInbox(tree, agent).forget_commits({message.file for message in old} - still_there)
    return pruned
