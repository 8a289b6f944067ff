"""An inbox as two folders. A message changes state by one rename, so a crash cannot lose it.

inbox/bob/NAME   --claim-->   inbox/bob/.claimed/NAME   --archive-->   archive/WHEN_to-bob_NAME
"""

from __future__ import annotations

import errno
import os
import time
from contextlib import suppress
from functools import cached_property

from tailseal._support.clock import HOUR, format_time
from tailseal._support.files import PRIVATE, SCRATCH_PREFIX, sync_folder, write_atomic
from tailseal._support.locks import locked
from tailseal.envelope import TailsealError
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._stores.files.tree import Tree, modified_at, move_aside, read_file
from tailseal.mailbox._stores.protocol import LARGEST_MESSAGE, Inbox, Listing, Stray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from contextlib import AbstractContextManager

_READER_LOCK_SECONDS = 60
_SECONDS_BETWEEN_LOOKS = 0.1


class Contents:
    """What one folder holds. A name that starts with a dot is not meant to be seen."""

    def __init__(self, path: str) -> None:
        self.messages: list[Name] = []
        self.misnamed: list[str] = []
        self.irregular: list[str] = []  # Folders, links, pipes and the like.
        self.exists = True
        try:
            entries = os.scandir(path)
        except FileNotFoundError:
            self.exists = False
            return
        with entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if not entry.is_file(follow_symlinks=False):
                    self.irregular.append(entry.name)
                elif name := parse_name(entry.name):
                    self.messages.append(name)
                else:
                    self.misnamed.append(entry.name)
        self.messages.sort(key=Name.order)


class FileInbox(Inbox):
    """Make one for each operation. It checks its folders for links only once."""

    def __init__(self, tree: Tree, agent: str) -> None:
        self._tree = tree
        self._agent = agent

    @cached_property
    def _unread(self) -> str:
        return self._tree.folder("inbox", self._agent)

    @cached_property
    def _claimed(self) -> str:
        return self._tree.folder("inbox", self._agent, ".claimed")

    def _path(self, file: str, claimed: bool) -> str:
        return f"{self._claimed if claimed else self._unread}/{file}"

    def create(self, now: int) -> None:
        self._tree.folder("inbox", self._agent, create=True)
        self._begin_commit_log(now)

    def exists(self) -> bool:
        return os.path.isdir(self._unread)

    def deliver(self, name: Name, message: bytes, require: Callable[[], None]) -> bool:
        # A sweep takes this lock too, so the recipient's row cannot go between these two steps.
        with self._tree.agent_lock(self._agent):
            require()
            return self._publish(name.file, message)

    def _publish(self, file: str, message: bytes) -> bool:
        folder = self._tree.folder("inbox", self._agent, create=True)
        unread, claimed = os.path.join(folder, file), os.path.join(folder, ".claimed", file)
        if os.path.lexists(claimed):
            return False
        try:
            write_atomic(unread, message, PRIVATE, replace=False)
        except FileExistsError:
            return False
        except OSError as error:
            if os.path.lexists(unread) or os.path.lexists(claimed):
                raise TailsealError(
                    f"the message is in the inbox, but may not survive a crash ({error.strerror}); "
                    "ask before you send it again"
                ) from None
            raise
        return True

    def unread_contents(self) -> Contents:
        contents = Contents(self._unread)
        if not contents.exists:
            problem = "there is no inbox; run `tailseal mail register`"
            raise FileNotFoundError(errno.ENOENT, problem, self._unread)
        return contents

    def listing(self) -> Listing:
        unread, claimed = self.unread_contents(), Contents(self._claimed)
        strays = [
            Stray(file, "its name is not a message's", claimed=False) for file in unread.misnamed
        ]
        # One of these would be in the way when the message of that name is claimed.
        strays += [
            Stray(file, "it is no regular file, and takes a message's name", claimed=True)
            for file in claimed.irregular
            if parse_name(file)
        ]
        return Listing(unread.messages, claimed.messages, strays)

    def arrived_at(self, name: Name, *, claimed: bool) -> int | None:
        try:
            return modified_at(os.lstat(self._path(name.file, claimed)))
        except FileNotFoundError:
            return None

    def wait_for_mail(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            listing = self.listing()
            if listing.unread or listing.claimed or listing.strays:
                return
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def reader_turn(self) -> AbstractContextManager[None]:
        """This is not the agent's lock, so that a long batch holds up no sender."""
        return locked(self._own_file("read.lock"), _READER_LOCK_SECONDS)

    def queue(self) -> Listing:
        listing = self.listing()
        claimed = {name.file for name in listing.claimed}
        unread, strays = [], list(listing.strays)
        for name in listing.unread:
            if name.file not in claimed:
                unread.append(name)
            elif not self._finish_claim(name):
                cause = "a different message is claimed under the same name"
                strays.append(Stray(name.file, cause, claimed=False))
        return Listing(unread, listing.claimed, strays)

    def _finish_claim(self, name: Name) -> bool:
        """agentchute claims by a link and then an unlink, and can die between the two."""
        with suppress(ValueError):
            if self.read(name, claimed=False) == self.read(name, claimed=True):
                os.unlink(self._path(name.file, claimed=False))
                return True
        return False

    def read(self, name: Name, *, claimed: bool) -> bytes | None:
        try:
            return read_file(self._path(name.file, claimed), LARGEST_MESSAGE)
        except FileNotFoundError:
            return None
        except PermissionError:
            raise ValueError("it cannot be read") from None

    def claim(self, names: Sequence[Name]) -> None:
        if not names:
            return
        self._tree.folder("inbox", self._agent, ".claimed", create=True)
        for name in names:
            os.rename(self._path(name.file, claimed=False), self._path(name.file, claimed=True))
        sync_folder(self._claimed)
        sync_folder(self._unread)

    def archive(self, names: Sequence[Name], now: int) -> list[Name]:
        if not names:
            return []
        archive = self._tree.folder("archive", create=True)
        present = [name for name in names if os.path.lexists(self._path(name.file, claimed=True))]
        with open(self._begin_commit_log(now), "a", opener=_open_no_link) as log:
            log.writelines(f"{name.file}\n" for name in present)
        for name in present:
            move_aside(self._path(name.file, claimed=True), archive, self._agent, now)
        sync_folder(archive)
        with suppress(FileNotFoundError):
            sync_folder(self._claimed)
        return present

    def quarantine(self, stray: Stray, now: int) -> str | None:
        """This alone is not synced: if a crash undoes it, the next reader does it again."""
        folder = self._tree.folder("malformed", create=True)
        try:
            return move_aside(self._path(stray.file, stray.claimed), folder, self._agent, now)
        except FileNotFoundError:
            return None

    def abandoned_files(self, now: int) -> list[str]:
        """Return the scratch files of senders that died. No send takes an hour."""
        with suppress(OSError):
            entries = self._tree.entries("inbox", self._agent)
            scratch = [
                self._path(file, False) for file in entries if file.startswith(SCRATCH_PREFIX)
            ]
            return [path for path in scratch if now - modified_at(os.lstat(path)) > HOUR]
        return []

    def _begin_commit_log(self, now: int) -> str:
        """The log has a line for when it began, and one for each message that we archived.

        Whatever else reaches the archive since shows `doctor` that another tool reads this inbox.
        """
        path = self._own_file("committed.log")
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_atomic(path, format_time(now).encode() + b"\n", PRIVATE, replace=False)
        return path

    def _own_file(self, name: str) -> str:
        return self._tree.file("state", self._agent, "tailseal", name, create_folders=True)


def _open_no_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, PRIVATE)
