"""The suite's version: that of Tailseal, a plus sign, and a *revision* that rises whenever a vector changes."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import NamedTuple

from tailseal import __version__
from tailseal._support.output import write_user_output
from tailseal._support.text import to_json
from tailseal_conformance._catalog import ROOT, suite_digest
from tailseal_conformance._suites import SUITES

REVISION_FILE = "vectors/version.json"


class Revision(NamedTuple):
    number: int
    digests: dict[str, str]  # Of each suite's manifest, when the number was set.


def parse_revision(data: bytes | None) -> Revision:
    """Read the file's content. One that is absent or damaged is revision 0, of no vectors."""
    with suppress(ValueError, TypeError, LookupError):
        stored = json.loads(data or b"")
        return Revision(int(stored["revision"]), dict(stored["digests"]))
    return Revision(0, {})


def read_revision() -> Revision:
    path = ROOT / REVISION_FILE
    return parse_revision(path.read_bytes() if path.is_file() else None)


def version_of(suite: str, digest: str) -> str:
    """Return the version of the suite whose manifest has this digest. Another copy of the vectors has no revision."""
    revision = read_revision()
    return f"{__version__}+{revision.number if revision.digests.get(suite) == digest else 'other'}"


def advance_revision() -> None:
    """Raise the revision, if any manifest has changed since it was set."""
    revision, digests = read_revision(), {suite: suite_digest(suite) for suite in SUITES}
    if not digests.items() <= revision.digests.items():
        stored = {"revision": revision.number + 1, "digests": digests}
        write_user_output(ROOT / REVISION_FILE, to_json(stored, indent=1).encode() + b"\n")
