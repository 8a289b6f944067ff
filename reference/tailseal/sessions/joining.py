"""Finds the session that a hook or a server belongs to, or adds one, and gives it its id.

    the session                                      its id
    runs under `serve`                               that of the lease
    is resumed                                       the one that it had, if that is free
    follows another in its process, as after /clear  that one's
    is alone                                         the base
    is any other                                     one that no session has had, or else the longest unused

Ids are not reused at once, so that a session which is resumed finds its own, and its mail.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from tailseal._support.ids import LONGEST_ID
from tailseal._support.process_table import is_alive
from tailseal.sessions.register import Session

USUAL_IDS = 9  # Higher numbers are used only while that many sessions are live.


class Caller(NamedTuple):
    """What a hook or a server knows of its session."""

    vendor: str
    name: str  # Empty if the vendor has not said.
    # The identities of the processes that may be the session's, the likeliest first.
    processes: Sequence[str]
    # The one of those that is known to be the agent, and to be the only one that can have started this.
    agents_process: str = ""
    server: str = ""  # The caller's own identity, if it is a server.


class Seat(NamedTuple):
    """Whom settings, or `serve`, tell a session to be."""

    base: str
    pool: str
    lease: str = ""


def numbered_ids(base: str) -> Iterator[str]:
    """Yield the ids that a base's sessions can have."""
    yield base
    for number in count(2):
        yield f"{base[: LONGEST_ID - len(f'-{number}')]}-{number}"


def join(
    sessions: list[Session],
    caller: Caller,
    seat: Seat,
    served: Seat | None,
    is_anothers: Callable[[Seat, str], bool],
) -> Session:
    """Return the caller's session, live and with an id. Hold the register's lock.

    `is_anothers` says whether an id is in use by something that this register does not know of.
    """
    own = [one for one in sessions if one.vendor == caller.vendor]
    session = _known(own, caller)
    was_live = session is not None and session.is_live
    if session is None:
        sessions.append(session := Session(key=os.urandom(6).hex(), vendor=caller.vendor))
    earlier = None if was_live else _take_process(session, own, caller)
    if earlier and not session.name and (earlier.is_agents_process or earlier.has_ended):
        session.transcript_before = earlier.transcript or earlier.transcript_before
    session.name, session.has_ended = caller.name or session.name, False
    session.servers = [one for one in session.servers if is_alive(one)]
    if caller.server not in ("", *session.servers):
        session.servers = [*session.servers, caller.server]

    others = [one for one in sessions if one is not session and one.is_live]
    if served and not any(one.lease == served.lease for one in others):
        seat = served
    is_seated = seat == (session.base, session.pool, session.lease) and not session.needs_new_id
    if not (was_live and is_seated):
        session.id = _choose_id(session, earlier, sessions, seat, is_anothers)
        session.base, session.pool, session.lease = seat
        session.seen_at, session.needs_new_id = time.time(), False
        for one in others:
            if (one.id, one.pool) == (session.id, session.pool):
                one.needs_new_id = True
    return session


def _known(sessions: list[Session], caller: Caller) -> Session | None:
    """Return the caller's session, if the register has it."""
    if caller.name:
        named = next((one for one in sessions if one.name == caller.name), None)
        unnamed = (one for one in sessions if not one.name and one.process in caller.processes)
        return named or next((one for one in unnamed if one.is_live), None)
    latest_first = sorted(sessions, key=lambda one: one.seen_at, reverse=True)
    own = next((one for one in latest_first if caller.server in one.servers), None)
    beside = (one for one in latest_first if one.process in caller.processes and not one.has_ended)
    return own or next(
        (one for one in beside if one.name and not any(map(is_alive, one.servers))), None
    )


def _take_process(session: Session, sessions: list[Session], caller: Caller) -> Session | None:
    """Give a new or resumed session its process. Return the session that it follows there, if any."""
    others = [one for one in sessions if one is not session]
    busy = {one.process for one in others if one.name and one.is_live}
    free = (one for one in caller.processes if one not in busy)
    session.process = caller.agents_process or next(free, caller.processes[-1])
    session.is_agents_process = bool(caller.agents_process)
    session.began_at, session.is_working, session.cued_at = time.time(), False, 0.0
    session.told = []
    # A server does not hear that its agent has changed session, so the new one inherits it.
    before = [
        one
        for one in others
        if one.process == session.process
        and (one.has_ended or (caller.name and (caller.agents_process or not one.name)))
        and (not one.has_ended or any(map(is_alive, one.servers)))
    ]
    for one in before:
        session.servers, one.servers, one.has_ended = [*session.servers, *one.servers], [], True
    return max(before, key=lambda one: one.seen_at, default=None)


def _choose_id(
    session: Session,
    earlier: Session | None,
    sessions: list[Session],
    seat: Seat,
    is_anothers: Callable[[Seat, str], bool],
) -> str:
    """Return the id for a session, by the table above."""
    if seat.lease:
        return seat.base
    in_pool = sorted((one for one in sessions if one.pool == seat.pool), key=lambda s: s.seen_at)
    live = [one for one in in_pool if one is not session and one.is_live]
    last_used = {one.id: one.seen_at for one in in_pool if one.name}
    ids = numbered_ids(seat.base)
    usual = [next(ids) for _ in range(USUAL_IDS)]
    wanted = [one.id for one in (session, earlier) if one and (one.base, one.pool) == seat[:2]]
    wanted += [seat.base] * (not any(one.base == seat.base for one in live))
    wanted += sorted(usual, key=lambda agent: last_used.get(agent, 0))
    taken = {one.id for one in live}
    candidates = (agent for some in (wanted, ids) for agent in some if agent not in taken)
    return next(agent for agent in candidates if not is_anothers(seat, agent))
