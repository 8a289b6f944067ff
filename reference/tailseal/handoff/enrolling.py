"""What `tailseal setup` needs of a project's links, before its agents have had any session."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from tailseal._support.errors import Notices
from tailseal._support.repository import counterparts, make_shared_root, shared_root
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


def merge_worktrees(root: Path) -> list[str]:
    """Merge each worktree's own handoff state into that which they share. Return what is left to the user.

    Where both have an id, its sessions are kept, and its marks are dropped: that can repeat words, but loses none.
    """
    make_shared_root(home := shared_root(str(root)))
    shared, steps = Project(home), []
    for own in map(Project, counterparts(str(root))):
        if own.state == shared.state or not own.state.is_dir():
            continue
        shared.create()
        with shared.lock(), own.lock():
            moved = {
                link.agent
                for link in list(Links(own).all_readable())
                if _merge_link(own, shared, link)
            }
            for path in list(own.state.iterdir()):
                is_of_moved = "_" in path.stem and moved.issuperset(path.stem.split("_"))
                if is_of_moved and not (shared.state / path.name).exists():
                    shutil.move(path, shared.state / path.name)
            (own.state / "lock").unlink()
            if any(own.state.iterdir()):
                kept = own.state.rename(own.state.with_name(f"handoff-{os.urandom(4).hex()}"))
                steps.append(
                    f"prepare the handoffs of {own.root} again; what they held is kept in {kept}"
                )
            else:
                own.state.rmdir()
    return steps


def _merge_link(own: Project, shared: Project, link: Link) -> bool:
    """Put a worktree's link among the shared ones. Return whether it is as it was."""
    links, is_whole = Links(shared), True
    if shared.file("link", link.agent).exists():
        theirs = links.stored(link.agent)
        if theirs.vendor_name != link.vendor_name:
            return False
        if is_whole := not theirs.all_sessions:
            theirs = link
        earlier = [one for one in link.all_sessions if one not in theirs.all_sessions]
        link = theirs._replace(earlier=(*earlier, *theirs.earlier))
    links.save(link)
    own.file("link", link.agent).unlink()
    return is_whole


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
