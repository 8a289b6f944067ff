"""A project's handoff state, and the link from each agent to its transcript."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from tailseal._support.files import PRIVATE, write_atomic
from tailseal._support.ids import valid_id
from tailseal._support.locks import locked
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.handoff._read import existing
from tailseal.handoff._store import DamagedError, load, save
from tailseal.handoff._vendors import vendor_named

_STATE = Path(".tailseal", "handoff")


class Link(NamedTuple):
    """`path` is None while the agent has no transcript in this project.

    The `earlier` sessions are still read as a source, so that nothing said in them is left behind.
    """

    agent: str
    vendor: str
    path: Path | None
    earlier: tuple[Path, ...] = ()

    def moved_to(self, path: Path | None) -> Link:
        earlier = (old for old in (*self.earlier, self.path) if old and old != path)
        return self._replace(path=path, earlier=tuple(earlier))

    @property
    def exists(self) -> bool:
        return self.path is not None and existing(self.path).exists()

    def describe(self) -> dict[str, object]:
        return {
            "id": self.agent,
            "vendor": self.vendor,
            "path": self.path and str(self.path),
            "exists": self.exists,
        }

    def __str__(self) -> str:
        place = escape(str(self.path or "a transcript in this project"))
        return f"{self.agent} ({self.vendor}): {'' if self.exists else 'waiting for '}{place}"


class Project:
    """The project at `root`, or else the nearest one with handoff state, or else this folder."""

    def __init__(self, root: str | None = None) -> None:
        here = Path(root or ".").resolve(strict=True)
        places = [here] if root else [here, *here.parents]
        self.root = next((place for place in places if (place / _STATE).is_dir()), here)
        self.state = self.root / _STATE

    def create(self) -> None:
        for folder in (self.state.parent, self.state):
            folder.mkdir(0o700, exist_ok=True)
        if not (self.state.parent / ".gitignore").exists():
            write_atomic(self.state.parent / ".gitignore", b"*\n", PRIVATE)

    def lock(self) -> AbstractContextManager[None]:
        if not self.state.is_dir():
            raise TailsealError(
                f"no agent is linked in {escape(str(self.root))}; run `tailseal handoff link`"
            )
        return locked(str(self.state / "lock"), 60)

    def file(self, kind: str, *agents: str) -> Path:
        return self.state / f"{'_'.join(map(valid_id, agents))}.{kind}"

    def named(self, kind: str) -> list[list[str]]:
        """Return the agents in the name of each file of a kind."""
        return sorted(path.stem.split("_") for path in self.state.glob(f"*.{kind}"))

    def links(self) -> list[Link]:
        return [self._stored_link(agent) for (agent,) in self.named("link")]

    def link_of(self, agent: str) -> Link:
        """Return an agent's link, first finding the transcript if it was waiting for one."""
        link = self._stored_link(agent)
        if link.path is None and (found := self.unclaimed(link)):
            return self.save_link(link._replace(path=found[0]))
        return link

    def _stored_link(self, agent: str) -> Link:
        try:
            stored = load(self.file("link", agent), "link")
        except DamagedError as error:
            raise TailsealError(
                f"{error}; run `tailseal handoff link --as {agent}` again"
            ) from None
        if stored is None:
            raise TailsealError(
                f"{agent} is not linked; run `tailseal handoff link --as {agent} --vendor VENDOR`"
            )
        path = self.root / stored["path"] if stored["path"] else None
        return Link(
            agent, stored["vendor"], path, tuple(self.root / old for old in stored["earlier"])
        )

    def save_link(self, link: Link) -> Link:
        paths = {
            "path": link.path and self._portable(link.path),
            "earlier": list(map(self._portable, link.earlier)),
        }
        save(self.file("link", link.agent), "link", {"vendor": link.vendor, **paths})
        return link

    def _portable(self, path: Path) -> str:
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    def relink(self, link: Link) -> Link:
        before = None
        with suppress(TailsealError):
            before = self._stored_link(link.agent)
        same_vendor = before is not None and before.vendor == link.vendor
        if not (before and same_vendor and before.path in (None, link.path)):
            self.forget(link.agent, "pending")
            self.forget(link.agent, "mark")
        # A link that was never used as a source may simply have been wrong.
        was_source = any(
            pair[0] == link.agent for kind in ("mark", "pending") for pair in self.named(kind)
        )
        return self.save_link(
            before.moved_to(link.path) if before and same_vendor and was_source else link
        )

    def forget(self, target: str, kind: str) -> None:
        """Another session has seen nothing of what was delivered to the agent."""
        for path in self.state.glob(f"*_{target}.{kind}"):
            path.unlink()

    def claimed_by_others(self, agent: str) -> set[Path]:
        others = (self._stored_link(name) for (name,) in self.named("link") if name != agent)
        return {link.path.resolve() for link in others if link.path}

    def unclaimed(self, link: Link) -> list[Path]:
        """Return this project's transcripts of the vendor that are no other agent's, newest first."""
        found = {path.resolve() for path in vendor_named(link.vendor).transcripts(self.root)}
        return sorted(found - self.claimed_by_others(link.agent), key=modified, reverse=True)

    def newer_session(self, link: Link) -> str | None:
        """Warn of a later transcript, since work in it would be missed in silence."""
        newest = self.unclaimed(link)[:1]
        if (
            link.path
            and newest
            and modified(newest[0]) > modified(link.path)
            and newest[0] != link.path
        ):
            return f"{link.agent} is linked to an older session than {escape(str(newest[0]))}; to follow that, link it again"
        return None


def modified(path: Path) -> int:
    with suppress(OSError):
        return os.stat(existing(path)).st_mtime_ns
    return 0
