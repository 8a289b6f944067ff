"""A sender's *spool*: the folder that holds the text of each message until it is delivered.

The text goes there before the first attempt, so it survives even if the sender is killed.
"""

from __future__ import annotations

import os
from contextlib import suppress

from tailseal._support import clock
from tailseal._support.errors import describe_error
from tailseal._support.files import PRIVATE, scratch_file, sync_file, sync_folder
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._names import to_stamp
from tailseal.mailbox._stores.protocol import Store


class SpooledText:
    """The copy of one message's text in its sender's spool."""

    def __init__(self, store: Store, sender: str, to: str, text: bytes) -> None:
        self._store, self._sender, self._to, self._text = store, sender, to, text
        self._path: str | None = None

    def write(self) -> None:
        """Write the copy, without the cost of a sync. A failure here must not stop the send."""
        with suppress(TailsealError, OSError):
            self._path = self._new_file()

    def discard(self) -> None:
        """Remove the copy of a message that was delivered."""
        if self._path:
            with suppress(OSError):
                os.unlink(self._path)

    def keep(self) -> str:
        """Make the copy durable after a failed send. Return a sentence that says where it is."""
        try:
            path = self._path or self._new_file()
            with open(path, "ab") as file:
                sync_file(file)
            sync_folder(os.path.dirname(path))
        except (TailsealError, OSError) as error:
            return f"The body could not be kept either ({describe_error(error)})"
        return f"The body is kept, to send again, in {escape(path)}"

    def _new_file(self) -> str:
        folder, now = self._store.spool_folder(self._sender), clock.now()
        with scratch_file(os.path.join(folder, ""), PRIVATE) as (scratch, file):
            file.write(self._text)
            file.flush()
            while True:
                path = os.path.join(folder, f"{to_stamp(now)}_to-{self._to}.md")
                with suppress(FileExistsError):
                    os.link(scratch, path)
                    return path
                now += 1
