"""An inbox as two folders. A message changes state by one rename, so a crash cannot lose it.

inbox/bob/NAME   --claim-->   inbox/bob/.claimed/NAME   --archive-->   archive/WHEN_to-bob_NAME
"""

from __future__ import annotations

import errno
import os
import time
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property

from tailseal._support.clock import HOUR, MINUTE, SECOND, format_time, is_future
from tailseal._support.files import PRIVATE, SCRATCH_PREFIX, locked, sync_folder, write_atomic
from tailseal._support.reading import open_regular
from tailseal.envelope import TailsealError
from tailseal.mailbox._errors import damaged
from tailseal.mailbox._names import Name, parse_name
from tailseal.mailbox._stores.files.backlog import Contents
from tailseal.mailbox._stores.files.tree import (
    Tree,
    move_aside,
    read_file,
    revision_of,
)
from tailseal.mailbox._stores.protocol import LARGEST_MESSAGE, Inbox, Listing, Revision, Stray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence
    from contextlib import AbstractContextManager

_NO_LIMIT = 1 << 40
_READER_LOCK_SECONDS = 60
# The microseconds of a file time that a sender has set, by which it is told from the system's own.
_SET_BY_A_SENDER = 1


class FileInbox(Inbox):
    """One agent's inbox, as a folder.

    Make one for each operation. It checks its folders for links only once.
    """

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

    def deliver(self, name: Name, message: bytes, now: int, require: Callable[[], None]) -> bool:
        # A sweep takes this lock too, so the recipient's row cannot go between these two steps.
        with self._tree.agent_lock(self._agent):
            require()
            is_delivered = self._publish(name.file, message)
        if is_delivered and name.time and is_future(name.time, now):
            # Readers will go by the file's time, so that has to be by the sender's clock too.
            moment = now // SECOND * SECOND + _SET_BY_A_SENDER
            with suppress(OSError):
                os.utime(self._path(name.file, claimed=False), ns=(moment * 1000, moment * 1000))
        return is_delivered

    def _publish(self, file: str, message: bytes) -> bool:
        """Write a message into the inbox. Return False if its name is taken."""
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
        return self._existing(Contents(self._unread))

    def _existing(self, contents: Contents) -> Contents:
        """Return a listing, or raise FileNotFoundError if the inbox does not exist."""
        if not contents.exists:
            problem = "there is no inbox; run `tailseal mail register`"
            raise FileNotFoundError(errno.ENOENT, problem, self._unread)
        return contents

    def listing(self) -> Listing:
        unread, claimed = self.unread_contents(), Contents(self._claimed)
        strays = _strays(unread.misnamed, claimed.irregular)
        return Listing(unread.messages, claimed.messages, strays, unread.just_arriving)

    def revision(self, name: Name, *, claimed: bool) -> Revision | None:
        return revision_of(self._path(name.file, claimed))

    def is_by_clock(self, revision: Revision, now: int) -> bool:
        is_system_clock = abs(now - time.time_ns() // 1000) < MINUTE
        return is_system_clock or revision.written_at % SECOND == _SET_BY_A_SENDER

    def reader_turn(self) -> AbstractContextManager[None]:
        """Take the readers' lock.

        This is not the agent's lock, so that a long batch holds up no sender.
        """
        return locked(self._own_file("read.lock"), _READER_LOCK_SECONDS)

    def queue(self, now: int) -> Listing:
        """Use each folder's saved listing if it still holds, and otherwise list that folder."""
        from tailseal.mailbox._stores.files.backlog import Backlog, forget, list_and_save

        unread_stem, claimed_stem = self._own_file("unread"), self._own_file("claimed")
        claimed: Collection[Name]
        if (saved_claimed := Backlog.load(self._claimed, claimed_stem)) is not None:
            claimed, in_the_way = saved_claimed, saved_claimed.irregular
        else:
            contents = list_and_save(self._claimed, claimed_stem, now)
            claimed, in_the_way = contents.messages, contents.irregular
            if any(map(self._is_unread, claimed)):
                forget(unread_stem)  # Another tool has half claimed one that it lists.
        if (saved_unread := Backlog.load(self._unread, unread_stem)) is not None:
            return Listing(saved_unread, claimed, _strays(saved_unread.misnamed, in_the_way))
        contents = self._existing(list_and_save(self._unread, unread_stem, now))
        strays = _strays(contents.misnamed, in_the_way)
        unread = self._without_doubles(contents.messages, claimed, strays)
        if len(unread) < len(contents.messages):
            forget(unread_stem)  # It lists the doubles.
        return Listing(unread, claimed, strays, contents.just_arriving)

    def _without_doubles(
        self, unread: list[Name], claimed: Collection[Name], strays: list[Stray]
    ) -> list[Name]:
        """Return the unread names that are not claimed too. A different message joins `strays`."""
        if len(unread) < len(claimed):
            doubles = [name for name in unread if self._is_claimed(name)]
        else:
            doubles = [name for name in claimed if self._is_unread(name)]
        for name in doubles:
            if not self._finish_claim(name):
                cause = "a different message is claimed under the same name"
                strays.append(Stray(name.file, cause, claimed=False))
        files = {name.file for name in doubles}
        return [name for name in unread if name.file not in files]

    def _is_claimed(self, name: Name) -> bool:
        return os.path.isfile(self._path(name.file, claimed=True))

    def _is_unread(self, name: Name) -> bool:
        return os.path.isfile(self._path(name.file, claimed=False))

    def _finish_claim(self, name: Name) -> bool:
        """Remove the unread copy of a claimed message, if the two are the same.

        agentchute claims by a link and then an unlink, and can die between the two.
        """
        with suppress(ValueError, OSError):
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

    def read_range(self, name: Name, start: int, stop: int) -> bytes:
        descriptor, _ = open_regular(self._path(name.file, claimed=True), follow_link=False)
        with open(descriptor, "rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def claim(self, names: Sequence[Name]) -> None:
        if not names:
            return
        self._tree.folder("inbox", self._agent, ".claimed", create=True)
        moved = []
        try:
            with self._taking_out(names, claimed=False):
                for name in names:
                    os.rename(self._path(name.file, False), self._path(name.file, True))
                    moved.append(name)
            sync_folder(self._claimed)
            sync_folder(self._unread)
        except OSError:
            self.unclaim(moved)
            raise

    def unclaim(self, names: Sequence[Name]) -> None:
        # The latest first, so that a crash in between leaves each sender's mail in order.
        for name in reversed(names):
            with suppress(FileNotFoundError):
                os.rename(self._path(name.file, True), self._path(name.file, False))

    @contextmanager
    def _taking_out(self, names: Sequence[Name], *, claimed: bool) -> Iterator[None]:
        """Keep a saved listing up to date, where nobody can deliver into the folder meanwhile."""
        from tailseal.mailbox._stores.files.backlog import is_worth_keeping, taking_out

        stem = self._own_file("claimed" if claimed else "unread")
        with ExitStack() as stack:
            # If a sender has the lock, the listing is about to be out of date anyway.
            with suppress(TailsealError, OSError):
                if is_worth_keeping(stem, len(names)):
                    stack.enter_context(self._tree.agent_lock(self._agent, wait=0))
                    stack.enter_context(
                        taking_out(names, self._claimed if claimed else self._unread, stem)
                    )
            yield

    def archive(self, names: Sequence[Name], now: int) -> list[Name]:
        if not names:
            return []
        archive = self._tree.folder("archive", create=True)
        present = [name for name in names if os.path.lexists(self._path(name.file, claimed=True))]
        self._log_commits(present, now)
        with self._taking_out(present, claimed=True):
            for name in present:
                move_aside(self._path(name.file, claimed=True), archive, self._agent, now)
        sync_folder(archive)
        with suppress(FileNotFoundError):
            sync_folder(self._claimed)
        return present

    def _log_commits(self, names: Sequence[Name], now: int) -> None:
        """Add messages to the log of what we archived."""
        path = self._begin_commit_log(now)
        try:
            descriptor, _ = open_regular(path, os.O_WRONLY | os.O_APPEND, follow_link=False)
        except ValueError as cause:
            raise damaged(path, cause) from None
        with open(descriptor, "a") as log:
            log.writelines(f"{name.file}\n" for name in names)

    def commit_log(self) -> list[str]:
        """Return its lines, or none if there is no log that can be read."""
        try:
            path = self._tree.file("state", self._agent, "tailseal", "committed.log")
            return read_file(path, _NO_LIMIT).decode().splitlines()
        except (FileNotFoundError, ValueError):
            return []

    def forget_commits(self, files: Collection[str]) -> None:
        """Take pruned messages out of the log, which would otherwise grow for ever."""
        if files and self.commit_log():
            with self.reader_turn():
                kept = "".join(f"{line}\n" for line in self.commit_log() if line not in files)
                write_atomic(self._own_file("committed.log"), kept.encode(), PRIVATE)

    def quarantine(self, stray: Stray, now: int) -> str | None:
        """Move a stray to the quarantine folder.

        This alone is not synced: if a crash undoes it, the next reader does it again.
        """
        folder = self._tree.folder("malformed", create=True)
        names = list(filter(None, [parse_name(stray.file)]))
        try:
            with self._taking_out(names, claimed=stray.claimed) if names else nullcontext():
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
            written = {path: revision_of(path) for path in filter(os.path.isfile, scratch)}
            return [path for path, last in written.items() if last and now - last.written_at > HOUR]
        return []

    def _begin_commit_log(self, now: int) -> str:
        """Create the commit log if there is none, and return its path.

        The log has a line for when it began, and one for each message that we archived.

        Whatever else reaches the archive since shows `doctor` that another tool reads this inbox.
        """
        path = self._own_file("committed.log")
        if not os.path.lexists(path):
            with suppress(FileExistsError):
                write_atomic(path, format_time(now).encode() + b"\n", PRIVATE, replace=False)
        return path

    def _own_file(self, name: str) -> str:
        return self._tree.file("state", self._agent, "tailseal", name, create_folders=True)


def _strays(misnamed_unread: list[str], irregular_claimed: list[str]) -> list[Stray]:
    """Describe the entries that cannot be messages."""
    strays = [Stray(file, "its name is not a message's", claimed=False) for file in misnamed_unread]
    # One of these would be in the way when the message of that name is claimed.
    cause = "it is no regular file, and takes a message's name"
    return strays + [
        Stray(file, cause, claimed=True) for file in irregular_claimed if parse_name(file)
    ]
