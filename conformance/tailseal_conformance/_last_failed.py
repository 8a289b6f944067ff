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
from tailseal_conformance._causes import FAILING, NOT_RUN, Report
from tailseal_conformance._selection import LastRun, Selection, choose, names_in

_COMMANDS_KEPT = 20
_LARGEST = 16 << 20
_UNUSABLE = (OSError, RuntimeError, TailsealError)  # Path.home() can raise the second.


def narrowed(selection: Selection, command: Sequence[str]) -> Selection | None:
    """Return the selection with only what failed last time, or None if none of it did."""
    last = _last_run_of(command, _read())
    has_any = last.failed & names_in(choose(selection))
    return replace(selection, last_failed=last) if has_any else None


def remember(command: Sequence[str], selection: Selection, report: Report) -> None:
    """A case that was not run this time keeps its place in the record."""
    records, key = _read(), shlex.join(command)
    before = selection.last_failed or records.get(key, LastRun())
    failed, whole_roles = set(before.failed), set(before.whole_roles)
    for run in report["runs"]:
        if len(run["results"]) == run["total"]:
            whole_roles.add(run["role"])
        for result in (result for result in run["results"] if result["status"] != NOT_RUN):
            change = failed.add if result["status"] in FAILING else failed.discard
            change((run["role"], result["id"]))
        # These are not in the record, and did not pass.
        if run["counts"]["expected-failure"] or run["counts"][NOT_RUN]:
            whole_roles.discard(run["role"])
    if not failed and not records:
        return
    records.pop(key, None)
    records[key] = LastRun(frozenset(failed), frozenset(whole_roles))
    stored = {
        key: {"failed": sorted(last.failed), "whole_roles": sorted(last.whole_roles)}
        for key, last in list(records.items())[-_COMMANDS_KEPT:]
    }
    with suppress(*_UNUSABLE):
        _path().parent.mkdir(parents=True, exist_ok=True)
        write_atomic(_path(), json.dumps(stored).encode(), 0o600)


def _last_run_of(command: Sequence[str], records: dict[str, LastRun]) -> LastRun:
    """A command not seen before may be the latest one with a flag added, so it takes its failures."""
    latest = next(reversed(records.values()), LastRun())
    return records.get(shlex.join(command), LastRun(latest.failed))


def _read() -> dict[str, LastRun]:
    try:
        return {
            key: LastRun(
                frozenset((str(role), str(name)) for role, name in last["failed"]),
                frozenset(map(str, last["whole_roles"])),
            )
            for key, last in json.loads(read_regular(str(_path()), _LARGEST)).items()
        }
    except (*_UNUSABLE, ValueError, TypeError, AttributeError, KeyError):
        return {}


def _path() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = sha256(os.fsencode(os.getcwd())).hexdigest()[:32]
    return cache / "tailseal" / "last-failed" / f"{folder}.json"
