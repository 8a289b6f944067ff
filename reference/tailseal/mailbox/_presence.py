"""Who is there. An agent's *row* says when it was last seen, and so means "reachable about now".

Only `register`, a hook, `serve` and an attendant refresh a row, since only they show that someone
will look at the inbox again. An agent that stops doing so needs no goodbye:

    reachable  --(an hour passes)-->  stale  --(a sweep removes the row)-->  gone

A send to an agent that is stale or gone fails. Its inbox stays, for when it registers again.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from tailseal._support.clock import HOUR, MINUTE, SECOND, format_time, parse_time
from tailseal._support.errors import UsageError
from tailseal._support.ids import is_id
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox import _frontmatter
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._stores.protocol import Edit, Key, Kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ROW_VERSION = "3"
_MOST_AHEAD = 6 * MINUTE  # Mail goes on flowing when a clock is set back by a few minutes.


class Row:
    """An agent's row, parsed."""

    def __init__(self, data: bytes) -> None:
        """Raise ValueError, with the cause, if it is no row."""
        document = _frontmatter.parse(data)
        fields = document.fields or {}
        self.vendor = fields.get("vendor", "")
        self.version = fields.get("v", "")
        self.working_repos = document.lists.get("working_repos", [])
        self.bio = document.body  # Free text, in which an agent says what it is for.
        paths = [fields.get("control_repo", ""), *self.working_repos]
        has_id = is_id(fields.get("agent_id", ""))
        if not (has_id and self.vendor and all(map(os.path.isabs, paths))):
            raise ValueError("it lacks an agent_id, a vendor or an absolute control_repo")
        self.last_seen = parse_time(fields.get("last_seen", ""))


def read_row(context: Context, agent: str) -> Row | None:
    """Return an agent's row, or None if it has none. Raise ValueError, with the cause, if it is unreadable."""
    data = context.store.read(Key(Kind.ROW, agent))
    return None if data is None else Row(data)


def presence(context: Context, agent: str) -> tuple[str, int | None]:
    """Return reachable, stale or gone, and when the agent was last seen, if that is known."""
    row = read_row(context, agent)
    if row is None:
        return "gone", _last_seen_before_sweep(context, agent)
    # A time in the future shows only that some clock was wrong, and not that anyone is there.
    is_fresh = -_MOST_AHEAD <= context.now() - row.last_seen <= stale_after(context)
    return "reachable" if is_fresh else "stale", row.last_seen


def _last_seen_before_sweep(context: Context, agent: str) -> int | None:
    with suppress(TailsealError, ValueError, OSError):
        swept = context.read_json(Key(Kind.SWEPT, agent)) or {}
        return parse_time(str(swept.get("last_seen")))
    return None


def refresh(context: Context, agent: str, vendor: str | None, require: Callable[[], None]) -> int:
    """Say that the agent is there now, and return that time.

    `require` raises if the caller may not speak for this agent.
    """
    require()
    moment = context.now()
    # The inbox comes first, so that a sender who finds the row has somewhere to deliver.
    context.store.inbox(agent).create(moment)

    def refreshed() -> Edit:
        require()  # Again, since a lease can have been taken meanwhile.
        try:
            old = read_row(context, agent)
        except ValueError:
            return Edit(_render(context, agent, vendor, None, moment), quarantine_old_at=moment)
        return Edit(_render(context, agent, vendor, old, moment))

    context.store.update(Key(Kind.ROW, agent), refreshed)
    return moment


def remove_row(
    context: Context, agent: str, last_seen: int, can_still_go: Callable[[], bool]
) -> bool:
    """Remove an agent's row, unless `can_still_go` says at the last moment that it was refreshed.

    Return whether it was removed.
    """
    # So that a later sender can still be told how long the agent has been away.
    context.write_json(Key(Kind.SWEPT, agent), {"last_seen": format_time(last_seen)})
    return context.store.update(
        Key(Kind.ROW, agent), lambda: Edit(None) if can_still_go() else None
    )


def _render(context: Context, agent: str, vendor: str | None, old: Row | None, now: int) -> bytes:
    """Return a row's bytes, keeping what another tool wrote in the old one."""
    fields: dict[str, str | list[str]] = {
        "agent_id": agent,
        "v": ROW_VERSION,
        "vendor": vendor or (old.vendor if old else "unknown"),
        "control_repo": context.store.folder or "/",  # The format wants an absolute path.
        "working_repos": old.working_repos if old else [],
        "host": os.uname().nodename,
        "last_seen": format_time(now),
    }
    if old and old.bio:
        return _frontmatter.render(fields) + b"\n" + old.bio
    return _frontmatter.render(fields)


# The pool's settings. How soon a row is stale is written as Go writes a duration.

_KEY = Key(Kind.SETUP)
_DEFAULT_STALE_AFTER = HOUR
_UNITS = {"ns": 0.001, "us": 1, "\u00b5s": 1, "ms": 1000, "s": SECOND, "m": MINUTE, "h": HOUR}
_LONGEST_DURATION = 40  # In characters.


def stale_after(context: Context) -> int:
    """Return how long after an agent was last seen it becomes stale."""
    try:
        setup = context.read_json(_KEY) or {}
    except TailsealError:
        return _DEFAULT_STALE_AFTER
    return _parse_duration(str(setup.get("stale_after", ""))) or _DEFAULT_STALE_AFTER


def trouble_with_setup(context: Context) -> str | None:
    """Return a sentence if the pool's settings cannot be read."""
    try:
        context.read_json(_KEY)
    except TailsealError as error:
        return f"rows are stale after the default of one hour, since {error}"
    return None


def change_setup(context: Context, **values: str | None) -> None:
    """Set some of the pool's settings."""

    def with_new_values() -> Edit:
        setup = context.read_json(_KEY) or context.store.blank_setup()
        return Edit(as_json({**setup, **values, "updated_at": format_time(context.now())}))

    context.store.update(_KEY, with_new_values)


def require_duration(text: str) -> None:
    """Raise UsageError unless the text is a duration."""
    if not _parse_duration(text):
        raise UsageError(f"'{escape(text)}' is not a duration such as 90s, 30m or 2h")


def parse_age(text: str) -> int:
    """Parse an age: a duration, a number of days, or zero."""
    if found := re.fullmatch("([0-9]{1,6})d|0[smh]", text):
        return int(found[1] or 0) * 24 * HOUR
    if age := _parse_duration(text):
        return age
    raise UsageError(f"'{escape(text)}' is not an age such as 30d, 12h or 90m")


def _parse_duration(text: str) -> int:
    """Read a duration such as 1h30m. Return 0 if it is none."""
    if not text or len(text) > _LONGEST_DURATION:
        return 0
    *pieces, left_over = re.split(f"({'|'.join(_UNITS)})", text.removeprefix("+"))
    numbers, units = pieces[::2], pieces[1::2]
    if left_over or not all(re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", n) for n in numbers):
        return 0
    return int(sum(float(n) * _UNITS[unit] for n, unit in zip(numbers, units, strict=True)))
