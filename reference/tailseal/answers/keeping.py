"""Seal an answer into its repository's store, and drop those that are too old or too many."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from tailseal import envelope
from tailseal._support import clock
from tailseal._support.files import write_atomic
from tailseal._support.masking import mask
from tailseal._support.repository import is_private, make_private
from tailseal.answers.store import SMALLEST_PIECE, letters_of, recent

MOST_ANSWERS = 50
LARGEST_ANSWER = 1 << 20
_ANCHOR_LETTERS = 40
_FEWEST_LETTERS = 12  # Fewer would be found in any text.
_MASKED = r"\*{4,}"


def keep(
    folder: str,
    text: str,
    *,
    session: str,
    vendor: str,
    agent: str | None,
    author: str,
    parent: str | None = None,
    was_stopped: bool = False,
) -> None:
    """Keep an answer, unless it is too short for a piece of it to count, or too long.

    `author` is what a model is told. If a limit stopped the answer, the session `parent` is to hear of it,
    or with `was_stopped`, whoever gets the answer.
    """
    size = len(data := text.encode("utf-8", "replace"))
    if not (parent or SMALLEST_PIECE < size <= LARGEST_ANSWER) or not make_private(folder):
        return
    masked = mask(data[:LARGEST_ANSWER].decode("utf-8", "ignore"))
    stem = os.path.join(folder, f"{clock.now():016}-{os.urandom(4).hex()}")
    record = {
        "version": 1,
        "session": session,
        "vendor": vendor,
        "agent": agent,
        "author": author,
        "parent": parent,
        "stopped": was_stopped,
        "bytes": size,
        "masked": masked.secrets,
        "anchors": _anchors(masked.text),
    }
    write_atomic(f"{stem}.sealed", envelope.seal(masked.text.encode()), 0o600)
    if parent:
        write_atomic(f"{stem}.due", b"", 0o600)
    write_atomic(
        f"{stem}.json", json.dumps(record).encode(), 0o600
    )  # Last, so that all else is there.
    prune(folder)


def prune(folder: str, *, without: str | None = None) -> None:
    """Delete all but the newest answers that have not expired, and all of the vendor `without`."""
    if not is_private(folder):
        return
    kept = [one for one in recent(folder) if one.get("vendor") != without][:MOST_ANSWERS]
    stems, young = {os.path.basename(one["path"]) for one in kept}, clock.now() - 60 * clock.SECOND
    names = [name for name in os.listdir(folder) if re.match(r"[0-9]{16}-", name)]
    for name in names:
        stem = name.partition(".")[0]
        is_being_written = f"{stem}.json" not in names and int(name[:16]) > young
        if stem not in stems and not is_being_written:
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, name))
    left = os.listdir(folder)
    if without and all(name == ".gitignore" or name.startswith("turn-") for name in left):
        for name in left:
            os.unlink(os.path.join(folder, name))
        os.rmdir(folder)
        with suppress(OSError):  # It can hold handoff state.
            os.rmdir(os.path.dirname(folder))


def _anchors(text: str) -> list[str]:
    """Return the first and the last letters that no mask interrupts. Any piece that counts has one of them.

    A prefix on each line would interrupt those, so the letters of the first and the last long line follow.
    """
    anchors: list[str] = []
    for separator in (_MASKED, rf"{_MASKED}|\n"):
        runs = [
            one for one in map(letters_of, re.split(separator, text)) if len(one) >= _FEWEST_LETTERS
        ]
        ends = [runs[0][:_ANCHOR_LETTERS], runs[-1][-_ANCHOR_LETTERS:]] if runs else []
        anchors += [one for one in ends if one not in anchors]
    return anchors
