"""One pair's delivery, and what each move of `_states.py` does to its files.

A process can die between any two writes, so their order matters. Parts are written before the
record that names them, and the mark is written before that record is removed. A crash can then
make the target hear something twice, but can never make it miss anything.
"""

from __future__ import annotations

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tailseal._support.files import PRIVATE, sync_folder, write_atomic
from tailseal._support.notices import Notices
from tailseal._support.text import escape
from tailseal.agents.vendor import SessionId
from tailseal.envelope import TailsealError, verify
from tailseal.handoff._marks import Mark, read_mark, write_mark
from tailseal.handoff._project import Project
from tailseal.handoff._sealed_json import Content, DamagedError, load, save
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
    hook_files: list[SessionId] = field(default_factory=list)  # The sessions that a hook ran in.
    hook_runs: int = 0  # How many parts hooks have given or skipped, and so which is next.
    launches: int = 0

    @property
    def state(self) -> State:
        if self.launches:
            return State.LAUNCHED
        return State.HOOKED if self.hook_runs else State.PREPARED


class Delivery:
    """Use it while holding the project's lock."""

    def __init__(self, project: Project, source: str, target: str, notices: Notices) -> None:
        self._target = target
        self.mark_file = project.file("mark", source, target)
        self._record_file = project.file("pending", source, target)
        self._parts_home = project.file("parts", source, target)
        self._record = self._load(notices)
        self.state = self._record.state if self._record else State.NONE

    def _load(self, notices: Notices) -> Record | None:
        try:
            stored = load(self._record_file, "delivery")
            return Record(**stored) if stored else None
        except (DamagedError, TypeError):
            name = escape(str(self._record_file))
            notices.add(f"{name} is damaged; no mark moved, so prepare it again")
            return None

    @property
    def is_pending(self) -> bool:
        return self.state in PENDING

    @property
    def record(self) -> Record:
        assert self._record, "only a pending delivery has a record"
        return self._record

    def can(self, move: Move) -> bool:
        return move in MOVES[self.state]

    # The moves.

    def prepare(self, record: Record, parts: list[bytes]) -> None:
        self.state = state_after(self.state, Move.PREPARE)
        self._record = record
        for folder in (self._parts_home, self.folder_of(record.id)):
            folder.mkdir(0o700, exist_ok=True)
        for path, part in zip(self.part_files(), parts, strict=True):
            write_atomic(path, part, PRIVATE)
        sync_folder(self._parts_home)
        self._save()
        self._remove_parts(but_for=record.id)

    def hook(self, session: SessionId | None, runs: int) -> None:
        self.state = state_after(self.state, Move.HOOK)
        self.record.hook_runs = runs
        if session and session not in self.record.hook_files:
            self.record.hook_files.append(session)
        self._save()

    def launch(self) -> None:
        self.state = state_after(self.state, Move.LAUNCH)
        self.record.launches += 1
        self._save()

    def prove(self) -> None:
        """The mark gains what this delivery held, and nothing that the source has said since."""
        self.state = state_after(self.state, Move.PROVE)
        delivered = Mark.from_stored(self.record.carries)
        mark, _ = read_mark(self.mark_file, delivered.vendor)
        write_mark(self.mark_file, mark.advanced_by(delivered))
        self._remove()

    def abandon(self) -> None:
        self.state = state_after(self.state, Move.ABANDON)
        self._remove()

    # The files.

    def folder_of(self, delivery_id: str) -> Path:
        return self._parts_home / delivery_id

    def part_files(self) -> list[Path]:
        if not self.is_pending:
            return []
        folder, total = self.folder_of(self.record.id), len(self.record.token_digests)
        return [folder / f"part-{number}.txt" for number in range(1, total + 1)]

    def parts_are_intact(self) -> bool:
        return all(path.is_file() and verify(path.read_bytes()) for path in self.part_files())

    def parts(self) -> list[str]:
        if not self.parts_are_intact():
            raise TailsealError(
                f"the parts for {self._target} are damaged; run `tailseal handoff prepare` again"
            )
        return [path.read_bytes().decode() for path in self.part_files()]

    def _save(self) -> None:
        save(self._record_file, "delivery", asdict(self.record))

    def _remove(self) -> None:
        self._record_file.unlink()
        self._record = None
        self._remove_parts()

    def _remove_parts(self, but_for: str | None = None) -> None:
        for folder in self._parts_home.glob("*"):
            if folder.name != but_for:
                shutil.rmtree(folder, ignore_errors=True)
