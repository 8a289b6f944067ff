"""What `tailseal setup` needs of a project's links, before its agents have had any session."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from tailseal._support.errors import Notices
from tailseal.envelope import TailsealError
from tailseal.handoff._links import Link, Links
from tailseal.handoff._project import Project
from tailseal.handoff._relink import relink


def linked_vendor(root: Path, agent: str) -> str | None:
    """Return the vendor that an agent is linked to, if any."""
    with suppress(TailsealError):
        return Links(Project(root)).stored(agent).vendor_name
    return None


def enrol(root: Path, vendor: str, agent: str) -> None:
    """Create the agent's link unless it exists. A new one takes its session when that is first needed."""
    project = Project(root)
    project.create()
    with project.lock():
        if linked_vendor(root, agent) is None:
            relink(project, Link(agent, vendor, None, follows=True), Notices(None), look_now=False)


def withdraw(root: Path, agent: str) -> None:
    """Remove a link that is still as `enrol` made it, and that no handoff names."""
    project = Project(root)
    with suppress(TailsealError), project.lock():
        link = Links(project).stored(agent)
        is_named = any(agent in pair for pair in project.pairs_with("mark", "pending", "parts"))
        if link == Link(agent, link.vendor_name, None, follows=True) and not is_named:
            project.file("link", agent).unlink()


def remove_state_if_empty(root: Path) -> None:
    """Remove the project's `.tailseal/` if it holds no link, mark or delivery."""
    state = Project(root).state
    for folder, own_file in ((state, "lock"), (state.parent, ".gitignore")):
        if folder.is_dir() and not folder.is_symlink() and set(os.listdir(folder)) <= {own_file}:
            (folder / own_file).unlink(missing_ok=True)
            folder.rmdir()


def warnings_about_link(root: Path, agent: str) -> list[str]:
    """Warn if a link that was made by hand names an older session than the newest."""
    links = Links(Project(root))
    with suppress(TailsealError):
        link = links.stored(agent)
        return [] if link.follows else links.newer_session_warnings(link)
    return []
