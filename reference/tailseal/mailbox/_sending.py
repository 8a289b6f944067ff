"""Sending: to someone who is there, at most once, and never losing the text.

A message's name starts with a *stamp*, and readers sort by it. A clock can step back, so each
sender keeps a *floor*, the last stamp that it issued, and its next stamp is always later than that.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from tailseal._support import clock
from tailseal._support.clock import (
    SECOND,
    age_seconds,
    describe_seconds,
    format_time,
    is_future,
    valid_seconds,
)
from tailseal._support.errors import UsageError, describe_error
from tailseal._support.files import PRIVATE, scratch_file, sync_file, sync_folder
from tailseal._support.reading import read_limited
from tailseal._support.text import escape
from tailseal.envelope import Bytes, Source, TailsealError, as_view
from tailseal.mailbox import _obligations
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._errors import UnreachableError, not_known
from tailseal.mailbox._leases import require_not_fenced
from tailseal.mailbox._message import compose, doubt_about
from tailseal.mailbox._names import (
    STAMP,
    Name,
    from_stamp,
    is_reference,
    new_name,
    to_stamp,
)
from tailseal.mailbox._presence import presence
from tailseal.mailbox._sessions.record import (
    addressee_of_reply,
    note_sent,
    session_status,
    share_a_base,
    stored_record,
    warning_for_sender,
)
from tailseal.mailbox._stores.protocol import LARGEST_MESSAGE, Edit, Key, Kind, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from tailseal.mailbox._results import SendOutcome, SendResult

_TOO_LARGE = (
    f"the message's file would pass {LARGEST_MESSAGE:,} bytes, so nothing was sent; "
    "send a path, or parts made by `tailseal split`"
)
_DEFAULT_REPLY_SECONDS = 1800
_RANDOM_BYTES = 16
_NAMES_TO_TRY = 3
_MOST_LISTED = 20


def send(
    context: Context,
    sender: str,
    to: str,
    body: Bytes | Source,
    *,
    ask: bool,
    reply_to: str | None,
    reply_by: float | None,
) -> SendResult:
    """Seal a text and deliver it to one recipient. If that fails, the text stays in the sender's spool."""
    _check_options(ask, reply_to, reply_by)
    text = _text_of(body)
    if reply_to:
        to = addressee_of_reply(context, sender, to, reply_to)

    def message_named(name: Name) -> bytes:
        return compose(name, to, text, reply_to or "", ask=ask)

    any_name = new_name(sender, 0, "00" * _RANDOM_BYTES)  # All are of one length.
    if len(message_named(any_name)) > LARGEST_MESSAGE:
        raise TailsealError(_TOO_LARGE)
    copy = SpooledText(context.store, sender, to, text)
    try:
        copy.write()
        name = _deliver(context, sender, to, message_named)
    except (TailsealError, OSError) as error:
        kind = type(error) if isinstance(error, TailsealError) else TailsealError
        raise kind(f"{describe_error(error)}. {copy.keep()}") from None
    except KeyboardInterrupt as interrupt:  # A send can wait long for a server.
        outcome = str(interrupt) or f"nothing was sent to {to}"
        raise KeyboardInterrupt(f"{outcome}. {copy.keep()}") from None
    copy.discard()
    # From here on no error is raised, since a caller that saw an error would send it again.
    warning = doubt_about(text)
    with suppress(TailsealError, OSError):
        note_sent(context, sender, name.reference(to))
    if ask:
        seconds = _DEFAULT_REPLY_SECONDS if reply_by is None else reply_by
        try:
            _obligations.record(context, name, to, due=context.now() + int(seconds * SECOND))
        except (TailsealError, OSError) as error:
            warning = f"it was sent, but the reply is not recorded as owed: {describe_error(error)}"
        except KeyboardInterrupt:
            sent = f"it was sent as {name.reference(to)}"
            raise KeyboardInterrupt(f"{sent}, but the reply may not be recorded as owed") from None
    with suppress(TailsealError, OSError, KeyboardInterrupt):
        if to != sender and (unnoticed := warning_for_sender(context, to, name)):
            warning = "; ".join(filter(None, [warning, escape(unnoticed)]))
    return {"ref": name.reference(to), "to": to, "warning": warning}


def send_to_each(
    context: Context,
    sender: str,
    recipients: Iterable[str],
    body: Bytes | Source,
    *,
    ask: bool,
    reply_to: str | None,
    reply_by: float | None,
) -> Iterator[SendOutcome]:
    """Send a text to each recipient, and yield each outcome.

    Each recipient gets a message of its own, so one failure does not stop the rest.
    """
    _check_options(ask, reply_to, reply_by)
    text = _text_of(body)
    for to in recipients:
        try:
            sent = send(context, sender, to, text, ask=ask, reply_to=reply_to, reply_by=reply_by)
        except TailsealError as error:
            code = error.exit_code
            yield {"to": to, "ref": None, "warning": None, "error": str(error), "exit_code": code}
        else:
            yield {**sent, "error": None, "exit_code": 0}


def _check_options(ask: bool, reply_to: str | None, reply_by: float | None) -> None:
    """Raise UsageError if the options for asking or replying are wrong."""
    if reply_by is not None:
        valid_seconds("reply_by", reply_by)
        if not ask:
            raise UsageError(
                "a time for the reply (--reply-by) needs a reply to be asked for (--ask)"
            )
    if reply_to is not None and not is_reference(reply_to):
        raise UsageError(
            f"'{escape(reply_to[:200])}' is not a reference; give the ref that `check` showed"
        )


def _text_of(body: Bytes | Source) -> bytes:
    """Return a body as bytes, reading it if it is a file."""
    if hasattr(body, "read"):
        return read_limited(body, LARGEST_MESSAGE, _TOO_LARGE)
    return bytes(as_view(body))


def _deliver(
    context: Context, sender: str, to: str, message_named: Callable[[Name], bytes]
) -> Name:
    """Put a message in a reachable agent's inbox under a new name, and return that name."""
    if not context.store.revision(Key(Kind.ROW, sender)):
        raise TailsealError(
            f"{sender} is not registered, so no reply could reach it; "
            f"run `tailseal mail register --as {sender}`"
        )
    _require_reachable(context, to)
    moment = _issue_stamp(context, sender)

    def require_nothing_has_changed() -> None:
        _require_reachable(context, to)
        require_not_fenced(context, sender)

    inbox = context.store.inbox(to)
    for _ in range(_NAMES_TO_TRY):
        # A name that is taken may be another message's, so it never means "already delivered".
        name = new_name(sender, moment, os.urandom(_RANDOM_BYTES).hex())
        message, now = message_named(name), context.now()
        try:
            if inbox.deliver(name, message, now, require_nothing_has_changed):
                return name
        except KeyboardInterrupt:
            raise KeyboardInterrupt(not_known(name.reference(to), to)) from None
    raise TailsealError(f"{_NAMES_TO_TRY} fresh names were all taken in the inbox of {to}")


def _require_reachable(context: Context, agent: str) -> None:
    """Raise UnreachableError, with the reason, unless the agent is reachable."""
    try:
        state, last_seen = presence(context, agent)
    except ValueError as error:
        raise UnreachableError(
            f"{agent} is not reachable: its row is unreadable ({error})"
        ) from None
    if state == "reachable":
        return
    if (session := session_status(context, agent)) and session["state"] == "ended":
        reason = "its session has ended"
    elif last_seen is not None and is_future(last_seen, context.now()):
        reason = f"it is said to have been seen in the future, at {format_time(last_seen)}"
    elif last_seen is not None:
        ago = describe_seconds(age_seconds(last_seen, context.now()))
        reason = f"last seen {ago} ago, at {format_time(last_seen)}"
    elif context.store.inbox(agent).exists():
        reason = "it has gone, and when it was last seen is not known"
    else:
        reason = f"it was never seen in this pool. {_who_is_reachable(context)}"
    if stored_record(context, agent) and (others := _other_sessions(context, agent)):
        reason += f". These sessions of that agent are reachable: {', '.join(others)}"
    raise UnreachableError(f"{agent} is not reachable: {reason}")


def _other_sessions(context: Context, agent: str) -> list[str]:
    """Return the reachable ids that share an id's base."""
    with suppress(ValueError):
        family = [
            one for one in context.store.agents_with(Kind.ROW) if share_a_base(context, one, agent)
        ]
        return [one for one in family if presence(context, one)[0] == "reachable"]
    return []


def _who_is_reachable(context: Context) -> str:
    """Return a sentence that lists the reachable agents, for a sender who may have mistyped an id."""
    reachable = []
    with context.store.reading_ahead(Kind.SETUP, Kind.ROW):
        for agent in context.store.agents_with(Kind.ROW):
            with suppress(ValueError, TailsealError, OSError):
                if presence(context, agent)[0] == "reachable":
                    reachable.append(agent)
            if len(reachable) > _MOST_LISTED:
                return f"These are reachable: {', '.join(reachable[:-1])} and more"
    return f"These are reachable: {', '.join(reachable)}" if reachable else "Nobody is reachable"


def _issue_stamp(context: Context, sender: str) -> int:
    """Return the time for a new message's stamp. The floor is raised first, so that a crash cannot repeat one."""
    moment = 0

    def raised_floor() -> Edit:
        nonlocal moment
        require_not_fenced(context, sender)
        floor, moment = read_floor(context, sender), context.now()
        if floor is not None:
            moment = max(moment, floor + 1)
        return Edit(as_json({"v": 1, "last_issued": to_stamp(moment)}))

    context.store.update(Key(Kind.FLOOR, sender), raised_floor)
    return moment


def read_floor(context: Context, sender: str) -> int | None:
    """Return the last stamp that a sender issued, if any."""
    key = Key(Kind.FLOOR, sender)
    floor = context.read_json(key)
    if floor is None:
        return None
    stamp = str(floor.get("last_issued"))
    if not re.fullmatch(STAMP, stamp):
        raise context.damaged(key, "last_issued is not a stamp")
    try:
        return from_stamp(stamp)
    except ValueError as error:
        raise context.damaged(key, error) from None


# A sender's *spool*: the folder that holds the text of each message until it is delivered.
#
# The text goes there before the first attempt, so it survives even if the sender is killed.


class SpooledText:
    """The copy of one message's text in its sender's spool."""

    def __init__(self, store: Store, sender: str, to: str, text: bytes) -> None:
        self._store, self._sender, self._to, self._text = store, sender, to, text
        self._path: str | None = None

    def write(self) -> None:
        """Write the copy, without the cost of a sync. A failure here must not stop the send."""
        with suppress(TailsealError, OSError):
            self._path = self._new_file()

    def discard(self) -> None:
        """Remove the copy of a message that was delivered."""
        if self._path:
            with suppress(OSError):
                os.unlink(self._path)

    def keep(self) -> str:
        """Make the copy durable after a failed send. Return a sentence that says where it is."""
        try:
            path = self._path or self._new_file()
            with open(path, "ab") as file:
                sync_file(file)
            sync_folder(os.path.dirname(path))
        except (TailsealError, OSError) as error:
            return f"The body could not be kept either ({describe_error(error)})"
        return f"The body is kept, to send again, in {escape(path)}"

    def _new_file(self) -> str:
        """Write the text to a new file in the spool, and return its path."""
        folder, now = self._store.spool_folder(self._sender), clock.now()
        with scratch_file(os.path.join(folder, ""), PRIVATE) as (scratch, file):
            file.write(self._text)
            file.flush()
            while True:
                path = os.path.join(folder, f"{to_stamp(now)}_to-{self._to}.md")
                with suppress(FileExistsError):
                    os.link(scratch, path)
                    return path
                now += 1
