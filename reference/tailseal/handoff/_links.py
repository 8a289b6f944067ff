"""A *link* ties an agent's id to its vendor and to the session that it is in."""

from __future__ import annotations

from typing import NamedTuple

from tailseal._support.text import escape
from tailseal.agents import vendor_named
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import SessionId, Vendor
from tailseal.envelope import TailsealError
from tailseal.handoff._project import Project
from tailseal.handoff._results import LinkStatus
from tailseal.handoff._sealed_json import DamagedError, load, save


class Link(NamedTuple):
    agent: str
    vendor_name: str
    session: SessionId | None  # None while the agent has no session in this project.
    # Sessions that the agent has left. They are still read, so that nothing said in them is lost.
    earlier: tuple[SessionId, ...] = ()

    @property
    def vendor(self) -> Vendor:
        return vendor_named(self.vendor_name)

    @property
    def exists(self) -> bool:
        return self.session is not None and self.vendor.modified(self.session) is not None

    def moved_to(self, session: SessionId | None) -> Link:
        earlier = (old for old in (*self.earlier, self.session) if old and old != session)
        return self._replace(session=session, earlier=tuple(earlier))

    def read_present(self) -> Transcript | None:
        return self.vendor.read(self.session) if self.session else None

    def read_all(self) -> Transcript | None:
        """Read the agent's sessions, oldest first, as one transcript."""
        whole = None
        for session in filter(None, (*self.earlier, self.session)):
            if transcript := self.vendor.read(session):
                if whole:
                    transcript.put_after(whole)
                whole = transcript
        return whole

    def status(self) -> LinkStatus:
        return {
            "id": self.agent,
            "vendor": self.vendor_name,
            "path": self.session,
            "exists": self.exists,
        }


class Links:
    """The links of one project. Use it while holding the project's lock."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, agent: str) -> Link:
        """Return an agent's link. If that was waiting for a session, look for one first."""
        link = self.stored(agent)
        if link.session is None and (newest := self.newest_unclaimed(link)):
            link = link._replace(session=newest)
            self.save(link)
        return link

    def all_stored(self) -> list[Link]:
        return [self.stored(agent) for agent in self._project.linked_agents()]

    def stored(self, agent: str) -> Link:
        try:
            stored = load(self._project.file("link", agent), "link")
        except DamagedError as error:
            raise TailsealError(
                f"{error}; run `tailseal handoff link --as {agent} --vendor VENDOR` again"
            ) from None
        if stored is None:
            raise TailsealError(
                f"{agent} is not linked; run `tailseal handoff link --as {agent} --vendor VENDOR`"
            )
        vendor, root = vendor_named(stored["vendor"]), self._project.root
        session = vendor.from_stored(stored["path"], root) if stored["path"] else None
        earlier = tuple(vendor.from_stored(old, root) for old in stored["earlier"])
        return Link(agent, stored["vendor"], session, earlier)

    def save(self, link: Link) -> None:
        vendor, root = link.vendor, self._project.root
        stored = {
            "vendor": link.vendor_name,
            "path": link.session and vendor.to_stored(link.session, root),
            "earlier": [vendor.to_stored(old, root) for old in link.earlier],
        }
        save(self._project.file("link", link.agent), "link", stored)

    def unclaimed(self, link: Link) -> list[SessionId]:
        """Return the vendor's sessions in this project that are no other agent's, newest first."""
        others = [
            self.stored(agent) for agent in self._project.linked_agents() if agent != link.agent
        ]
        claimed = {other.vendor.identify(other.session) for other in others if other.session}
        sessions = set(link.vendor.sessions(self._project.root)) - claimed
        return sorted(sessions, key=lambda session: _modified(link, session), reverse=True)

    def newest_unclaimed(self, link: Link) -> SessionId | None:
        return next(iter(self.unclaimed(link)), None)

    def warnings_about(self, link: Link) -> list[str]:
        """Warn of a newer session than the linked one, since work in it would be missed."""
        newest = self.newest_unclaimed(link)
        if not link.session or newest is None or newest == link.session:
            return []
        if _modified(link, newest) <= _modified(link, link.session):
            return []
        return [
            f"{link.agent} is linked to an older session than {escape(newest)}; "
            "to follow that, link it again"
        ]


def _modified(link: Link, session: SessionId) -> int:
    return link.vendor.modified(session) or 0
