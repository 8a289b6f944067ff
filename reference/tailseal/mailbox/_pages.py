"""A message that is larger than the budget: where its pages end, and how far they were read."""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal.envelope import TailsealError
from tailseal.mailbox._pool import Pool, read_json, state_file, write_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


class Progress:
    """How far the file with `digest` has been read.

    `offset` bytes of its text are acknowledged, in `pages` pages, the last at the time `turn`.
    It has `total` pages as long as they are cut by the same `sizing`.
    """

    def __init__(self, digest: str = "", **stored: Any) -> None:
        self.digest = str(digest)
        self.offset = int(stored.get("offset", 0))
        self.pages = int(stored.get("pages", 0))
        self.turn = int(stored.get("turn", 0))
        self.shown = bool(stored.get("shown", True))
        self.sizing = str(stored.get("sizing", ""))
        self.total = int(stored.get("total", 0))

    def turned(self, offset: int, moment: int) -> Progress:
        change = {"offset": offset, "pages": self.pages + 1, "turn": moment, "shown": False}
        return Progress(**{**vars(self), **change})


def _path(pool: Pool, agent: str, file: str, *, create: bool = False) -> str:
    return state_file(pool, agent, "tailseal", "pages", file, create=create)


def load_progress(pool: Pool, agent: str, file: str) -> Progress:
    """A record that is damaged only means starting again at the first page."""
    with suppress(TailsealError, TypeError, ValueError):
        return Progress(**(read_json(_path(pool, agent, file)) or {}))
    return Progress()


def save_progress(pool: Pool, agent: str, file: str, progress: Progress) -> None:
    write_json(_path(pool, agent, file, create=True), vars(progress))


def forget_progress(pool: Pool, agent: str, file: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_path(pool, agent, file))


def page_ends(
    text: bytes, start: int, room: int, printed_size: Callable[[bytes], int]
) -> Iterator[int]:
    """Cut `text` into pieces that each take at most `room` bytes when printed."""
    from tailseal.parts import cut_point

    while start < len(text):
        length = room
        while True:
            piece = text[start : start + length + 1]
            if len(piece) > length:
                piece = piece[: cut_point(piece, length, length * 3 // 4)]
            if (size := printed_size(piece)) <= room:
                break
            length = max(len(piece) * room // size, 4)  # Four bytes hold any character.
        start += len(piece)
        yield start
