"""A sender's *spool*: the folder that keeps the text of its failed sends."""

from __future__ import annotations

import os

from tailseal._support import clock
from tailseal._support.files import PRIVATE, write_atomic
from tailseal.mailbox._names import to_stamp


def keep_in(spool: str, to: str, text: bytes) -> str:
    """Return the path of the new file."""
    now = clock.now()
    while True:
        path = os.path.join(spool, f"{to_stamp(now)}_to-{to}.md")
        try:
            write_atomic(path, text, PRIVATE, replace=False)
            return path
        except FileExistsError:
            now += 1
