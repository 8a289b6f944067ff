"""One source and one target: preparing a delivery, and advancing the mark only on evidence."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tailseal._command.console import warn
from tailseal._support.clock import now
from tailseal._support.errors import UsageError
from tailseal._support.files import PRIVATE, sync_folder, write_atomic
from tailseal._support.text import escape
from tailseal.envelope import TailsealError, verify
from tailseal.handoff._delta import Delta, Mark, carried, delta_of_sessions, read
from tailseal.handoff._project import Link, Project
from tailseal.handoff._render import render, sealed_parts
from tailseal.handoff._store import DamagedError, load, save
from tailseal.handoff._transcript import Record, fingerprint
from tailseal.handoff._vendors import vendor_named


class TokenError(TailsealError):
    exit_code = 31


@dataclass
class Pending:
    """A delivery that is not yet proved. `old_keys` and `old_files` are what the target had before."""

    id: str
    waiting_since: int
    messages: int
    text_digest: str
    cap: int
    carries: Record
    token_digests: list[str]
    old_keys: list[str]
    old_files: list[str]
    hook_files: list[str] = field(default_factory=list)
    hook_runs: int = 0
    launches: int = 0


class Handoff:
    """Use it while holding the project's lock."""

    def __init__(self, project: Project, source: str, target: str) -> None:
        if source == target:
            raise UsageError("an agent needs no handoff from itself")
        self._project, self.source, self.target = project, source, target
        self._mark_file, self._pending_file, self._parts_home = (
            project.file(kind, source, target) for kind in ("mark", "pending", "parts")
        )
        self.pending: Pending | None = None
        self.found: set[int] = set()
        try:
            stored = load(self._pending_file, "delivery")
            self.pending = Pending(**stored) if stored else None
        except (DamagedError, TypeError):
            warn(
                f"tailseal: {escape(str(self._pending_file))} is damaged; no mark moved, so prepare it again"
            )

    def unseen(self) -> Delta:
        link = self._project.link_of(self.source)
        sessions = [*link.earlier, *filter(None, [link.path])]
        return delta_of_sessions(link.vendor, sessions, self._mark_file)

    def prepare(self, cap: int | None = None, *, afresh: bool = False) -> Delta:
        """Make the pending delivery hold all that is unseen. One that already does is kept."""
        self.settle()
        found, target, earlier = self.unseen(), self._project.link_of(self.target), self.pending
        if not (found.changes or carried(found).notices):
            if earlier and found.state == "quiet":
                self._close()
            elif earlier and afresh:
                raise TailsealError(
                    f"the transcript of {self.source} is {found.state}, so the delivery cannot be made again"
                )
            return found
        text = render(found)
        if target.vendor == "gemini":
            # Its hooks would do this to the sealed text, so it is done once, before sealing.
            escaped = text.replace("<", "&lt;").replace(">", "&gt;")
            text = (
                text
                if escaped == text
                else f"!! Angle brackets are written as &lt; and &gt;.\n\n{escaped}"
            )
        cap = cap or (earlier.cap if earlier else vendor_named(target.vendor).CAP)
        same = earlier and (earlier.text_digest, earlier.cap, earlier.carries) == (
            fingerprint(text),
            cap,
            carried(found).content(),
        )
        if afresh or not (same and self._parts_are_intact()):
            self._replace_pending(found, text, cap, target)
        return found

    def _replace_pending(self, found: Delta, text: str, cap: int, target: Link) -> None:
        name, moment = os.urandom(6).hex(), now()
        folder = self._parts_home / name
        title = f"id={name} from={self.source} to={self.target}"
        parts, tokens = sealed_parts(text, title, str(folder.relative_to(self._project.root)), cap)
        for path in (self._parts_home, folder):
            path.mkdir(0o700, exist_ok=True)
        for number, part in enumerate(parts, 1):
            write_atomic(folder / f"part-{number}.txt", part, PRIVATE)
        sync_folder(self._parts_home)
        before = read(target.vendor, target.path) if target.path else None
        self.pending = Pending(
            id=name,
            waiting_since=self.pending.waiting_since if self.pending else moment,
            messages=len(found.changes),
            text_digest=fingerprint(text),
            cap=cap,
            carries=carried(found).content(),
            token_digests=list(map(_token_digest, tokens)),
            old_keys=sorted(
                {
                    key
                    for m in (before.messages.values() if before else ())
                    for key in (m.key, m.turn)
                    if key
                }
            ),
            old_files=list(map(str, self._project.unclaimed(target))),
        )
        self.found = set()
        self.save()
        self._remove_old_parts()

    def save(self) -> None:
        assert self.pending
        save(self._pending_file, "delivery", asdict(self.pending))

    def part_files(self) -> list[Path]:
        if not self.pending:
            return []
        numbers = range(1, len(self.pending.token_digests) + 1)
        return [self._parts_home / self.pending.id / f"part-{number}.txt" for number in numbers]

    def parts(self) -> list[str]:
        if not self._parts_are_intact():
            raise TailsealError(
                f"the parts for {self.target} are damaged; run `tailseal handoff prepare` again"
            )
        return [path.read_bytes().decode() for path in self.part_files()]

    def _parts_are_intact(self) -> bool:
        return all(path.is_file() and verify(path.read_bytes()) for path in self.part_files())

    def settle(self) -> bool:
        """Look for every part in one transcript of the target. Return whether the mark advanced."""
        if not (self.pending and self._parts_are_intact()):
            return False
        target, parts = (
            self._project.link_of(self.target),
            [part.rstrip("\n") for part in self.parts()],
        )
        for path in self._places(target, self.pending):
            texts = [
                text
                for text in _new_visible_texts(target.vendor, path, set(self.pending.old_keys))
                if self.pending.id in text
            ]
            found = {
                number for number, part in enumerate(parts) if any(part in text for text in texts)
            }
            self.found = max(self.found, found, key=len)
            if len(found) == len(parts):
                if path != target.path:
                    self._follow(target, path)
                self._advance()
                return True
        return False

    def _follow(self, target: Link, path: Path) -> None:
        """The agent went on in another file. Only a fork of its session knows what that was told."""
        before, after = (
            read(target.vendor, file) if file else None for file in (target.path, path)
        )
        if not (before and after and before.messages.keys() <= after.messages.keys()):
            self._project.forget(target.agent, "mark")
        self._project.save_link(target.moved_to(path))

    def _places(self, target: Link, pending: Pending) -> list[Path]:
        created = [
            path for path in self._project.unclaimed(target) if str(path) not in pending.old_files
        ]
        places = [*filter(None, [target.path]), *created, *map(Path, pending.hook_files)]
        return list(dict.fromkeys(places))

    def parts_without(self, tokens: Iterable[str]) -> list[int]:
        """Return the numbers of the parts whose token is not among `tokens`."""
        given = set(map(_token_digest, tokens))
        return [
            n
            for n, digest in enumerate(self.pending.token_digests if self.pending else (), 1)
            if digest not in given
        ]

    def _advance(self) -> None:
        assert self.pending
        delivered = Mark(self.pending.carries["vendor"], self.pending.carries)
        Mark.read(self._mark_file, delivered.vendor)[0].write_advanced(self._mark_file, delivered)
        self._close()

    def _close(self) -> None:
        self._pending_file.unlink()
        self.pending = None
        self._remove_old_parts()

    def _remove_old_parts(self) -> None:
        for folder in self._parts_home.glob("*"):
            if not (self.pending and folder.name == self.pending.id):
                shutil.rmtree(folder, ignore_errors=True)


def _token_digest(token: str) -> str:
    return fingerprint(re.sub(r"[-\s]", "", token).lower())


def _new_visible_texts(vendor: str, path: Path, old_keys: set[str]) -> Iterator[str]:
    transcript = read(vendor, path)
    if transcript and not any(
        problem.kind in ("changed", "unknown-dialect") for problem in transcript.problems
    ):
        for message in transcript.messages.values():
            doubtful = (
                message.withdrawn
                or message.copy
                or message.cut
                or {message.key, message.turn} & old_keys
            )
            if message.role != "assistant" and not doubtful:
                yield message.text


def all_pending(project: Project) -> list[Handoff]:
    handoffs = (Handoff(project, source, target) for source, target in project.named("pending"))
    return [handoff for handoff in handoffs if handoff.pending]


def acknowledge(project: Project, tokens: list[str]) -> list[Handoff]:
    """Advance each delivery of which every token is given, or none if any token is astray."""
    # The pieces can be joined by dashes, by spaces or by nothing.
    tokens = re.findall(".{1,18}", re.sub(r"[-\s]", "", "".join(tokens)))
    named = [h for h in all_pending(project) if len(h.parts_without(tokens)) < len(h.part_files())]
    for token in tokens:
        if not any(len(h.parts_without([token])) < len(h.part_files()) for h in named):
            raise TokenError(
                f"'{escape(token[:40])}' is not the token of a pending part: it is mistyped, lacks a "
                "piece, or its delivery was superseded or is already proved. No mark moved"
            )
    for handoff in named:
        if missing := handoff.parts_without(tokens):
            raise TokenError(
                f"the token of part {', '.join(map(str, missing))} is missing; give them all at once. No mark moved"
            )
    for handoff in named:
        handoff._advance()
    return named
