"""One pair's delivery, and what each move of `_states.py` does to its files.

A process can die between any two writes, so their order matters. Parts are written before the
record that names them, and the mark is written before that record is removed. A crash can then
make the target hear something twice, but can never make it miss anything.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tailseal._support.errors import Notices, UsageError
from tailseal._support.files import PRIVATE, sync_folder, write_atomic
from tailseal._support.reading import read_regular
from tailseal._support.text import escape, is_file_name
from tailseal.agents.vendor import SessionId
from tailseal.envelope import TailsealError, verify
from tailseal.handoff._content import Options
from tailseal.handoff._marks import Mark, read_mark, write_mark
from tailseal.handoff._parts import token_digest, token_of
from tailseal.handoff._project import (
    LARGEST_FILE,
    Content,
    DamagedError,
    Project,
    is_list_of_text,
    load,
    save,
)
from tailseal.handoff._states import MOVES, PENDING, Move, State, state_after


@dataclass
class Record:
    """What is stored of a pending delivery. These names are the file's format."""

    id: str
    waiting_since: int  # It is kept when one delivery supersedes another.
    messages: int
    text_digest: str
    cap: int
    carries: Content  # What the mark gains once this is proved.
    token_digests: list[str]  # One for each part.
    # What the target had before this was prepared, which therefore cannot be evidence of it:
    old_keys: list[str]  # its messages and turns,
    old_files: list[SessionId]  # and its sessions.
    hook_files: list[SessionId] = field(
        default_factory=list
    )  # The sessions that were given a part.
    hook_runs: int = 0  # How many parts hooks have given or skipped, and so which is next.
    launches: int = 0
    # The part, counted from 1, that the last hook gave as its session started. Otherwise 0.
    given_at_start: int = 0
    # Of each message, by its key. One that is shorter later on may have been cut.
    lengths: dict[str, int] = field(default_factory=dict)
    options: Content | None = None  # Release 0.1 had none, and masked nothing.
    masked: int = 0  # Secrets.
    skipped: int = 0  # Messages.
    # The user has prepared it again since a session began on it, so a hook may give it to another.
    is_offered: bool = False

    def __post_init__(self) -> None:
        """Raise ValueError for values that we could not have written."""
        counts = (
            self.messages,
            self.hook_runs,
            self.launches,
            self.given_at_start,
            self.masked,
            self.skipped,
        )
        numbers = self.waiting_since, self.cap, *counts
        lists = self.token_digests, self.old_keys, self.old_files, self.hook_files
        is_sound = (
            re.fullmatch("[0-9a-f]{12}", self.id)
            and all(type(number) is int and abs(number) < 1 << 63 for number in numbers)
            and all(map(is_list_of_text, lists))
            and all(map(is_file_name, self.hook_files))
            and isinstance(self.lengths, dict)
            and all(type(length) is int for length in self.lengths.values())
            and type(self.is_offered) is bool
            and self.token_digests
            and self.cap > 0
        )
        if not is_sound:
            raise ValueError("it is no delivery")
        Mark.from_stored(self.carries)
        Options(**(self.options or {}))

    @property
    def state(self) -> State:
        if self.launches:
            return State.LAUNCHED
        return State.HOOKED if self.hook_runs else State.PREPARED


class Delivery:
    """The pending delivery from one source to one target, if there is one. Use it while holding the project's lock."""

    def __init__(self, project: Project, source: str, target: str, notices: Notices) -> None:
        self._target = target
        self.mark_file = project.file("mark", source, target)
        self._record_file = project.file("pending", source, target)
        self._parts_home = project.file("parts", source, target)
        self._record = self._load(notices)
        self.state = self._record.state if self._record else State.NONE

    def _load(self, notices: Notices) -> Record | None:
        """Read the delivery's record. Add a notice, and return None, if it is damaged or missing."""
        try:
            if (stored := load(self._record_file, "delivery")) is not None:
                return Record(**stored)
            if not any(self._parts_home.glob("*/")):
                return None
            trouble = "is missing, though its parts are there"
        except (DamagedError, UsageError, TypeError, ValueError):
            trouble = "is damaged"
        notices.add(
            f"{escape(str(self._record_file))} {trouble}; no mark moved, so prepare it again"
        )
        return None

    @property
    def is_pending(self) -> bool:
        return self.state in PENDING

    @property
    def record(self) -> Record:
        assert self._record, "only a pending delivery has a record"
        return self._record

    @property
    def options(self) -> Options:
        """Return what was asked of the pending delivery, or else the defaults."""
        return Options(**((self._record and self._record.options) or {}))

    def carries(self) -> Mark:
        """Return what the mark gains once this delivery is proved."""
        return Mark.from_stored(self.record.carries)

    def waiting_since(self, now: int) -> int:
        """Return when the delivery was first prepared. If that is in the future, take the file's time."""
        if self.record.waiting_since <= now:
            return self.record.waiting_since
        return min(os.stat(self._record_file).st_mtime_ns // 1000, now)

    def can(self, move: Move) -> bool:
        """Whether this move is allowed in the delivery's state."""
        return move in MOVES[self.state]

    # The moves.

    def prepare(self, record: Record, parts: Iterable[bytes]) -> None:
        """Write a new delivery's parts and then its record, and remove the previous one's parts."""
        self.state = state_after(self.state, Move.PREPARE)
        self._record = record
        if self._parts_home.is_symlink() or not self._parts_home.is_dir():
            self._parts_home.unlink(missing_ok=True)  # It is not ours, and would be in the way.
        for folder in (self._parts_home, self.folder_of(record.id)):
            folder.mkdir(0o700, exist_ok=True)
        for path, part in zip(self.part_files(), parts, strict=True):
            write_atomic(path, part, PRIVATE)
        sync_folder(self._parts_home)
        self._save()
        self._remove_parts(but_for=record.id)

    def hook(self, session: SessionId | None, runs: int, given_at_start: int = 0) -> None:
        """Record that a hook has run in this session, and which part is next."""
        self.state = state_after(self.state, Move.HOOK)
        self.record.hook_runs = runs
        self.record.given_at_start = given_at_start
        self.record.is_offered &= bool(given_at_start)
        self.note_session(session)

    def offer(self) -> None:
        """Let a hook give the delivery to a session other than those that have begun on it."""
        self.record.is_offered = True
        self._save()

    def note_session(self, session: SessionId | None) -> None:
        """Record that a session has been given a part, or has fetched one."""
        if session:
            earlier = [other for other in self.record.hook_files if other != session]
            self.record.hook_files = [*earlier, session]
        self._save()

    def launch(self) -> None:
        """Record that the target is being started with the parts."""
        self.state = state_after(self.state, Move.LAUNCH)
        self.record.launches += 1
        self._save()

    def prove(self) -> None:
        """Advance the mark by what this delivery held, and remove the delivery."""
        self.state = state_after(self.state, Move.PROVE)
        delivered = self.carries()
        delivered.deliveries = {self.record.id: delivered.keys()}
        mark, _ = read_mark(self.mark_file, delivered.vendor)
        write_mark(self.mark_file, mark.advanced_by(delivered))
        self._remove()

    def abandon(self) -> None:
        """Remove the delivery, and leave the mark as it is."""
        self.state = state_after(self.state, Move.ABANDON)
        self._remove()

    def discard(self) -> None:
        """Abandon it if it is pending, and remove whatever a damaged one has left."""
        if self.is_pending:
            self.abandon()
        else:
            self._remove()

    # The files.

    def folder_of(self, delivery_id: str) -> Path:
        """Return the folder that holds a delivery's parts."""
        return self._parts_home / delivery_id

    def part_files(self) -> list[Path]:
        if not self.is_pending:
            return []
        folder, total = self.folder_of(self.record.id), len(self.record.token_digests)
        return [folder / f"part-{number}.txt" for number in range(1, total + 1)]

    def parts_are_intact(self) -> bool:
        return all(map(self._read_part, self.part_files()))

    def parts(self) -> Iterator[str]:
        """Yield the text of each part. Raise if one is damaged."""
        return map(self._require_part, self.part_files())

    def part(self, number: int) -> str:
        """Return the text of one part, counted from 1. Raise if it is damaged."""
        return self._require_part(self.part_files()[number - 1])

    def _require_part(self, path: Path) -> str:
        if not (part := self._read_part(path)):
            raise TailsealError(
                f"the parts for {self._target} are damaged; run `tailseal handoff prepare` again"
            )
        return part

    def all_part_texts(self) -> Iterator[str]:
        """Yield, in order, each intact part that is on disk, whether or not a record names it."""
        paths = [] if self._parts_home.is_symlink() else self._parts_home.glob("*/part-*.txt")
        for path in sorted(paths, key=lambda path: (path.parent, len(path.name), path.name)):
            with suppress(OSError, ValueError):
                part = read_regular(str(path), LARGEST_FILE).decode()
                if token_of(part) and verify(part.encode()):
                    yield part

    def set_parts_aside(self) -> Path:
        """Move the parts to a folder that is never cleaned up, and return that."""
        kept = self._parts_home.with_suffix(f".kept-{os.urandom(4).hex()}")
        self._parts_home.rename(kept)
        return kept

    def _read_part(self, path: Path) -> str | None:
        """Return a part's text, or None unless it is intact and is the very part that its name says."""
        try:
            part = read_regular(str(path), self.record.cap).decode()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        number = int(path.stem.removeprefix("part-"))
        is_that_part = token_digest(token_of(part)) == self.record.token_digests[number - 1]
        return part if is_that_part and verify(part.encode()) else None

    def _save(self) -> None:
        save(self._record_file, "delivery", asdict(self.record))

    def _remove(self) -> None:
        self._record_file.unlink(missing_ok=True)
        self._record = None
        self._remove_parts()

    def _remove_parts(self, but_for: str | None = None) -> None:
        if self._parts_home.is_symlink():
            return  # What it leads to is not ours to remove.
        for folder in self._parts_home.glob("*"):
            # rmtree opens what it is given, so on a named pipe it would wait for ever.
            if folder.name != but_for and folder.is_dir():
                shutil.rmtree(folder, ignore_errors=True)
