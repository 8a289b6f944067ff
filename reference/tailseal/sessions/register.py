"""The register of sessions, `.tailseal/sessions/sessions.json`. Hooks read it at every event, so it imports little.

It describes running processes. One that is lost or damaged is made again by their next events.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import contextmanager, suppress

from tailseal._support.process_table import ancestors, identity_of, is_alive
from tailseal._support.repository import is_private, make_private, shared_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# `serve` sets these for its agent, whose commands then need no options. agentchute reads them too.
AGENT_VARIABLE = "AGENTCHUTE_AGENT_ID"
TOKEN_VARIABLE = "AGENTCHUTE_SERVE_TOKEN"
CUE = "[tailseal] mail waits: run tailseal mail check"

_LOCK_SECONDS = 8
_MOST_ENDED = 40
_MOST_NAMES = 50
_SECONDS_UNSEEN = 30  # A server renews `watched_at` far more often.


class Session:
    """One session. These names are the file's format, and its times are in seconds since 1970."""

    key = ""  # It never changes.
    vendor = ""
    name = ""  # The vendor's, for the session. Empty until it has told us.
    variable = ""  # The one in which the vendor gives that name to the session's shell.
    id = ""
    base = ""
    pool = ""
    lease = ""  # Under `serve`, the start of the token. The id is then the lease's.
    needs_new_id = False  # `serve` has taken its id, so it gets another at its next event.
    process = ""  # The identity of the process with which the session ends.
    is_agents_process = False  # That is known to be the agent, which shows one session at a time.
    servers: list[str] = []  # The identities of its MCP servers.
    has_ended = False
    began_at = 0.0
    seen_at = 0.0  # When it last began or ended something.
    watched_at = 0.0  # When a server last looked at its inbox.
    folder = ""
    transcript = ""
    transcript_before = ""  # Of the session that was cleared to begin this one.
    mode = ""  # The vendor's name for its permissions.
    address = ""  # Where our plugin takes a wake-up.
    is_interactive = False
    is_working = False
    # Mail. A hook reads the folders of an inbox that is on this machine, and otherwise `waiting`.
    inbox_folders: list[str] = []
    row_file = ""
    waiting: list[str] = []
    told: list[str] = []  # The messages that its model has been told of.
    sent: list[str] = []  # The references of its latest messages.
    stalled_at = 0.0  # When a hook last waited in vain for the pool.
    # Waking.
    closed_because = ""  # Why no wake-up can reach it, as its server last found.
    cued_at = 0.0  # When a wake-up was sent that no hook has yet followed.
    wakes = 0  # Since the last prompt that was typed.

    def __init__(self, **fields: object) -> None:
        """Take the fields that have the right type."""
        for name, value in fields.items():
            is_sound = type(value) is type(getattr(Session, name, None))
            if is_sound and not (isinstance(value, list) and set(map(type, value)) - {str}):
                setattr(self, name, value)

    @property
    def is_live(self) -> bool:
        """Whether it has not ended, and its process runs. Unless that is surely its agent, so must a server."""
        if self.has_ended or (runs := is_alive(self.process)) is False:
            return False
        if runs is None:
            return abs(time.time() - max(self.seen_at, self.watched_at)) < _SECONDS_UNSEEN
        if self.name and (self.is_agents_process or not self.servers):
            return True
        return any(map(is_alive, self.servers))

    @property
    def is_watched(self) -> bool:
        """Whether a server keeps it reachable, and keeps `waiting` up to date."""
        is_recent = abs(time.time() - self.watched_at) < _SECONDS_UNSEEN
        return is_recent and any(is_alive(one) is not False for one in self.servers)

    def waiting_now(self) -> list[str]:
        """Return the names of its newest waiting messages, without asking any server."""
        if not self.inbox_folders:
            return self.waiting
        folders = filter(os.path.isdir, self.inbox_folders)
        return newest(name for one in folders for name in os.listdir(one) if name[0] != ".")

    def begin_turn(self, prompt: str, mode: object) -> None:
        """Record a prompt. It is a wake-up of ours, a notice of the agent's own, or the user's."""
        self.is_working, self.seen_at, self.cued_at = True, time.time(), 0.0
        self.mode = mode if isinstance(mode, str) else self.mode
        if CUE in prompt:
            self.wakes, self.told = self.wakes + 1, newest([*self.told, *self.waiting])
        elif not prompt.startswith(("<task-notification>", "Mail: ")):
            self.wakes = 0


def newest(names: Iterable[str]) -> list[str]:
    """Return the last few of some messages' names, which start with their time."""
    return sorted(set(names))[-_MOST_NAMES:]


def left_behind(sessions: list[Session], own: Session) -> list[Session]:
    """Return the last holder of each other id with the same base, if no live session has that id."""
    family = [one for one in sessions if (one.base, one.pool) == (own.base, own.pool)]
    taken = {own.id, *(one.id for one in family if one.id != own.id and one.is_live)}
    by_id = {one.id: one for one in sorted(family, key=lambda one: one.seen_at)}
    return [one for agent, one in by_id.items() if agent not in taken]


class Register:
    """The register of the repository that holds the folder `start`, by default the current one."""

    def __init__(self, start: object = None) -> None:
        self.folder = shared_folder("sessions", start)
        self._file = os.path.join(self.folder, "sessions.json")

    def read(self) -> list[Session]:
        """Return every session that is remembered."""
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            if is_private(self.folder):
                with open(self._file, "rb") as file:
                    return [Session(**fields) for fields in json.load(file)["sessions"]]
        return []

    @contextmanager
    def editing(self) -> Iterator[list[Session]]:
        """Yield the sessions under a lock, and then save them. In a read-only project, nothing is saved."""
        from tailseal._support.files import locked

        try:
            can_save = make_private(self.folder) and os.access(self.folder, os.W_OK)
        except OSError:
            can_save = False
        if not can_save:
            yield self.read()
            return
        with locked(os.path.join(self.folder, "lock"), _LOCK_SECONDS):
            yield (sessions := self.read())
            self._save(sessions)

    @contextmanager
    def changing(self, session: Session) -> Iterator[Session]:
        """As `editing`, for the present state of one session."""
        with self.editing() as sessions:
            yield next((one for one in sessions if one.key == session.key), session)

    def _save(self, sessions: list[Session]) -> None:
        """Replace the file, and forget the oldest sessions that have ended. It needs no sync."""
        if len(sessions) > _MOST_ENDED:
            by_age = sorted(sessions, key=lambda one: one.seen_at)
            last_holders = {(one.pool, one.id): one for one in by_age}.values()
            old = [one for one in by_age[:-_MOST_ENDED] if one not in last_holders]
            sessions = [one for one in sessions if one not in old or one.is_live]
        with open(f"{self._file}.new", "w", encoding="ascii") as file:
            file.write(json.dumps({"version": 1, "sessions": list(map(vars, sessions))}))
        os.replace(f"{self._file}.new", self._file)

    def session_of_this_shell(self) -> Session | None:
        """Return the session that is running this command, if any is.

        One agent can run another, so of several the latest is meant.
        """
        sessions = [one for one in self.read() if not one.has_ended]
        found = [one for one in sessions if one.name and os.environ.get(one.variable) == one.name]
        if unnamed := [one for one in sessions if one.is_agents_process and not one.variable]:
            above = set(map(identity_of, ancestors()))
            found += [one for one in unnamed if one.process in above]
        return max(found, key=lambda one: one.began_at, default=None)

    def remove(self) -> None:
        """Delete the register, unless a session is live."""
        if is_private(self.folder) and not any(one.is_live for one in self.read()):
            for name in os.listdir(self.folder):
                os.unlink(os.path.join(self.folder, name))
            os.rmdir(self.folder)
            with suppress(OSError):
                os.rmdir(os.path.dirname(self.folder))
