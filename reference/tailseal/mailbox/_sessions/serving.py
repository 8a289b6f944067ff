"""`SessionServer`: what an MCP server does for the sessions that it serves."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial

from tailseal._support.errors import Notices, Trouble, describe_error
from tailseal._support.process_table import identity_of, pid_in, started_at
from tailseal.agents import vendor_named
from tailseal.agents.callers import caller_of, shows_a_user, was_started_by_daemon
from tailseal.agents.commands import vendor_of_client
from tailseal.envelope import TailsealError
from tailseal.mailbox._service import Mailbox
from tailseal.mailbox._sessions.service import Sessions
from tailseal.mailbox._sessions.watching import Watch
from tailseal.sessions.joining import Caller
from tailseal.sessions.register import Session

_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_BETWEEN_TRIES = 2
_SECONDS_NEW = 150  # After a session was opened, its server has started, and its terminal is free.
_SECONDS_FOR_NEXT_SESSION = 2  # After /clear, the next one begins within these.


class SessionServer:
    """Keeps each session that this process serves reachable and watched, under the id that it has just now.

    `mailbox` has the id and the pool that the settings give. `folder` is where the agent started us.
    """

    def __init__(self, mailbox: Mailbox, vendor: str | None, project: str, folder: str) -> None:
        self.sessions = Sessions(mailbox, vendor or "", project)
        self._vendor = vendor_named(vendor) if vendor else None
        self._folder, self._is_served = folder, bool(mailbox._token)
        self._me = identity_of(os.getpid())
        self._trouble = Trouble(Notices(mailbox._on_notice))
        self._attended: dict[tuple[str, str], ExitStack] = {}  # By pool and id.
        self._lock, self._is_over = threading.RLock(), threading.Event()
        self._refusal = "the client has not said who it is"
        self._has_begun = False
        self._is_shared = bool(vendor) and was_started_by_daemon(vendor or "")

    def begin(self, client: str) -> Session | None:
        """Take up a session for the client of that name, and return it if it is known yet."""
        with self._lock:
            if not self._has_begun:
                self._has_begun = True
                self._refusal = self._refusal_of(client)
                if not self._refusal:
                    has_joined = self._try_to_join()
                    threading.Thread(target=self._follow, args=[has_joined], daemon=True).start()
            return self._latest()

    def _refusal_of(self, client: str) -> str:
        """Return why this client may not act under the id. One agent can load another's settings."""
        other, vendor = vendor_of_client(client), self.sessions.vendor
        if self._is_served or not vendor or other in (None, vendor):
            return ""
        return (
            f"this server was set up for {vendor}, so {other} has no id here, and no mail or handoffs; "
            "give it a server of its own, as `tailseal setup` does"
        )

    def _try_to_join(self) -> bool:
        """Join the sessions that use this server, as far as they can be told. Return False to try again."""
        try:
            if self._is_shared:
                self._join_the_daemons_sessions()
            elif not self._is_a_subagents(caller := self._caller(self._first_name())):
                self._join(caller)
        except (TailsealError, OSError) as error:
            self._trouble.tell(f"the agent cannot be kept reachable: {describe_error(error)}")
            return False
        return True

    def _first_name(self) -> str:
        """Return the name of the session that started us, unless we have one or it is not known."""
        opened = self._vendor.sessions_of_server() if self._vendor and not self._served() else {}
        return min(opened, key=lambda name: opened[name], default="")

    def _is_a_subagents(self, caller: Caller) -> bool:
        """Whether the agent's process has a session, and that has a server already."""
        beside = (
            one for one in self.sessions.register.read() if one.process == caller.agents_process
        )
        others = (one for one in beside if one.is_live and self._me not in one.servers)
        return any(one.is_working and one.is_watched for one in others)

    def _join_the_daemons_sessions(self) -> None:
        """Join each that has no server: those that a hook has named, and those of a terminal that has just opened.

        A daemon starts one server for all its sessions in a project, and also has other projects' sessions.
        """
        assert self._vendor
        opened = self._vendor.sessions_of_server()
        live = [one for one in self.sessions.register.read() if one.is_live]
        for one in live:
            is_ours = one.name in opened and self.sessions.has_seat(one)
            if (is_ours and not one.servers) or (self._me in one.servers and one.needs_new_id):
                self._join(self._caller(one.name))
        recent = {name: at for name, at in opened.items() if time.time() - at < _SECONDS_NEW}
        new = recent.keys() - {one.name for one in live}
        unplaced = [one for one in live if self._me in one.servers and not shows_a_user(one)]
        if new or unplaced:
            caller = self._caller("")
            for terminal in set(caller.processes[:-1]) - {one.process for one in live}:
                began = started_at(pid_in(terminal))
                if len(unplaced) == 1 and began < unplaced[0].began_at:
                    with self.sessions.register.changing(unplaced[0]) as session:
                        session.process = terminal  # It took the place of that terminal's last.
                    return
                if len(its := [name for name in new if recent[name] > began - 0.1]) == 1:
                    self._join(caller._replace(name=its[0], processes=[terminal]))
                    return

    def _caller(self, name: str) -> Caller:
        return caller_of(self.sessions.vendor, name, self._folder, is_server=True)

    def _join(self, caller: Caller) -> Session:
        def place(session: Session) -> None:
            session.folder = session.folder or self._folder

        with self._lock:
            session = self.sessions.join(caller, place)
            self._attend(session)
        return session

    def session_of_call(self, meta: Mapping[str, object]) -> tuple[Session, bool]:
        """Return the session that is calling a tool, and whether the caller is its subagent."""
        if self._refusal:
            raise TailsealError(self._refusal)
        name, is_subagent = self._vendor.session_of_call(meta) if self._vendor else ("", False)
        return self._join(self._caller(name or self._first_name())), is_subagent

    def id_of_call(self, meta: Mapping[str, object]) -> str:
        """Return the calling session's id. While the pool cannot be found, that is the base."""
        try:
            return self.session_of_call(meta)[0].id
        except (TailsealError, OSError):
            if self._refusal or self.sessions.register.read():
                raise
        return self.sessions.base

    def folder_of_call(self, meta: Mapping[str, object]) -> str:
        """Return the folder in which the calling session works. It needs no pool."""
        name = self._vendor.session_of_call(meta)[0] if self._vendor else ""
        named = (one for one in self.sessions.register.read() if name and one.name == name)
        session = next(named, None) or self._latest()
        return session.folder if session else self._folder

    def _served(self) -> list[Session]:
        return [one for one in self.sessions.register.read() if self._me in one.servers]

    def _latest(self) -> Session | None:
        return max(self._served(), key=lambda one: one.seen_at, default=None)

    def _holder(self, key: tuple[str, str]) -> Session | None:
        return next((one for one in self._served() if (one.pool, one.id) == key), None)

    def _attend(self, session: Session) -> None:
        """Begin to keep a session's id reachable and watched, unless we do already."""
        key = session.pool, session.id
        if key not in self._attended and not self._is_over.is_set():
            mailbox = self.sessions.mailbox(session)
            stack = self._attended[key] = ExitStack()
            stack.callback(self._publish_last_holder, key)
            stack.enter_context(mailbox.attend(vendor=self.sessions.vendor or None))
            holder: Callable[[], Session | None] = partial(self._holder, key)
            watch = Watch(mailbox._context(), self.sessions.register, session.id, holder)
            watch.start()
            stack.callback(watch.stop)

    def _publish_last_holder(self, key: tuple[str, str]) -> None:
        holders = [one for one in self.sessions.register.read() if (one.pool, one.id) == key]
        if holders and not any(one.is_live for one in holders):
            with suppress(TailsealError, OSError):
                self.sessions.publish(max(holders, key=lambda one: one.seen_at))

    def _follow(self, has_joined: bool) -> None:
        """Follow the register, in which hooks end sessions, begin others and change ids."""
        while not self._is_over.wait(
            _SECONDS_BETWEEN_LOOKS if has_joined else _SECONDS_BETWEEN_TRIES
        ):
            with self._lock, suppress(TailsealError, OSError):
                if self._is_over.is_set():
                    return
                if (
                    self._is_shared
                    or not has_joined
                    or any(one.needs_new_id for one in self._served())
                ):
                    has_joined = self._try_to_join()
                elif orphan := self._left_by_other_process():
                    self._join(self._caller(orphan.name))
                if self.sessions.register.read():
                    self._attend_only(self._served())

    def _left_by_other_process(self) -> Session | None:
        """Return our session, if it was open in two processes, and has ended with the other one."""
        latest = self._latest()
        if latest is None or latest.is_live or not latest.name:
            return None
        ours = self._caller(latest.name).agents_process
        has_another = any(one.process == ours for one in self.sessions.register.read())
        return latest if ours and not has_another else None

    def _attend_only(self, served: list[Session]) -> None:
        wanted = set()
        for one in served:
            if one.is_live or time.time() - one.seen_at < _SECONDS_FOR_NEXT_SESSION:
                wanted.add((one.pool, one.id))
                self._attend(one)
        for key in self._attended.keys() - wanted:
            self._attended.pop(key).close()

    def end(self) -> None:
        """Leave every session. One that has no other server ends."""
        with self._lock:
            self._is_over.set()
            with suppress(TailsealError, OSError):
                if self._served():
                    with self.sessions.register.editing() as sessions:
                        for one in (one for one in sessions if self._me in one.servers):
                            one.servers = [other for other in one.servers if other != self._me]
                            one.has_ended, one.seen_at = (
                                one.has_ended or not one.servers,
                                time.time(),
                            )
            for stack in self._attended.values():
                stack.close()
