"""Each record is one file. It is replaced whole, and under its agent's lock, as agentchute does it."""

from __future__ import annotations

import os
from contextlib import nullcontext, suppress

from tailseal._support import clock
from tailseal._support.files import PRIVATE, sync_folder, write_atomic
from tailseal.mailbox._stores.files.inbox import FileInbox
from tailseal.mailbox._stores.files.tree import (
    LOOP_VARIABLE,
    Tree,
    move_aside,
    read_file,
    revision_of,
)
from tailseal.mailbox._stores.protocol import Edit, Key, Kind, Revision, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from tailseal.mailbox._results import Finding

_KIB, _MIB = 1 << 10, 1 << 20
# Each kind's path below loop/, and the most bytes that are read of it.
_FILES = {
    Kind.SETUP: ("state/setup.json", 4 * _MIB),
    Kind.ROW: ("agents/{agent}.md", _MIB),
    Kind.SWEPT: ("state/{agent}/tailseal/swept.json", 4 * _MIB),
    Kind.LEASE: ("state/{agent}/serve.claim", 64 * _KIB),
    Kind.FLOOR: ("state/{agent}/send.floor", 4 * _MIB),
    Kind.LEDGER: ("state/{agent}/owed.json", 4 * _MIB),
    Kind.LATCH: ("state/{agent}/guard.latch", 4 * _KIB),
    Kind.TURN: ("state/{agent}/tailseal/turn.json", _MIB),
    Kind.ATTENDANTS: ("state/{agent}/tailseal/attendants.json", _MIB),
    Kind.SESSION: ("state/{agent}/tailseal/session.json", _MIB),
    Kind.RECEIPT: ("state/{agent}/tailseal/receipts/{name}.json", 1024 * _MIB),
    Kind.PROGRESS: ("state/{agent}/tailseal/pages/{name}", 4 * _MIB),
}
# The reader's turn guards these already, and one that comes back after a crash does no harm.
_READERS_OWN = (Kind.RECEIPT, Kind.PROGRESS)


class FileStore(Store):
    """A pool in a folder, in agentchute's layout."""

    def __init__(self, root: str, loop: str) -> None:
        self.address = self.folder = root
        self._tree = Tree(loop)

    def now(self) -> int:
        return clock.now()

    def read(self, key: Key) -> bytes | None:
        try:
            return read_file(self._path(key), limit=_FILES[key.kind][1])
        except FileNotFoundError:
            return None

    def update(self, key: Key, decide: Callable[[], Edit | None]) -> bool:
        # The layout has no lock for SETUP, the one record that is no agent's.
        needs_lock = key.agent and key.kind not in _READERS_OWN
        with self._tree.agent_lock(key.agent) if needs_lock else nullcontext():
            edit = decide()
            if edit is not None:
                self._apply(key, edit)
        return edit is not None

    def _apply(self, key: Key, edit: Edit) -> None:
        """Write, remove or quarantine a record's file."""
        path = self._path(key, create_folders=edit.value is not None)
        if edit.quarantine_old_at is not None:
            quarantine = self._tree.folder("malformed", create=True)
            move_aside(path, quarantine, key.agent, edit.quarantine_old_at)
        if edit.value is not None:
            write_atomic(path, edit.value, PRIVATE)
            return
        with suppress(FileNotFoundError):
            os.unlink(path)
            if key.kind not in _READERS_OWN:
                sync_folder(os.path.dirname(path))

    def revision(self, key: Key) -> Revision | None:
        return revision_of(self._path(key))

    def agents_with(self, kind: Kind) -> list[str]:
        if kind is Kind.ROW:
            return self._tree.ids_in("agents", ".md")
        return [agent for agent in self._tree.ids_in("state") if self.revision(Key(kind, agent))]

    def names(self, kind: Kind, agent: str) -> list[str]:
        folder, _, suffix = _FILES[kind][0].partition("/{name}")
        entries = self._tree.entries(*folder.format(agent=agent).split("/"))
        return [entry.removesuffix(suffix) for entry in entries if entry.endswith(suffix)]

    def describe(self, key: Key) -> str:
        return self._path(key)

    def _path(self, key: Key, *, create_folders: bool = False) -> str:
        names = _FILES[key.kind][0].format(agent=key.agent, name=key.name).split("/")
        return self._tree.file(*names, create_folders=create_folders)

    def inbox(self, agent: str) -> FileInbox:
        return FileInbox(self._tree, agent)

    def local_paths(self, agent: str) -> list[str]:
        inbox = os.path.join(self._tree.loop, "inbox", agent)
        return [self._path(Key(Kind.ROW, agent)), inbox, os.path.join(inbox, ".claimed")]

    def agents_with_inbox(self) -> list[str]:
        return self._tree.ids_in("inbox")

    def count_quarantined(self) -> int:
        return len(self._tree.entries("malformed"))

    def prune_archive(self, archived_by: int) -> int:
        from tailseal.mailbox._stores.files.archive import prune

        return prune(self._tree, archived_by)

    def spool_folder(self, sender: str) -> str:
        return self._tree.folder("state", sender, "spool", create=True)

    def examine(
        self, agents: Sequence[str], shown_to: Callable[[str], set[str]], now: int
    ) -> Iterable[Finding]:
        from tailseal.mailbox._stores.files.examine import examine

        return examine(self._tree, agents, shown_to, now)

    def blank_setup(self) -> dict[str, object]:
        places = {"control_repo": self.address, "loop_dir": self._tree.loop}
        return {"version": 1, "wake": "runner", "wrappers": [], **places}

    def tidy(self, now: int) -> None:
        for agent in self.agents_with_inbox():
            for path in self.inbox(agent).abandoned_files(now):
                with suppress(FileNotFoundError):
                    os.unlink(path)

    def environment(self) -> dict[str, str]:
        return {LOOP_VARIABLE: self._tree.loop}
