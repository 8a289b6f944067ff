"""A *link* ties an agent's id to its vendor and to the session that it is in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from tailseal import agents
from tailseal._support.repository import counterpart_around
from tailseal._support.text import count, escape, is_file_name
from tailseal.agents import vendor_named
from tailseal.agents.transcript import Problem, Transcript, fingerprint
from tailseal.agents.vendor import SessionId, Vendor
from tailseal.envelope import TailsealError
from tailseal.handoff._choosing import cleared_before, where_the_work_was
from tailseal.handoff._project import Content, DamagedError, Project, is_list_of_text, load, save
from tailseal.handoff._results import LinkStatus
from tailseal.sessions.register import Register, Session

_MOST_NEWER = 50


class LinkWarning(NamedTuple):
    """Says what a relink left behind. It ends early if its `session` is linked again."""

    text: str
    session: SessionId | None = None


class Link(NamedTuple):
    """One agent's vendor and sessions."""

    agent: str
    vendor_name: str
    session: SessionId | None  # None while the agent has no session in this project.
    # Sessions that the agent has left. They are still read, so that nothing said in them is lost.
    earlier: tuple[SessionId, ...] = ()
    # The session has been seen to exist. If it is absent now, it is lost and not merely awaited.
    has_existed: bool = False
    # The link has served as a source, or a delivery to it was proved, so it was no mistake.
    was_used: bool = False
    # These are repeated until a delivery from this agent is proved.
    warnings: tuple[LinkWarning, ...] = ()
    # `setup` made the link, so every session of this vendor here is this agent's, unless claimed.
    follows: bool = False

    @property
    def vendor(self) -> Vendor:
        return vendor_named(self.vendor_name)

    @property
    def exists(self) -> bool:
        """Whether the linked session exists."""
        return self.session is not None and self.vendor.modified(self.session) is not None

    @property
    def all_sessions(self) -> list[SessionId]:
        return [session for session in (*self.earlier, self.session) if session]

    def moved_to(self, session: SessionId | None) -> Link:
        """Return the link with another session, and the present one among its earlier ones."""
        earlier = tuple(old for old in self.all_sessions if old != session)
        return self._replace(
            session=session,
            earlier=earlier,
            has_existed=session in self.earlier,
            warnings=self.warnings_once_linked_to(session),
        )

    def warnings_once_linked_to(self, session: SessionId | None) -> tuple[LinkWarning, ...]:
        """Return the warnings, without any that says this session is left behind."""
        return tuple(old for old in self.warnings if not old.session or old.session != session)

    def read_present(self) -> Transcript | None:
        """Read the linked session, if there is one."""
        return self.vendor.read(self.session) if self.session else None

    def read_earlier(self) -> Transcript:
        """Read the sessions that the agent has left, oldest first, as one transcript."""
        whole = Transcript()
        for session in self.earlier:
            if transcript := self.vendor.read(session):
                add_session(whole, transcript)
            else:
                # As a gap, it is reported until the target has been told, and not for ever.
                problem = f"the earlier session {escape(session)} is gone, and may have held more"
                whole.gaps[fingerprint("session", session)] = Problem("gap", problem)
        return whole

    def status(self) -> LinkStatus:
        return {
            "id": self.agent,
            "vendor": self.vendor_name,
            "path": self.session and self.vendor.to_shown(self.session),
            "exists": self.exists,
        }


class Links:
    """The links of one project. Use it while holding the project's lock."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, agent: str) -> Link:
        """Return an agent's link. If that was waiting for a session, look for one first."""
        link = stored = self.stored(agent)
        if link.session is None:
            link = self.with_cleared(link._replace(session=self.newest_unclaimed(link)))
        if not link.has_existed and link.exists:
            link = link._replace(has_existed=True)
        if link != stored or not self._project.file("link", agent).exists():
            self.save(link)
        return link

    def stored(self, agent: str) -> Link:
        """Return an agent's link as it is stored. Raise if it is missing or damaged."""
        path, cure = self._project.file("link", agent), f"--as {agent} --vendor VENDOR"
        try:
            stored = load(path, "link")
            if stored is not None:
                return _from_stored(agent, stored, path, self._project.home)
        except DamagedError as error:
            raise TailsealError(f"{error}; run `tailseal handoff link {cure}` again") from None
        if vendor := self._vendors_of_sessions().get(agent):
            return Link(agent, vendor, None, follows=True)
        raise TailsealError(f"{agent} is not linked; run `tailseal handoff link {cure}`")

    def agents(self) -> list[str]:
        """Return the ids that have a link, or get one when it is first needed."""
        return sorted({*self._project.linked_agents(), *self._vendors_of_sessions()})

    def _vendors_of_sessions(self) -> dict[str, str]:
        """Return the vendor of each id that a session has had, if `setup` has linked that vendor here."""
        sessions = self._registered
        set_up = (
            {link.vendor_name for link in self.all_readable() if link.follows} if sessions else ()
        )
        return {one.id: one.vendor for one in sessions if one.vendor in set_up}

    @cached_property
    def _registered(self) -> list[Session]:
        """Return the project's sessions that a hook or a server has named, the latest last."""
        folders = self._project.folders
        sessions = Register(str(self._project.root)).read()
        own = (one for one in sessions if any(map(Path(one.folder).is_relative_to, folders)))
        return sorted(own, key=lambda one: (one.is_live, one.seen_at))

    def _by_transcript(self, link: Link) -> dict[SessionId, Session]:
        """Return each of a vendor's sessions that has run its hooks here, the latest last."""
        named = (
            one for one in self._registered if one.vendor == link.vendor_name and one.transcript
        )
        return {link.vendor.identify(one.transcript): one for one in named}

    def _ids_of_sessions(self, link: Link) -> dict[SessionId, str]:
        """Return the id under which each of a vendor's sessions last ran its hooks, the latest last."""
        return {session: one.id for session, one in self._by_transcript(link).items()}

    def named_by_hooks(self, link: Link) -> list[SessionId]:
        """Return the sessions that have had the id of a link which `setup` made, the latest last."""
        ids = self._ids_of_sessions(link) if link.follows else {}
        return [session for session, agent in ids.items() if agent == link.agent]

    def _existing_named(self, link: Link) -> list[SessionId]:
        """Return those of `named_by_hooks` that exist, the latest first."""
        return [
            one
            for one in reversed(self.named_by_hooks(link))
            if link.vendor.modified(one) is not None
        ]

    def with_cleared(self, link: Link) -> Link:
        """Return the link with the conversations that were cleared on the way to its session."""
        if link.session is None:
            return link

        def others() -> Iterator[SessionId]:
            yield from self.unclaimed(link, self.possible_sessions(link))

        before = cleared_before(link.vendor, link.session, others(), self._by_transcript(link))
        return link._replace(earlier=tuple(dict.fromkeys([*link.earlier, *before])))

    def _folders_of(self, link: Link) -> list[Path]:
        """Return where a link's sessions are looked for. One that `setup` made is for every worktree."""
        return self._project.folders if link.follows else [self._project.root]

    def all_readable(self) -> Iterator[Link]:
        """Yield every link that is not damaged."""
        for agent in self._project.linked_agents():
            # One damaged link must not keep another from being mended.
            with suppress(TailsealError):
                yield self.stored(agent)

    def save(self, link: Link) -> None:
        vendor, root = link.vendor, self._project.home
        stored = {
            "vendor": link.vendor_name,
            "path": link.session and vendor.to_stored(link.session, root),
            "earlier": [vendor.to_stored(old, root) for old in link.earlier],
            "has_existed": link.has_existed,
            "was_used": link.was_used,
            "warnings": [warning.text for warning in link.warnings],
            "warned_sessions": {
                text: vendor.to_stored(session, root) for text, session in link.warnings if session
            },
            "follows": link.follows,
        }
        save(self._project.file("link", link.agent), "link", stored)

    def note_use(self, agent: str, *, end_warnings: bool = False) -> None:
        """Record that a link has served in a handoff. With `end_warnings`, drop its warnings too."""
        try:
            link = self.stored(agent)
        except TailsealError:
            return  # It has to be linked again, and that warns of what may be lost.
        used = link._replace(was_used=True, warnings=() if end_warnings else link.warnings)
        if used != link:
            self.save(used)

    def possible_sessions(self, link: Link) -> list[SessionId]:
        """Return the vendor's sessions that may be this project's. None is opened, so it is quick."""
        found = (one for folder in self._folders_of(link) for one in link.vendor.sessions(folder))
        return list(dict.fromkeys([*found, *self._named_here(link)]))

    def _named_here(self, link: Link) -> set[SessionId]:
        """Return the sessions that the vendor's own hooks have named, wherever it keeps them."""
        folders, root = self._folders_of(link), str(self._project.root)
        return {
            session
            for session, one in self._by_transcript(link).items()
            if Path(counterpart_around(root, one.folder)) in folders
            and link.vendor.modified(session) is not None
        }

    def unclaimed(self, link: Link, sessions: Iterable[SessionId]) -> Iterator[SessionId]:
        """Yield the sessions that are this project's and no other agent's, newest first."""
        others = (other for other in self.all_readable() if other.agent != link.agent)
        claimed = {other.vendor.identify(held) for other in others for held in other.all_sessions}
        if link.follows:
            claimed |= {
                one for one, agent in self._ids_of_sessions(link).items() if agent != link.agent
            }
        newest_first = sorted(
            set(sessions) - claimed, key=lambda s: _modified(link, s), reverse=True
        )
        folders, named = self._folders_of(link), self._named_here(link)
        return (
            s
            for s in newest_first
            if s in named or any(link.vendor.belongs_to(s, one) for one in folders)
        )

    def newest_unclaimed(self, link: Link) -> SessionId | None:
        """Return the vendor's newest session here that is no other agent's, passing over one-offs."""
        sessions = self._existing_named(link) or self.unclaimed(link, self.possible_sessions(link))
        return where_the_work_was(link.vendor, sessions, self._by_transcript(link))

    def newer_session(self, link: Link, *, or_one_off: bool = False) -> SessionId | None:
        """Return the newest session that is no other agent's, if that is newer than the linked one."""
        if not link.session:
            return None
        sessions: Iterable[SessionId] = self._existing_named(link)
        if not sessions:
            linked_at = _modified(link, link.session)
            newer = [s for s in self.possible_sessions(link) if _modified(link, s) > linked_at]
            sessions = self.unclaimed(link, newer)
        newer = list(islice(takewhile(lambda one: one != link.session, sessions), _MOST_NEWER))
        if newer and not or_one_off:
            newer = [
                str(
                    where_the_work_was(
                        link.vendor, [*newer, link.session], self._by_transcript(link)
                    )
                )
            ]
        return next((one for one in newer if one != link.session), None)

    def left_out_warnings(self, link: Link) -> list[str]:
        """Warn about sessions that an auto-following link skipped."""
        if not link.follows:
            return []
        others = set(self.possible_sessions(link)) - set(link.all_sessions)
        left_out = list(self.unclaimed(link, others))
        if not left_out:
            return []
        return [
            f"this leaves out {count(len(left_out), 'other session')} of {link.agent} here; to add one, such as the "
            f"latest, run `tailseal handoff link --vendor {link.vendor_name} --as {link.agent} {escape(left_out[0])}`"
        ]

    def newer_session_warnings(self, link: Link) -> list[str]:
        """Warn if the agent has a newer session than the linked one, since work there would be missed."""
        newest = self.newer_session(link)
        if newest is None:
            return []
        return [
            f"{link.agent} is linked to an older session than {escape(newest)}; "
            "to follow that, link it again"
        ]


def add_session(whole: Transcript, later: Transcript) -> None:
    """Append a later session's messages to a transcript.

    A message with no id of its vendor's can have the same key as another in a later session.

    Where their texts differ, both are kept. At worst, that repeats one which a fork has revised.
    """
    first = next((one.order for one in later.messages.values() if one.order), "")
    later.facts.began = later.facts.began or first
    for key, message in later.messages.items():
        earlier = whole.messages.get(key)
        message.session = (
            earlier.session if earlier and message.text == earlier.text else later.facts
        )
        if earlier and message.text != earlier.text:
            earlier.key, earlier.alias = f"{key}/{fingerprint(earlier.text)}", ""
            whole.messages[earlier.key] = whole.messages.pop(key)
    whole.extend(later)


def source_warnings(link: Link) -> list[str]:
    """Return the warnings to show when this agent's conversation is handed over."""
    warnings = [warning.text for warning in link.warnings]
    if link.session and link.earlier and not (link.has_existed or link.exists):
        warnings.append(f"{link.agent}'s session {escape(link.session)} does not exist yet")
    return warnings


def _modified(link: Link, session: SessionId) -> int:
    return link.vendor.modified(session) or 0


def _from_stored(agent: str, stored: Content, path: Path, root: Path) -> Link:
    """Build a link from its stored form, in which only the vendor and the sessions are required."""
    name, session, earlier = stored.get("vendor"), stored.get("path", 0), stored.get("earlier")
    warnings, warned = stored.get("warnings", []), stored.get("warned_sessions", {})
    has_sound_sessions = (
        (session is None or is_file_name(session))
        and isinstance(earlier, list)
        and isinstance(warned, dict)
        and all(map(is_file_name, [*earlier, *warned.values()]))
    )
    if not (name in agents.VENDORS and has_sound_sessions and is_list_of_text(warnings)):
        raise DamagedError(path, "it is sealed, but is no link")
    vendor = vendor_named(stored["vendor"])
    return Link(
        agent,
        stored["vendor"],
        session=vendor.from_stored(session, root) if session else None,
        earlier=tuple(vendor.from_stored(old, root) for old in stored["earlier"]),
        has_existed=bool(stored.get("has_existed")),
        was_used=bool(stored.get("was_used", earlier)),
        warnings=tuple(
            LinkWarning(text, vendor.from_stored(warned[text], root) if text in warned else None)
            for text in warnings
        ),
        follows=stored.get("follows") is True,
    )
