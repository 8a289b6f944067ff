"""`delta`: one transcript against one mark, for callers who deliver the result themselves."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tailseal._support.files import StrPath
from tailseal._support.text import json_pieces
from tailseal.agents import vendor_named
from tailseal.handoff._compare import Difference, compare, with_losses
from tailseal.handoff._mark_files import read_users_mark, write_users_mark
from tailseal.handoff._render import render


@dataclass(frozen=True)
class Change:
    """One message of a delta. `change` is new, revised, late or withdrawn."""

    role: str
    text: str
    change: str
    withdrawn: bool
    cut_by_vendor: bool


class Delta:
    """What a transcript holds that a mark does not. `state` is absent, quiet, new or incomplete.

    `changes` is all of it, in order: the `messages`, and the `plans` that some vendors record
    beside them. `count` is how many changes there are. For a text of many megabytes, the methods
    that yield pieces take less memory than those lists.
    """

    def __init__(self, vendor: str, session: str, since: Path | None) -> None:
        transcript = vendor_named(vendor).read(session)
        self._session = session
        self._mark, problems_of_mark = read_users_mark(since, vendor)
        found = with_losses(compare(transcript, self._mark), transcript, self._mark)
        self._carries = found.carries
        self.state = found.state
        self._differences = found.changes
        self.count = len(found.changes)
        self.problems = [*problems_of_mark, *found.problems]

    @cached_property
    def changes(self) -> list[Change]:
        return [Change(**_fields(found, found.text.decode())) for found in self._differences]

    @property
    def messages(self) -> list[Change]:
        return [change for change in self.changes if change.role != "plan"]

    @property
    def plans(self) -> list[Change]:
        return [change for change in self.changes if change.role == "plan"]

    def text_pieces(self) -> Iterator[str]:
        """Yield the problems and the changes as a model would be given them, to be joined."""
        return render(self._differences, self.problems)

    def json_pieces(self) -> Iterator[str]:
        """Yield the object that `delta --json` prints, to be joined."""
        changes = [_fields(found, found.text) for found in self._differences]
        return json_pieces(
            {
                "state": self.state,
                "messages": [change for change in changes if change["role"] != "plan"],
                "plans": [change for change in changes if change["role"] == "plan"],
                "problems": [vars(problem) for problem in self.problems],
            }
        )

    def write_mark(self, path: StrPath) -> str | None:
        """Record this delta as delivered. Call it only once it has been.

        A transcript at `path` is refused. Any other file that is no mark is first copied, and the
        copy's name is returned.
        """
        return write_users_mark(Path(path), self._mark.advanced_by(self._carries), self._session)


def _fields(found: Difference, text: str | bytes) -> dict[str, Any]:
    return {
        "role": found.message.role,
        "text": text,
        "change": found.label,
        "withdrawn": found.message.withdrawn,
        "cut_by_vendor": found.message.cut,
    }


def delta(vendor: str, path: StrPath, since: StrPath | None = None) -> Delta:
    """Compare a transcript with the mark in the file `since`. Nothing is written."""
    return Delta(vendor, os.fspath(path), None if since is None else Path(since))
