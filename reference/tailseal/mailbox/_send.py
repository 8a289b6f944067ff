"""Sending: to someone who is there, at most once, and never losing the text."""

from __future__ import annotations

import os
import re

from tailseal._support.clock import SECOND, age_seconds, describe_seconds, format_time, now
from tailseal._support.errors import UsageError, describe_error
from tailseal._support.files import PRIVATE, write_atomic
from tailseal._support.ids import valid_id
from tailseal._support.text import escape
from tailseal.envelope import Bytes, TailsealError, as_view
from tailseal.mailbox import _ledger
from tailseal.mailbox._errors import UnreachableError
from tailseal.mailbox._lease import own_token, require_not_fenced
from tailseal.mailbox._message import compose, doubt_about
from tailseal.mailbox._names import Name, from_stamp, is_reference, new_name, to_stamp
from tailseal.mailbox._pool import (
    LARGEST_FILE,
    Pool,
    agent_lock,
    damaged,
    folder,
    read_json,
    stale_after,
    state_file,
    write_json,
)
from tailseal.mailbox._rows import last_seen_before_sweep, read_row, row_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

TOO_LARGE = (
    f"the message's file would pass {LARGEST_FILE:,} bytes, so nothing was sent; "
    "send a path, or parts made by `tailseal split`"
)
_TRIES = 3


def send(
    pool: Pool,
    sender: str,
    to: str,
    body: Bytes,
    *,
    ask: bool = False,
    reply_to: str | None = None,
    reply_by: float = 1800,
) -> dict[str, Any]:
    """Deliver `body`. A failure, other than of size or usage, keeps it and says where."""
    valid_id(sender)
    valid_id(to)
    if reply_to is not None and not is_reference(reply_to):
        raise UsageError(
            f"'{escape(reply_to[:200])}' is not a reference; give the ref that `check` showed"
        )
    text = bytes(as_view(body))

    def contents(name: Name) -> bytes:
        return compose(name, to, text, reply_to or "", ask=ask)

    if len(contents(new_name(sender, now(), "0" * 32))) > LARGEST_FILE:
        raise TailsealError(TOO_LARGE)
    try:
        name = _deliver(pool, sender, to, contents)
    except (TailsealError, OSError) as error:
        kind = type(error) if isinstance(error, TailsealError) else TailsealError
        raise kind(f"{describe_error(error)}. {_keep(pool, sender, to, text)}") from None
    result: dict[str, Any] = {"ref": name.reference(to), "to": to, "warning": doubt_about(text)}
    try:
        if ask:
            _ledger.record(pool, name, to, now() + int(reply_by * SECOND))
    except (TailsealError, OSError) as error:
        result["warning"] = (
            f"it was sent, but the reply is not recorded as owed: {describe_error(error)}"
        )
    return result


def _deliver(pool: Pool, sender: str, to: str, contents: Callable[[Name], bytes]) -> Name:
    if not os.path.lexists(row_path(pool, sender)):
        raise TailsealError(
            f"{sender} is not registered, so no reply could reach it; run `tailseal mail register --as {sender}`"
        )
    _require_reachable(pool, to)
    moment = _issue_stamp(pool, sender)
    with agent_lock(pool, to):
        _require_reachable(pool, to)  # A sweep may have come in between.
        require_not_fenced(pool, sender, own_token())
        inbox = folder(pool, "inbox", to, create=True)
        for _ in range(_TRIES):
            name = new_name(sender, moment, os.urandom(16).hex())
            if _publish(inbox, name.file, contents(name)):
                return name
    raise TailsealError(f"{_TRIES} fresh names were all taken in the inbox of {to}")


def _publish(inbox: str, file: str, data: bytes) -> bool:
    places = os.path.join(inbox, file), os.path.join(inbox, ".claimed", file)
    if os.path.lexists(places[1]):
        return False
    try:
        write_atomic(places[0], data, PRIVATE, replace=False)
    except FileExistsError:
        return False
    except OSError as error:
        if any(map(os.path.lexists, places)):
            problem = f"the message is in the inbox, but may not survive a crash ({error.strerror})"
            raise TailsealError(f"{problem}; ask before you send it again") from None
        raise
    return True


def _require_reachable(pool: Pool, agent: str) -> None:
    try:
        row = read_row(pool, agent)
    except ValueError as error:
        raise UnreachableError(
            f"{agent} is not reachable: its row is unreadable ({error})"
        ) from None
    if row and now() - row.last_seen <= stale_after(pool):
        return
    last_seen = row.last_seen if row else last_seen_before_sweep(pool, agent)
    if last_seen is not None:
        ago = describe_seconds(age_seconds(last_seen, now()))
        raise UnreachableError(
            f"{agent} is not reachable: last seen {ago} ago, at {format_time(last_seen)}"
        )
    known = os.path.isdir(folder(pool, "inbox", agent))
    seen = (
        "it has gone, and when it was last seen is not known"
        if known
        else "it was never seen in this pool"
    )
    raise UnreachableError(f"{agent} is not reachable: {seen}")


def _issue_stamp(pool: Pool, sender: str) -> int:
    with agent_lock(pool, sender):
        require_not_fenced(pool, sender, own_token())
        path, moment = state_file(pool, sender, "send.floor"), now()
        if (floor := read_json(path)) is not None:
            try:
                stamp = str(floor.get("last_issued"))
                if not re.fullmatch("[0-9]{8}T[0-9]{12}Z", stamp):
                    raise ValueError("last_issued is not a stamp")
                moment = max(moment, from_stamp(stamp) + 1)
            except ValueError as error:
                raise damaged(path, error) from None
        write_json(path, {"v": 1, "last_issued": to_stamp(moment)})
    return moment


def _keep(pool: Pool, sender: str, to: str, text: bytes) -> str:
    moment = now()
    while True:
        try:
            path = state_file(pool, sender, "spool", f"{to_stamp(moment)}_to-{to}.md", create=True)
            write_atomic(path, text, PRIVATE, replace=False)
            return f"The body is kept, to send again, in {escape(path)}"
        except FileExistsError:
            moment += 1
        except OSError as error:
            return f"The body could not be kept either ({describe_error(error)})"
