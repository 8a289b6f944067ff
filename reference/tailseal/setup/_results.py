"""What `set_up`, `undo` and `doctor` return. These are also the commands' JSON."""

from __future__ import annotations

from typing import Literal, TypedDict


class FileChange(TypedDict):
    path: str  # From the project's folder.
    action: Literal["create", "change", "remove"]
    diff: str


class SetupResult(TypedDict):
    """What was done or, after a dry run, what would be."""

    project: str
    vendor: str
    id: str | None  # After `undo`, these two are None if the vendor had no server.
    pool: str | None
    pool_is_new: bool
    changes: list[FileChange]
    kept_out_of_git: list[str]  # Files that name this machine. After a dry run, it is empty.
    steps: list[str]  # What only the user may do.


class SetupFinding(TypedDict):
    level: Literal["error", "warning"]  # With an error, something does not work.
    kind: str
    vendor: str | None
    text: str  # It ends with the remedy.


class DoctorResult(TypedDict):
    project: str
    vendors: list[str]  # Those that were examined.
    findings: list[SetupFinding]
