"""A server's watch on a session's inbox: it keeps the hooks informed, and wakes the agent when that is idle.

A hook has no time to ask a NATS server, so the watch copies the names of waiting mail into the register.

A *wake-up* is a fixed line, given to the agent by a route that needs no keys. It holds nothing of the mail.
No second one is sent until the agent's hook has shown that the first arrived.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from tailseal._support.errors import Trouble, describe_error
from tailseal.agents import vendor_named
from tailseal.agents.callers import shows_a_user, was_started_by_daemon
from tailseal.agents.tools import timed_cue
from tailseal.agents.vendor import WakeRoute
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context
from tailseal.mailbox._sessions.record import MOST_WAKES, record_of
from tailseal.mailbox._stores.protocol import Key, Kind
from tailseal.sessions.register import Register, Session, left_behind, newest

_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_BETWEEN_BEATS = 2
_SECONDS_OF_SILENCE = 3  # Only after these is the agent asked whether its turn was interrupted.
_SECONDS_BEFORE_RETRY = 30
_SECONDS_HIDDEN = 70  # For 60, a daemon keeps a session that its terminal has left.


def waiting_for(context: Context, agent: str) -> list[str]:
    """Return the names of an agent's newest unread and unacknowledged messages."""
    inbox = context.store.inbox(agent)
    listing = inbox.listing() if inbox.exists() else None
    return newest(name.file for name in (*listing.unread, *listing.claimed)) if listing else []


class Watch:
    """Watches the inbox of one id, for whichever session `holder` returns."""

    def __init__(
        self, context: Context, register: Register, agent: str, holder: Callable[[], Session | None]
    ) -> None:
        self._context, self._register, self._agent, self._holder = context, register, agent, holder
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._trouble = Trouble(context.notices)
        self._waiting: list[str] = []
        self._published: object = None
        self._next_beat = self._failed_at = 0.0
        self._failure = ""

    def start(self) -> None:
        """Take the first look at once, so that a sender finds the session described."""
        try:
            self._waiting = waiting_for(self._context, self._agent)
            self._look(may_wake=False)
        except (TailsealError, OSError) as error:
            self._tell(error)
        self._thread.start()

    def stop(self) -> None:
        self._is_over.set()
        self._thread.join(_SECONDS_BETWEEN_BEATS)

    def _run(self) -> None:
        while not self._is_over.is_set():
            try:
                with self._context.store.inbox(self._agent).watch(
                    _SECONDS_BETWEEN_LOOKS
                ) as has_changed:
                    while not self._is_over.is_set():
                        self._step(has_changed(_SECONDS_BETWEEN_LOOKS))
            except (TailsealError, OSError) as error:
                self._tell(error)
                self._is_over.wait(_SECONDS_BETWEEN_BEATS)

    def _step(self, has_changed: bool) -> None:
        began = time.monotonic()
        # An ack is no change that a server announces.
        if has_changed or (self._waiting and began >= self._next_beat):
            self._waiting = waiting_for(self._context, self._agent)
        rest = 4 * (time.monotonic() - began)  # A long inbox must not keep a processor busy.
        if not self._is_over.is_set():
            self._look(may_wake=True)
        self._is_over.wait(min(rest, _SECONDS_BETWEEN_BEATS))

    def _tell(self, error: TailsealError | OSError) -> None:
        self._trouble.tell(
            f"the inbox of {self._agent} could not be watched: {describe_error(error)}"
        )

    def _look(self, *, may_wake: bool) -> None:
        """Bring the register and the pool's record up to date, and wake the session if that is due."""
        if (session := self._holder()) is None:
            return
        is_due = may_wake and self._is_wake_due(session)
        if is_due or session.waiting != self._waiting or time.monotonic() >= self._next_beat:
            self._next_beat = time.monotonic() + _SECONDS_BETWEEN_BEATS
            session, address = self._update(session, may_wake=may_wake)
            if address:
                self._wake(session, address)
        if (record := record_of(session, self._register)) != self._published:
            self._context.write_json(Key(Kind.SESSION, self._agent), record)
            self._published = record

    def _is_wake_due(self, session: Session) -> bool:
        """Whether the session is idle, may be woken, and has not heard of some mail. `serve` does its own."""
        is_held = session.is_working or session.lease or session.cued_at or session.closed_because
        return (
            not is_held
            and session.wakes < MOST_WAKES
            and not set(self._waiting) <= set(session.told)
        )

    def _update(self, seen: Session, *, may_wake: bool) -> tuple[Session, str | None]:
        """Write what was found into the register. Return the session, and where to wake it if we are to."""
        address, closed_because = self._route(seen)
        is_silent = seen.is_working and time.time() - seen.seen_at > _SECONDS_OF_SILENCE
        was_interrupted = is_silent and seen.vendor and vendor_named(seen.vendor).is_idle(seen)
        ended = (one for one in left_behind(self._register.read(), seen) if not one.inbox_folders)
        their_mail = {one.key: waiting_for(self._context, one.id) for one in ended}
        with self._register.editing() as sessions:
            for one in sessions:
                one.waiting = their_mail.get(one.key, one.waiting)
            session = next((one for one in sessions if one.key == seen.key), seen)
            session.waiting, session.watched_at = self._waiting, time.time()
            session.closed_because = closed_because
            if was_interrupted and session.seen_at == seen.seen_at:
                session.is_working = False
            if not (may_wake and self._is_wake_due(session)):
                return session, None
            session.cued_at = time.time()
            return session, address

    def _route(self, session: Session) -> WakeRoute:
        """Return where the session takes a wake-up, or else why it takes none."""
        if self._failure and time.monotonic() - self._failed_at < _SECONDS_BEFORE_RETRY:
            return WakeRoute(None, self._failure)
        if not (session.vendor and (session.is_interactive or shows_a_user(session))):
            return WakeRoute(
                None, "it is not known to be interactive, and only such a session is woken"
            )
        if self._may_be_hidden(session):
            return WakeRoute(None, "its terminal may just have gone on to a new session")
        return vendor_named(session.vendor).wake_route(session)

    def _may_be_hidden(self, session: Session) -> bool:
        """Whether its daemon has lately opened a session that no terminal is known to show.

        That may have taken this one's place, which would then work where nobody sees it.
        """
        if not was_started_by_daemon(session.vendor):
            return False
        shown = {one.name for one in self._register.read() if one.is_live and shows_a_user(one)}
        since = max(session.seen_at, time.time() - _SECONDS_HIDDEN)
        opened = vendor_named(session.vendor).sessions_of_server()
        return any(at > since for name, at in opened.items() if name not in {*shown, session.name})

    def _wake(self, session: Session, address: str) -> None:
        try:
            vendor_named(session.vendor).send_to_open_session(address, timed_cue())
        except (TailsealError, OSError) as error:
            self._failure = f"it could not be woken ({describe_error(error)})"
            self._failed_at = time.monotonic()
            with self._register.changing(session) as present:
                present.cued_at, present.closed_because = 0.0, self._failure
