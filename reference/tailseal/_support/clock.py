"""The one clock. A time is a whole number of microseconds since 1970, in UTC."""

from __future__ import annotations

import os
import re
import time
from datetime import datetime, timedelta

from tailseal._support.errors import UsageError
from tailseal._support.text import count, escape
from tailseal.envelope import TailsealError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
_LONGEST_SECONDS = 10**9
_EPOCH = datetime(1970, 1, 1)
_RFC_3339 = r"(?a)(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-])(\d\d):(\d\d))"


def now() -> int:
    fixed = injected()
    return time.time_ns() // 1000 if fixed is None else fixed


def valid_seconds(name: str, value: float) -> float:
    """Return the argument called `name`, or raise UsageError if it is no usable span of time."""
    if not (isinstance(value, (int, float)) and 0 <= value <= _LONGEST_SECONDS):
        raise UsageError(f"{name} has to be from 0 to {_LONGEST_SECONDS:,} seconds, not {value!r}")
    return value


def running_seconds() -> float:
    """As `time.monotonic`, but it also counts the time for which the machine sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def injected() -> int | None:
    """Return the time that TAILSEAL_NOW fixes for a test, if it is set."""
    fixed = os.environ.get("TAILSEAL_NOW")
    try:
        return parse_time(fixed) if fixed else None
    except ValueError:
        raise TailsealError(
            f"TAILSEAL_NOW is not an RFC 3339 time: '{escape(fixed or '')}'"
        ) from None


def parse_time(text: str) -> int:
    """Read an RFC 3339 time, or raise ValueError."""
    found = re.fullmatch(_RFC_3339, text)
    if not found:
        raise ValueError("a time is not in RFC 3339 form")
    offset = (
        int(found[3] + "1") * (int(found[4]) * HOUR + int(found[5]) * MINUTE) if found[3] else 0
    )
    return from_iso(found[1]) + int((found[2] or "")[:6].ljust(6, "0")) - offset


def from_iso(text: str) -> int:
    """Parse an ISO 8601 time into microseconds since 1970."""
    # Year 0 is a leap year that datetime lacks, and the calendar repeats every 400 years.
    if text.startswith("0000"):
        return from_iso("0400" + text[4:]) - 146_097 * 24 * HOUR
    return (datetime.fromisoformat(text) - _EPOCH) // timedelta(microseconds=1)


def format_time(moment: int, timespec: str = "seconds") -> str:
    """Write microseconds since 1970 as a UTC time in ISO 8601."""
    earliest, latest = -62_135_596_800 * SECOND, 253_402_300_799 * SECOND
    shown = _EPOCH + timedelta(microseconds=min(max(moment, earliest), latest))
    return shown.isoformat(timespec=timespec) + "Z"


def age_seconds(moment: int, at: int) -> int:
    return max(at - moment, 0) // SECOND


def describe_seconds(seconds: int) -> str:
    """Say a duration in the largest unit that it has two of, such as "3 hours"."""
    for unit, size, from_count in (("day", 86_400, 2), ("hour", 3600, 2), ("minute", 60, 2)):
        if seconds >= size * from_count:
            return count(seconds // size, unit)
    return count(seconds, "second")


def is_future(moment: int, now: int) -> bool:
    """Whether a time is further ahead than two clocks that are right could differ."""
    return moment > now + 2 * SECOND
