"""Verify, open and seal for a caller who may touch only one project's files, such as a model.

These run without asking the user, and the agent's own rules against reading a file do not bind them.
So they show nothing of a file but a proved message, and seal only text that the caller gives. A path
has to lead inside the project, after every link has been followed. The only file ever written is a
new one whose name ends in `.sealed`.
"""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tailseal import envelope
from tailseal._support.errors import UsageError
from tailseal._support.files import StrPath, write_atomic
from tailseal._support.folders import describe_left_out, expand_folders
from tailseal._support.fragments import fragment_in
from tailseal._support.head import Peeked
from tailseal._support.reading import SEARCH_LIMIT, open_regular, read_regular
from tailseal._support.text import escape, is_file_name, quote_lines
from tailseal.answers.store import folder_for
from tailseal.damage.explaining import examine, explain, explain_whole
from tailseal.envelope import Report, TailsealError
from tailseal.parts import first_piece
from tailseal.whole.inputs import Input, Inputs

_SUFFIX = ".sealed"
_LARGEST_OPENED = 4 << 20  # Each page verifies it again, and no model reads more.
_CONTINUED = b"|+"


class Page(NamedTuple):
    """One page of an opened message."""

    # Each line starts with a bar. One that goes on from the page before starts with `|+`.
    text: str
    number: int
    total: int
    digest: str  # The body's, by which a reader can tell that two pages belong together.
    warnings: list[str]


class Sealed(NamedTuple):
    envelope: bytes
    path: str | None  # From the project's folder, if it was written to a file.
    warnings: list[str]


class ProjectFiles:
    """A `path` is a file, or a folder that holds the pieces of a message."""

    def __init__(self, project: StrPath) -> None:
        self._root = Path(project).resolve(strict=True)
        if not self._root.is_dir():
            raise UsageError(f"{escape(str(project))} is not a folder")

    def verify(self, path: str) -> tuple[list[Report], list[str]]:
        """Return each message's report, and warnings. Unless all are intact, raise the diagnosis."""
        with self._read_intact(path, keeps_data=False) as (_, found, warnings):
            return list({one.group or one: one.report for one in found}.values()), warnings

    def open(self, path: str, page: int, page_bytes: int) -> Page:
        """Return a page of the message. Unless it is intact, raise with the diagnosis."""
        whole = io.BytesIO()
        with self._read_intact(path, keeps_data=True) as (inputs, found, warnings):
            if (size := found[0].report.received_bytes) > _LARGEST_OPENED:
                raise _unreadable(
                    path, f"it has {size:,} bytes, over the limit of {_LARGEST_OPENED:,}"
                )
            inputs.release(found, whole)
        body = whole.getvalue()
        pages = _pages(quote_lines(body).encode(), page_bytes)
        if not 1 <= page <= len(pages):
            raise UsageError(f"there is no page {page}: {escape(path)} has {len(pages):,}")
        digest = sha256(body).hexdigest()
        return Page(
            pages[page - 1].decode(), page, len(pages), digest, warnings + _fragments_in(body)
        )

    def seal(self, body: bytes, output: str | None = None) -> Sealed:
        """Seal `body`. With `output`, also write the envelope to that new file."""
        sealed = envelope.seal(body)
        if not output:
            return Sealed(sealed, None, _fragments_in(body))
        target = self._resolve_inside(output, is_new=True)
        if not target.endswith(_SUFFIX):
            raise UsageError(f"the output's name has to end in {_SUFFIX}")
        try:
            write_atomic(target, sealed, replace=False)
        except FileExistsError:
            if os.path.getsize(target) != len(sealed) or self._read(output, len(sealed)) != sealed:
                raise TailsealError(
                    f"{escape(output)} exists, and is never replaced; give another output"
                ) from None
        return Sealed(sealed, os.path.relpath(target, self._root), _fragments_in(body))

    @contextmanager
    def _read_intact(
        self, path: str, *, keeps_data: bool
    ) -> Iterator[tuple[Inputs, list[Input], list[str]]]:
        """Read the message at a path, and yield its inputs and any warnings. Raise unless it is intact."""
        real = self._resolve_inside(path)
        listing = expand_folders([real])
        for error in listing.errors:
            raise error
        names = [os.path.relpath(file, self._root) for file in listing.files]
        names = names if os.path.isdir(real) else [path]
        with Inputs(keeps_data=keeps_data) as inputs:
            found = [self._add(inputs, name, is_limited=keeps_data) for name in names]
            for name, one in zip(names, found, strict=True):
                if not one.report:
                    raise TailsealError(f"{escape(name)}: {self._explain(name, one)}")
            left_out = [os.path.relpath(entry, self._root) for entry in listing.left_out]
            yield inputs, found, [describe_left_out(left_out)] if left_out else []

    def _add(self, inputs: Inputs, path: str, *, is_limited: bool) -> Input:
        """Read one file of the project into `inputs`."""
        real = self._resolve_inside(path)
        try:
            descriptor, size = open_regular(real)
        except ValueError as cause:
            raise _unreadable(path, cause) from None
        with open(descriptor, "rb") as file:
            if is_limited and size > SEARCH_LIMIT:  # A stream's file is far larger than its data.
                raise _unreadable(
                    path, f"it has {size:,} bytes, over the limit of {SEARCH_LIMIT:,}"
                )
            return inputs.add(escape(path), Peeked(file))

    def _explain(self, path: str, found: Input) -> str:
        """Give the verdict, the cause and the remedy, but quote nothing: the file may be a secret."""
        if found.group:
            return explain_whole(found.report)
        is_small = os.path.getsize(self._resolve_inside(path)) <= SEARCH_LIMIT
        diagnosis = examine(found.report, self._read(path, SEARCH_LIMIT) if is_small else None)
        return explain(replace(diagnosis, last_words=None, hints=(), full_copy=None))

    def _resolve_inside(self, path: str, *, is_new: bool = False) -> str:
        """Resolve a path's symlinks. Raise if it leads out of the project."""
        if not is_file_name(path):
            raise UsageError(f"'{escape(path)}' is not a path")
        # Only a strict look is sure: a loose one stops following links once it has met a loop.
        place = self._root / path
        if is_new and not os.path.lexists(place):
            real = os.path.join(os.path.realpath(place.parent, strict=True), place.name)
        else:
            real = os.path.realpath(place, strict=True)
        # A repository's recent answers can be above the project, or in another of its worktrees.
        is_answer = not is_new and os.path.dirname(real) == folder_for(str(self._root))
        if not (is_answer or Path(real).is_relative_to(self._root)):
            raise UsageError(
                f"{escape(path)} leads out of the project, {escape(str(self._root))}; copy the file into it"
            )
        return real

    def _read(self, path: str, limit: int) -> bytes:
        real = self._resolve_inside(path)
        try:
            return read_regular(real, limit)
        except ValueError as cause:
            raise _unreadable(path, cause) from None


def _fragments_in(body: bytes) -> list[str]:
    """Return a warning if the body holds a cut envelope."""
    fragment = fragment_in(body)
    return (
        [f"the seal vouches for the text as it is, but that holds {fragment}"] if fragment else []
    )


def _unreadable(path: str, cause: object) -> TailsealError:
    return TailsealError(f"{escape(path)} was not read: {cause}")


def _pages(text: bytes, most: int) -> list[bytes]:
    """Cut a text into pages of at most so many bytes."""
    pages, start, lead = [], 0, b""
    while start < len(text):
        piece = first_piece(text, start, most - len(_CONTINUED))
        pages.append(lead + piece.removesuffix(b"\n"))
        start += len(piece)
        lead = b"" if piece.endswith(b"\n") else _CONTINUED
    return pages
