"""`delta`: one transcript against one mark, for callers who deliver the result themselves."""

from __future__ import annotations

import io
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tailseal._support.clock import now
from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE, StrPath, atomic_writer
from tailseal._support.output import file_behind, write_user_output
from tailseal._support.text import escape, json_pieces
from tailseal.agents import VENDORS, vendor_named
from tailseal.agents.transcript import Problem
from tailseal.envelope import Reader, TailsealError, read_chunks
from tailseal.handoff._compare import Deed, Difference, compare, render, with_losses
from tailseal.handoff._marks import Mark, read_mark
from tailseal.handoff._project import LARGEST_FILE, Content, DamagedError, decode, encode


@dataclass(frozen=True)
class Change:
    """One message of a delta. `change` is new, revised, late or withdrawn."""

    role: str
    text: str
    change: str
    withdrawn: bool
    cut_by_vendor: bool
    unfinished: bool = False


@dataclass(frozen=True)
class AuditChange:
    """One entry of a delta's audit. spec/handoff.md has the fields."""

    kind: str
    subject: str
    outcome: str
    exit_code: int | None
    text: str
    change: str
    withdrawn: bool


class Delta:
    """What a transcript holds that a mark does not. `state` is absent, quiet, new or incomplete.

    `changes` is all of it, in order: the `messages`, and the `plans` that some vendors record
    beside them. `count` is how many changes there are. `audit` is what was done. For a text of many megabytes, the methods
    that yield pieces take less memory than those lists.
    """

    def __init__(self, vendor: str, session: str, since: Path | None) -> None:
        transcript = vendor_named(vendor).read(session)
        self._session = session
        self._mark, problems_of_mark = read_users_mark(since, vendor)
        found = with_losses(compare(transcript, self._mark), transcript, self._mark)
        self._carries = found.carries
        self.state = found.state
        self._differences, self._deeds = found.changes, found.deeds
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

    @cached_property
    def audit(self) -> list[AuditChange]:
        return [AuditChange(**_fields_of_deed(deed)) for deed in self._deeds]

    def text_pieces(self) -> Iterator[str]:
        """Yield the problems and the changes as a model would be given them, to be joined."""
        return render(self._differences, self.problems)

    def json_pieces(self) -> Iterator[str]:
        """Yield the object that `delta --json` prints, to be joined."""
        changes = self._differences
        return json_pieces(
            {
                "state": self.state,
                "messages": (
                    _fields(one, one.text) for one in changes if one.message.role != "plan"
                ),
                "plans": (_fields(one, one.text) for one in changes if one.message.role == "plan"),
                "problems": [vars(problem) for problem in self.problems],
                "audit": map(_fields_of_deed, self._deeds),
            }
        )

    def write_mark(self, path: StrPath, *, with_audit: bool = True) -> str | None:
        """Record this delta as delivered, or only its messages. Call it only once it has been.

        A transcript at `path` is refused. Any other file that is no mark is first copied, and the
        copy's name is returned.
        """
        carries = self._carries if with_audit else replace(self._carries, audit={})
        return write_users_mark(Path(path), self._mark.advanced_by(carries), self._session)


def _fields(found: Difference, text: str | bytes) -> dict[str, Any]:
    """Return a change's fields, as `Change` and the JSON have them."""
    return {
        "role": found.message.role,
        "text": text,
        "change": found.label,
        "withdrawn": found.message.withdrawn,
        "cut_by_vendor": found.message.cut,
        "unfinished": found.message.unfinished,
    }


def _fields_of_deed(deed: Deed) -> dict[str, Any]:
    entry = deed.entry
    return {
        "kind": entry.kind,
        "subject": entry.subject.decode(),
        "outcome": entry.outcome,
        "exit_code": entry.exit_code,
        "text": entry.text.decode(),
        "change": deed.label,
        "withdrawn": deed.label == "withdrawn",
    }


def delta(vendor: str, path: StrPath, since: StrPath | None = None) -> Delta:
    """Compare a transcript with the mark in the file `since`. Nothing is written."""
    return Delta(vendor, os.fspath(path), None if since is None else Path(since))


# A mark in a file that a user named. Such a name can be a slip, so nothing under it is lost.

_HEAD_BYTES = 4096


def read_users_mark(path: Path | None, vendor: str) -> tuple[Mark, list[Problem]]:
    """Read a mark from a file that a user named."""
    return read_mark(path, vendor, _load)


def _load(path: Path, kind: str) -> Content | None:
    """Read a sealed mark from a path.

    It can be a pipe, a device or a huge file, so it is read only as far as it says that it goes.
    """
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return None
    with file:
        data = io.BytesIO()
        data.write(file.read(_HEAD_BYTES))
        reader = Reader()
        reader.feed(data.getvalue())
        declared = reader.finish().declared_bytes or 0
        if declared > LARGEST_FILE:
            raise DamagedError(path, "it is too large to be a mark")
        for chunk in read_chunks(file):
            data.write(chunk)
            if data.tell() > declared + 2 * _HEAD_BYTES:
                break
    return decode(data.getvalue(), path, kind)


def write_users_mark(path: Path, mark: Mark, transcript: str) -> str | None:
    """Write a mark to a file that a user named. If that held something else, keep a copy, and return its name."""
    if os.path.isfile(transcript) and path.exists() and path.samefile(transcript):
        raise _would_overwrite(path)
    target, copy = file_behind(str(path)), None
    if target and _holds_something_else(Path(target), mark.vendor):
        copy = _keep_copy(target)
    write_user_output(path, encode("mark", mark.to_stored()), PRIVATE)
    return copy


def _holds_something_else(path: Path, vendor: str) -> bool:
    """Whether a file has content that is no mark. Raise if it is a transcript."""
    if not (path.exists() and path.stat().st_size) or _is_a_mark_of(vendor, path):
        return False
    if any(vendor_named(name).keeps_sessions_in(path) for name in VENDORS):
        raise _would_overwrite(path)
    return True


def _would_overwrite(path: Path) -> UsageError:
    return UsageError(
        f"the mark would overwrite the transcript {escape(str(path))}; give it a file of its own"
    )


def _is_a_mark_of(vendor: str, path: Path) -> bool:
    try:
        _, problems = read_users_mark(path, vendor)
    except TailsealError:
        return False  # It is a later version's.
    return not problems


def _keep_copy(path: str) -> str:
    """Copy a file to a new name beside it, and return that name."""
    number = now()
    while os.path.lexists(copy := f"{path}.{number}.replaced"):
        number += 1
    with open(path, "rb") as source, atomic_writer(copy, PRIVATE, replace=False) as sink:
        shutil.copyfileobj(source, sink)
    return copy
