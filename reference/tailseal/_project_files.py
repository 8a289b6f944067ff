"""Verify, open and seal for a caller who may touch only one project's files, such as a model.

A path has to lead to a regular file inside the project, after every link has been followed. The only
file ever written is a new one whose name ends in `.sealed`. So a caller that has been misled can
neither destroy a file, nor plant settings or code.
"""

from __future__ import annotations

import os
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from tailseal import envelope
from tailseal._support.errors import UsageError
from tailseal._support.files import StrPath, write_atomic
from tailseal._support.fragments import fragment_in
from tailseal._support.limits import SEARCH_LIMIT
from tailseal._support.reading import open_regular, read_regular
from tailseal._support.text import escape, is_file_name, quote_lines
from tailseal.damage import Diagnosis, diagnose
from tailseal.damage._explain import examine, explain
from tailseal.envelope import TailsealError, Verdict
from tailseal.parts import first_piece
from tailseal.pieces import Piece

_SUFFIX = ".sealed"
_LARGEST_OPENED = 4 << 20  # Each page verifies it again, and no model reads more.
_CONTINUED = b"|+"


class Page(NamedTuple):
    # Each line starts with a bar. One that goes on from the page before starts with `|+`.
    text: str
    number: int
    total: int
    digest: str  # The body's, by which a reader can tell that two pages belong together.
    piece: Piece | None
    warnings: list[str]


class Sealed(NamedTuple):
    path: str  # From the project's folder.
    body_bytes: int
    warnings: list[str]


class ProjectFiles:
    def __init__(self, project: StrPath) -> None:
        self._root = Path(project).resolve(strict=True)
        if not self._root.is_dir():
            raise UsageError(f"{escape(str(project))} is not a folder")

    def verify(self, path: str) -> Diagnosis:
        try:
            descriptor, size = open_regular(self._inside(path))
        except ValueError as cause:
            raise _unreadable(path, cause) from None
        with open(descriptor, "rb") as file:
            if size <= SEARCH_LIMIT:
                return diagnose(file.read(size))
            return examine(envelope.verify_stream(file), None)

    def open(self, path: str, page: int, page_bytes: int) -> Page:
        """Return a page of the body. Unless the file is intact, raise with the diagnosis."""
        data = self._read(path, _LARGEST_OPENED)
        found = diagnose(data)
        if found.verdict is not Verdict.INTACT:
            raise TailsealError(f"{escape(path)}: {explain(found)}")
        body = envelope.unseal(data)
        pages = _pages(quote_lines(body).encode(), page_bytes)
        if not 1 <= page <= len(pages):
            raise UsageError(f"there is no page {page}: {escape(path)} has {len(pages):,}")
        return Page(
            pages[page - 1].decode(),
            page,
            len(pages),
            sha256(body).hexdigest(),
            found.piece,
            _fragments_in(body),
        )

    def seal(self, path: str, output: str | None = None) -> Sealed:
        body, output = self._read(path, SEARCH_LIMIT), output or path + _SUFFIX
        target, sealed = self._inside(output, is_new=True), envelope.seal(body)
        if not target.endswith(_SUFFIX):
            raise UsageError(f"the output's name has to end in {_SUFFIX}")
        try:
            write_atomic(target, sealed, os.stat(self._inside(path)).st_mode & 0o666, replace=False)
        except FileExistsError:
            if os.path.getsize(target) != len(sealed) or self._read(output, len(sealed)) != sealed:
                raise TailsealError(
                    f"{escape(output)} exists, and is never replaced; give another output"
                ) from None
        return Sealed(os.path.relpath(target, self._root), len(body), _fragments_in(body))

    def _inside(self, path: str, *, is_new: bool = False) -> str:
        if not is_file_name(path):
            raise UsageError(f"'{escape(path)}' is not a path")
        # Only a strict look is sure: a loose one stops following links once it has met a loop.
        place = self._root / path
        if is_new and not os.path.lexists(place):
            real = os.path.join(os.path.realpath(place.parent, strict=True), place.name)
        else:
            real = os.path.realpath(place, strict=True)
        if not Path(real).is_relative_to(self._root):
            raise UsageError(
                f"{escape(path)} leads out of the project, {escape(str(self._root))}; copy the file into it"
            )
        return real

    def _read(self, path: str, limit: int) -> bytes:
        real = self._inside(path)
        try:
            return read_regular(real, limit)
        except ValueError as cause:
            raise _unreadable(path, cause) from None


def _fragments_in(body: bytes) -> list[str]:
    fragment = fragment_in(body)
    return (
        [f"the seal vouches for the text as it is, but that holds {fragment}"] if fragment else []
    )


def _unreadable(path: str, cause: ValueError) -> TailsealError:
    return TailsealError(f"{escape(path)} was not read: {cause}")


def _pages(text: bytes, most: int) -> list[bytes]:
    pages, start, lead = [], 0, b""
    while start < len(text):
        piece = first_piece(text, start, most - len(_CONTINUED))
        pages.append(lead + piece.removesuffix(b"\n"))
        start += len(piece)
        lead = b"" if piece.endswith(b"\n") else _CONTINUED
    return pages
