"""The files of one thread.

    rollout-<time>-<thread>.jsonl             the first
    rollout-<time>-<thread>_<rollout>.jsonl   one for each revert; these ids rise with time

Each is in the folder of the day on which it began, and can be packed as `.jsonl.zst`.
"""

from __future__ import annotations

import os
import re
from datetime import date, timedelta
from pathlib import Path

from tailseal.agents._json_lines import first_record

_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NAME = re.compile(rf"rollout-[\dT-]*?({_ID})(?:_({_ID}))?\.jsonl(?:\.zst)?")
_MILLISECONDS_IN_A_DAY = 86_400_000


def thread_of(path: Path) -> str:
    """Return the id of the thread that a file belongs to."""
    header = first_record(path).get("payload")
    if isinstance(header, dict):
        return str(header.get("id"))
    in_name = re.search(_ID, path.name)
    return in_name[0] if in_name else path.stem


def place_in_thread(name: str) -> tuple[str, str]:
    """Return a file's thread, and something that sorts that thread's files from old to new."""
    found = _NAME.fullmatch(name)
    return (found[1], found[2] or "") if found else (name, "")


def newest_file(path: Path) -> Path:
    """Return the path of a Codex thread's newest file, without any suffix for compression."""
    if not _NAME.fullmatch(path.name):
        return path
    return _unpacked([*_files_of_thread(path, is_later=True), path][0])


def earlier_files(path: Path) -> list[Path]:
    """Return the files that the thread had before this one, oldest first."""
    if not place_in_thread(path.name)[1]:
        return []
    return _files_of_thread(path, is_later=False)[::-1]


def _files_of_thread(path: Path, *, is_later: bool) -> list[Path]:
    """Return those after `path`, or those before it. The newest comes first."""
    thread, place = place_in_thread(path.name)
    found = {}
    for folder in _days(path, is_later=is_later):
        for name in _names_in(folder):
            its_thread, its_place = place_in_thread(name) if thread in name else ("", "")
            if its_thread == thread and its_place != place and (its_place > place) == is_later:
                found[its_place] = _unpacked(folder / name)
    return [found[key] for key in sorted(found, reverse=True)]


def _days(path: Path, *, is_later: bool) -> list[Path]:
    """Return the folder of `path`, and those of all later days, or of the thread's earlier ones."""
    day = path.parent
    if len(day.parents) < 3 or day.parents[2].name != "sessions":
        return [day]
    sessions, first_days = day.parents[2], _likely_days(place_in_thread(path.name)[0])
    start = sessions / min(first_days, default="")
    if is_later or start > day:
        start = day if is_later else sessions
    # Only the months from the start on are listed: a user can have years of sessions.
    months = (month for month in sessions.glob("*/*/") if month >= start or month == start.parent)
    others = (other for month in months for other in month.glob("*/") if other >= start)
    return [day, *(other for other in others if other != day and (other > day) == is_later)]


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _unpacked(path: Path) -> Path:
    """Return the path without its `.zst`."""
    return path.with_name(path.name.removesuffix(".zst"))


def find_base(path: Path, thread: str) -> Path | None:
    """Look in the likely folders, and only then in all of the sessions and archived sessions."""
    if not re.fullmatch(r"[\w-]+", thread):
        return None
    name = f"rollout-*{thread}.jsonl*"
    searches = [(path.parent, name)]
    for folder in path.absolute().parents:
        if folder.name in ("sessions", "archived_sessions"):
            searches += [(folder.parent / "sessions" / day, name) for day in _likely_days(thread)]
            searches.append((folder.parent, f"*sessions/**/{name}"))
            break
    for folder, pattern in searches:
        for match in sorted(folder.glob(pattern)):
            if match.name.removesuffix(".zst") != path.name.removesuffix(".zst"):
                return _unpacked(match)
    return None


def _likely_days(file_id: str) -> list[str]:
    """Return the day folders in which a file with this id is likely to be.

    An id starts with its time in milliseconds. Folders go by local time, which can be a day off.
    """
    if not re.fullmatch(_ID, file_id) or file_id[14] != "7":  # Only version 7 holds a time.
        return []
    days_since_1970 = int(file_id[:13].replace("-", ""), 16) // _MILLISECONDS_IN_A_DAY
    try:
        days = [date(1970, 1, 1) + timedelta(days_since_1970 + off) for off in (0, -1, 1)]
    except OverflowError:
        return []
    return [f"{day:%Y/%m/%d}" for day in days]
