"""Which sessions hold an agent's work, where the user has not said.

The newest is not always the one. A *one-off* is a headless run of a single prompt that changed no file,
such as `claude -p "what does this mean?"`. And the conversation before a `/clear` is part of the same work.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import filterfalse

from tailseal._support.clock import HOUR, SECOND, parse_time
from tailseal.agents.transcript import Transcript
from tailseal.agents.vendor import SessionId, Vendor
from tailseal.sessions.register import Session

_LONGEST_PAUSE = (
    4 * 24 * HOUR * 1000
)  # In nanoseconds. Work that is older does not outrank a one-off.
_LONGEST_BEFORE_A_CLEAR = 2 * HOUR * 1000
_LARGEST_EMPTY = 100_000  # In bytes, of a transcript in which nothing was said.
_AROUND_A_CLEAR = 10 * SECOND * 1000
_MOST_READ = 20


def where_the_work_was(
    vendor: Vendor, newest_first: Iterable[SessionId], registered: Mapping[SessionId, Session]
) -> SessionId | None:
    """Return the newest session that is no one-off. Failing that, the newest that ran a command, or the newest."""
    one_offs: dict[SessionId, int] = {}  # And how likely each is to be meant.
    for session in newest_first:
        newest = next(iter(one_offs), session)
        pause = (vendor.modified(newest) or 0) - (vendor.modified(session) or 0)
        if pause > _LONGEST_PAUSE or len(one_offs) == _MOST_READ:
            break
        if _is_empty(vendor, session, registered.get(session)):
            one_offs[session] = -1
            continue
        transcript = _if_one_off(vendor, session, registered.get(session))
        if transcript is None:
            return session
        one_offs[session] = bool(transcript.audit.entries)
    return max(one_offs, key=one_offs.__getitem__, default=None)


def _is_empty(vendor: Vendor, session: SessionId, known: Session | None) -> bool:
    """Whether a session is over, and nothing was said in it, nor in one that it follows."""
    is_small = os.path.isfile(session) and os.path.getsize(session) < _LARGEST_EMPTY
    if (
        not is_small
        or (known and (known.is_live or known.transcript_before))
        or vendor.cleared_at(session)
    ):
        return False
    transcript = vendor.read(session)
    has_nothing = transcript and not (transcript.messages or transcript.problems or transcript.gaps)
    return bool(has_nothing and not vendor.address_of_open_session(session))


def _if_one_off(vendor: Vendor, session: SessionId, known: Session | None) -> Transcript | None:
    """Return a session's transcript if it is a one-off that is over."""
    if known and (known.is_interactive or known.is_live):
        return None
    if (
        not (known or vendor.began_headless(session))
        or (transcript := vendor.read(session)) is None
    ):
        return None
    prompts = sum(one.role == "user" and not one.doubtful for one in transcript.messages.values())
    has_edit = any(one.kind == "edit" for one in transcript.audit.entries.values())
    return None if prompts > 1 or has_edit else transcript


def cleared_before(
    vendor: Vendor,
    session: SessionId,
    others: Iterable[SessionId],
    registered: Mapping[SessionId, Session],
) -> list[SessionId]:
    """Return the conversations that the user cleared on the way to a session, oldest first."""
    chain, candidates = [session], None
    while len(chain) <= _MOST_READ:
        before = None
        if (known := registered.get(chain[-1])) and known.transcript_before:
            before = vendor.identify(known.transcript_before)
        elif cleared_at := vendor.cleared_at(chain[-1]):
            candidates = list(others) if candidates is None else candidates
            before = _last_written_by(vendor, cleared_at, set(candidates) - set(chain))
        if before is None or before in chain or vendor.modified(before) is None:
            break
        chain.append(before)
    return chain[:0:-1]


def _last_written_by(vendor: Vendor, time: str, sessions: Iterable[SessionId]) -> SessionId | None:
    """Return the session that was last written closest to a time, and not well after it."""
    with suppress(ValueError):
        moment = parse_time(time) * 1000
        distances = {one: moment - (vendor.modified(one) or 0) for one in sessions}
        near = [
            one for one in distances if -_AROUND_A_CLEAR < distances[one] < _LONGEST_BEFORE_A_CLEAR
        ]
        return min(filterfalse(vendor.began_headless, near), key=lambda one: abs(distances[one]))
    return None
