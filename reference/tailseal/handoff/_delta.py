"""`delta`: one transcript against one mark, for callers who deliver the result themselves."""

from __future__ import annotations

import os
from pathlib import Path

from tailseal._support.clock import now
from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE, StrPath, write_atomic
from tailseal._support.text import escape
from tailseal.agents import vendor_named
from tailseal.agents.transcript import Transcript
from tailseal.envelope import BEGIN_KIND, VERSION_WORD
from tailseal.handoff._compare import Change, compare
from tailseal.handoff._marks import read_mark, write_mark
from tailseal.handoff._render import render

_START_OF_A_MARK = VERSION_WORD + BEGIN_KIND + b" "


class Delta:
    """What a transcript holds that a mark does not. `state` is absent, quiet, new or incomplete.

    `changes` is all of it, in order: the `messages`, and the `plans` that some vendors record
    beside them.
    """

    def __init__(self, vendor: str, transcript: Transcript | None, since: Path | None) -> None:
        self._mark, problems_of_mark = read_mark(since, vendor)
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

    def as_text(self) -> str:
        """Return the problems and the changes, as a model would be given them."""
        return render(self.changes, self.problems)

    def write_mark(self, path: StrPath) -> None:
        """Record this delta as delivered. Call it only once it has been."""
        _keep_what_is_no_mark(Path(path), self._mark.vendor)
        write_mark(Path(path), self._mark.advanced_by(self._carries))


def delta(vendor: str, path: StrPath, since: StrPath | None = None) -> Delta:
    """Compare a transcript with the mark in the file `since`. Nothing is written."""
    transcript = vendor_named(vendor).read(os.fspath(path))
    return Delta(vendor, transcript, None if since is None else Path(since))


def _keep_what_is_no_mark(path: Path, vendor: str) -> None:
    """Such a file may be a damaged mark, or may be the user's own. Either way it is not lost."""
    if not (path.is_file() and path.stat().st_size):
        return
    with path.open("rb") as file:
        if _START_OF_A_MARK.startswith(file.read(len(_START_OF_A_MARK))):
            return
    if vendor_named(vendor).keeps_sessions_in(path):
        raise UsageError(
            f"the mark would overwrite the transcript {escape(str(path))}; give it a file of its own"
        )
    write_atomic(f"{path}.{now()}.replaced", path.read_bytes(), PRIVATE)
