"""Remember which cases failed, for `run --last-failed`.

The record is a cache, outside the user's project. There is one file for each folder that the runner
is started in, with the failures of the latest commands. If it is lost, the next run is a whole one.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from tailseal._support.files import write_atomic
from tailseal._support.reading import read_regular
from tailseal.envelope import TailsealError
from tailseal_conformance._causes import FAILING, Report
from tailseal_conformance._selection import Name, Selection, choose, names_in

_COMMANDS_KEPT = 20
_LARGEST = 16 << 20
_UNUSABLE = (OSError, RuntimeError, TailsealError)  # Path.home() can raise the second.


def narrowed(selection: Selection, command: Sequence[str]) -> Selection | None:
    """Return the selection with only what failed last time, or None if none of it did."""
    failed = _failures_of(command, _read()) & names_in(choose(selection))
    return replace(selection, last_failed=failed) if failed else None


def remember(command: Sequence[str], selection: Selection, report: Report) -> None:
    """A case that was not run this time keeps its place in the record."""
    records, key = _read(), shlex.join(command)
    is_inherited = selection.last_failed is not None
    failed = _failures_of(command, records) if key in records or is_inherited else set()
    for run in report["runs"]:
        for result in run["results"]:
            change = failed.add if result["status"] in FAILING else failed.discard
            change((run["role"], result["id"]))
    if not failed and not records:
        return
    records.pop(key, None)
    latest = [*records.items(), (key, failed)][-_COMMANDS_KEPT:]
    with suppress(*_UNUSABLE):
        _path().parent.mkdir(parents=True, exist_ok=True)
        stored = {key: sorted(names) for key, names in latest}
        write_atomic(_path(), json.dumps(stored).encode(), 0o600)


def _failures_of(command: Sequence[str], records: dict[str, set[Name]]) -> set[Name]:
    """A command not seen before is taken for the latest one, with a flag added or the like."""
    return set(records.get(shlex.join(command), next(reversed(records.values()), ())))


def _read() -> dict[str, set[Name]]:
    try:
        stored = json.loads(read_regular(str(_path()), _LARGEST))
        return {
            key: {(str(role), str(name)) for role, name in names} for key, names in stored.items()
        }
    except (*_UNUSABLE, ValueError, TypeError, AttributeError):
        return {}


def _path() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = sha256(os.fsencode(os.getcwd())).hexdigest()[:32]
    return cache / "tailseal" / "last-failed" / f"{folder}.json"
