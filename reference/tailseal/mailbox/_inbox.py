"""One agent's unread and claimed files."""

from __future__ import annotations

import errno
import os
from contextlib import suppress

from tailseal._support.errors import describe_error
from tailseal._support.files import sync_folder
from tailseal._support.locks import locked
from tailseal._support.text import escape
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._pool import Pool, folder, move_aside, read_file, state_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager


class Listing:
    """The messages in one folder, in each sender's order, and the files that are not messages."""

    def __init__(self, path: str, *, on_demand: bool = False) -> None:
        self.path = path
        self.names: list[Name] = []
        self.bad_names: list[str] = []
        self.irregular: list[str] = []
        try:
            entries = os.scandir(path)
        except FileNotFoundError:
            if on_demand:
                return
            raise FileNotFoundError(
                errno.ENOENT, "there is no inbox; run `tailseal mail register`", path
            ) from None
        with entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if not entry.is_file(follow_symlinks=False):
                    self.irregular.append(entry.name)
                elif name := parse_name(entry.name):
                    self.names.append(name)
                else:
                    self.bad_names.append(entry.name)
        self.names.sort(key=lambda name: (name.time is not None, name.file))

    def sent_at(self, name: Name) -> int:
        if name.time is not None:
            return name.time
        return os.lstat(os.path.join(self.path, name.file)).st_mtime_ns // 1000


def list_unread(pool: Pool, agent: str) -> Listing:
    return Listing(folder(pool, "inbox", agent))


def list_claimed(pool: Pool, agent: str) -> Listing:
    return Listing(folder(pool, "inbox", agent, ".claimed"), on_demand=True)


def reader_lock(pool: Pool, agent: str) -> AbstractContextManager[None]:
    """Readers take turns by a lock of their own, so that a long batch holds up no sender."""
    return locked(state_file(pool, agent, "tailseal", "read.lock", create=True), 60)


class Inbox:
    """Moves files for one `check`, and makes the moves durable together. Hold the reader lock."""

    def __init__(self, pool: Pool, agent: str, moment: int) -> None:
        self._pool, self._agent, self._moment = pool, agent, moment
        self._touched: dict[str, None] = {}
        self.notices: list[str] = []
        self.unread, self.claimed = list_unread(pool, agent), list_claimed(pool, agent)
        for file in self.unread.bad_names:
            self.quarantine(self.unread, file, "its name is not a message's")
        for file in self.claimed.irregular:
            if parse_name(file):
                self.quarantine(
                    self.claimed, file, "it is no regular file, and takes a message's name"
                )
        taken = {name.file for name in self.claimed.names}
        for name in self.unread.names:
            if name.file in taken:
                self._resolve_double(name.file)
        self.unread.names = [name for name in self.unread.names if name.file not in taken]

    def _resolve_double(self, file: str) -> None:
        paths = [os.path.join(listing.path, file) for listing in (self.unread, self.claimed)]
        with suppress(ValueError):
            # agentchute claims by link and unlink, and can die between the two.
            if read_file(paths[0]) == read_file(paths[1]):
                os.unlink(paths[0])
                return
        self.quarantine(self.unread, file, "a different message is claimed under the same name")

    def quarantine(self, listing: Listing, file: str, cause: str) -> None:
        try:
            target = folder(self._pool, "malformed", create=True)
            moved = move_aside(os.path.join(listing.path, file), target, self._agent, self._moment)
        except FileNotFoundError:
            return
        except OSError as error:
            self.notices.append(
                f"passed over {escape(file)}: {cause}; it could not be quarantined: {describe_error(error)}"
            )
            return
        self._touched.update(dict.fromkeys((target, listing.path)))
        self.notices.append(f"quarantined {escape(file)}: {cause}; it is now {escape(moved)}")

    def claim(self, names: list[Name]) -> None:
        if names:
            folder(self._pool, "inbox", self._agent, ".claimed", create=True)
            self._touched.update(dict.fromkeys((self.claimed.path, self.unread.path)))
        for name in names:
            os.rename(f"{self.unread.path}/{name.file}", f"{self.claimed.path}/{name.file}")

    def sync(self) -> None:
        for path in self._touched:
            sync_folder(path)
