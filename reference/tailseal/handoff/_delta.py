"""`delta`: one transcript against one mark, for callers who deliver the result themselves."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.files import StrPath
from tailseal.agents import vendor_named
from tailseal.handoff._compare import Change, compare
from tailseal.handoff._mark_files import read_users_mark, write_users_mark
from tailseal.handoff._render import render


class Delta:
    """What a transcript holds that a mark does not. `state` is absent, quiet, new or incomplete.

    `changes` is all of it, in order: the `messages`, and the `plans` that some vendors record
    beside them.
    """

    def __init__(self, vendor: str, session: str, since: Path | None) -> None:
        transcript = vendor_named(vendor).read(session)
        self._session = session
        self._mark, problems_of_mark = read_users_mark(since, vendor)
        found = compare(transcript, self._mark)
        self._carries = found.carries
        self.state = found.state
        self.changes = found.changes
        self.problems = [*problems_of_mark, *found.problems]

    @property
    def messages(self) -> list[Change]:
        return [change for change in self.changes if change.role != "plan"]

    @property
    def plans(self) -> list[Change]:
        return [change for change in self.changes if change.role == "plan"]

    def text_pieces(self) -> Iterator[str]:
        """Yield the problems and the changes as a model would be given them, to be joined."""
        return render(self.changes, self.problems)

    def write_mark(self, path: StrPath) -> str | None:
        """Record this delta as delivered. Call it only once it has been.

        A transcript at `path` is refused. Any other file that is no mark is first copied, and the
        copy's name is returned.
        """
        return write_users_mark(Path(path), self._mark.advanced_by(self._carries), self._session)


def delta(vendor: str, path: StrPath, since: StrPath | None = None) -> Delta:
    """Compare a transcript with the mark in the file `since`. Nothing is written."""
    return Delta(vendor, os.fspath(path), None if since is None else Path(since))
