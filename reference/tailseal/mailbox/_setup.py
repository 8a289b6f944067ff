"""The pool's one setting: how soon a row is stale. It is written as Go writes a duration."""

from __future__ import annotations

import re

from tailseal._support.clock import HOUR, MINUTE, SECOND, format_time
from tailseal._support.errors import UsageError
from tailseal._support.text import escape
from tailseal.envelope import TailsealError
from tailseal.mailbox._context import Context, as_json
from tailseal.mailbox._stores.protocol import Edit, Key, Kind

_KEY = Key(Kind.SETUP)
_DEFAULT_STALE_AFTER = HOUR
_UNITS = {"ns": 0.001, "us": 1, "\u00b5s": 1, "ms": 1000, "s": SECOND, "m": MINUTE, "h": HOUR}
_LONGEST_DURATION = 40  # In characters.


def stale_after(context: Context) -> int:
    try:
        setup = context.read_json(_KEY) or {}
    except TailsealError:
        return _DEFAULT_STALE_AFTER
    return _parse_duration(str(setup.get("stale_after", ""))) or _DEFAULT_STALE_AFTER


def trouble_with_setup(context: Context) -> str | None:
    try:
        context.read_json(_KEY)
    except TailsealError as error:
        return f"rows are stale after the default of one hour, since {error}"
    return None


def set_stale_after(context: Context, duration: str) -> None:
    def with_new_value() -> Edit:
        setup = context.read_json(_KEY) or context.store.blank_setup()
        changed = {"stale_after": duration, "updated_at": format_time(context.now())}
        return Edit(as_json({**setup, **changed}))

    context.store.update(_KEY, with_new_value)


def require_duration(text: str) -> None:
    if not _parse_duration(text):
        raise UsageError(f"'{escape(text)}' is not a duration such as 90s, 30m or 2h")


def parse_age(text: str) -> int:
    """An age is never stored for other tools to read, so it can also be in days, or be zero."""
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
