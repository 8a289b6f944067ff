"""`set_up` and `undo`. Each checks every file before it writes any, and can safely be run again."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.errors import UsageError
from tailseal._support.extras import mcp_unavailable_reason
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal._support.repository import counterparts, shared_root
from tailseal._support.text import escape
from tailseal.agents import VENDORS_WITH_SETUP, git_privacy, hooks_of, wiring_of
from tailseal.agents.hook_command import EVENTS_OF_PART
from tailseal.agents.installer import hooks_file, installed_hooks, other_owner
from tailseal.agents.project import is_above_here, main_checkout
from tailseal.agents.settings_file import ProjectSettings, TextFile, changing_settings
from tailseal.answers.keeping import prune
from tailseal.answers.store import folder_for
from tailseal.envelope import TailsealError
from tailseal.handoff import enrolling
from tailseal.mailbox.provisioning import is_same_pool
from tailseal.sessions.register import Register
from tailseal.setup import _plan, _pools
from tailseal.setup._before import Before
from tailseal.setup._plan import Identity, identities
from tailseal.setup._results import FileChange, SetupResult


def set_up(
    vendor: str,
    agent: str,
    *,
    project: StrPath | None = None,
    pool: StrPath | None = None,
    dry_run: bool = False,
) -> SetupResult:
    """Make the vendor's agent in `project` act as `agent`, in each of its worktrees.

    Unless a pool is given or found, one is made in the project. All the project's agents then use that pool.
    """
    root = _plan.project_to_set_up(project)
    with changing_settings(root):
        files, before = ProjectSettings(root), Before(root)
        _require_allowed(files, vendor, valid_id(agent), is_named=bool(project))
        choice = _pools.choose_pool(root, vendor, pool, dry_run=dry_run)
        if not dry_run:
            git_privacy.note_main_worktree(root)  # The other worktrees' settings depend on it.
        old = [one for worktree in files.worktrees() for one in identities(worktree.project)]
        new = _add_everywhere(files, before, vendor, agent, choice.address)
        _pools.point_to(files, choice)
        wiring = wiring_of(vendor)
        steps = [
            *filter(None, [mcp_unavailable_reason(), choice.advice]),
            *(found.text for found in wiring.obstacles(files)),
            *_hidden_instructions(root, wiring.instruction_file(root)),
        ]
        result = _result(files, vendor, new[0]) | {"pool_is_new": choice.is_new, "steps": steps}
        if dry_run:
            return result
        before.note_files(files)
        steps += enrolling.merge_worktrees(root)
        for former in {one.agent for one in old} - {one.agent for one in new}:
            enrolling.withdraw(root, former)
        for one in new:
            enrolling.enrol(root, one.vendor, one.agent)
        if choice.is_new:
            _pools.make_pool(Path(choice.address))
        _pools.note_use(root, choice.address)
        before.save()
        files.save()
        result["kept_out_of_git"] = git_privacy.update(root)
        live = [one for one in Register(str(root)).read() if one.is_live and not one.lease]
        if stale := [one.id for one in live if (one.base, one.pool) in _seats(old) - _seats(new)]:
            steps.append(
                f"start {', '.join(stale)} again, since a running agent keeps its old settings"
            )
        # Settings that were copied from another project name a pool which that one still uses.
        own = [one for one in old if one.project in counterparts(str(root))]
        for former, its_pool in _seats(own):
            if former not in {one.agent for one in new}:
                steps += _pools.mail_of_former_id(former, its_pool, choice.address)
        bases = {one.agent for one in new}
        for left in {*(one.pool for one in own), *choice.passed_over}:
            if not is_same_pool(left, choice.address):
                theirs = {one.agent for one in old if one.pool == left}
                steps += _pools.leave(left, choice.address, theirs or bases)
    return result


def _seats(agents: list[Identity]) -> set[tuple[str, str]]:
    return {(one.agent, one.pool) for one in agents}


def _require_allowed(files: ProjectSettings, vendor: str, agent: str, *, is_named: bool) -> None:
    """Raise if the project is the home folder, or the id is taken, or would replace one in a project above."""
    root = files.project
    _plan.installed_server(files, vendor)
    if root == Path.home().resolve():
        raise UsageError(
            "an agent's settings in your home folder count for all projects; go to one, or give --project DIR"
        )
    for worktree in files.worktrees():
        _require_free(worktree.project, vendor, agent)
    if not is_named and is_above_here(root) and (other := _other_id(files, vendor, agent)):
        raise UsageError(
            f"{vendor} is {escape(other)} in {escape(str(root))}; to rename it, run this there, "
            "or to make this folder a project of its own, give --project ."
        )


def _add_everywhere(
    files: ProjectSettings, before: Before, vendor: str, agent: str, pool: str
) -> list[Identity]:
    """Set the vendor up in each worktree, and give every other agent the pool. Return all of them, this one first."""
    wanted = []
    for worktree in files.worktrees():
        folder, server = str(worktree.project), _plan.installed_server(worktree, vendor)
        is_covered = server is None or _is_covered(files, worktree, vendor)
        wanted.append(
            Identity(
                vendor, server.identity.agent if server and not is_covered else agent, folder, pool
            )
        )
        wanted += [
            one._replace(project=folder, pool=pool)
            for one in identities(worktree.project)
            if one.vendor != vendor
        ]
        if server is None:
            before.note_vendor(worktree, vendor)
    for path in (sys.executable, pool, *(one.project for one in wanted)):
        if path != path.encode("utf-8", "replace").decode():
            raise TailsealError(
                f"{escape(path)} is not UTF-8, so no settings can name it; rename it"
            )
    for identity in wanted:
        worktree = files.in_folder(identity.project)
        server = _plan.installed_server(ProjectSettings(worktree.project), identity.vendor)
        if identity.vendor == vendor or (server and not is_same_pool(server.identity.pool, pool)):
            _plan.add(worktree, identity)
    return wanted


def _is_covered(files: ProjectSettings, worktree: ProjectSettings, vendor: str) -> bool:
    """Whether a command here is also for another worktree. One that was given an id of its own keeps that."""
    owners = {_plan.owner_of_settings(one.project, vendor) for one in (files, worktree)}
    if len(owners) == 1 or hooks_file(files, vendor) is hooks_file(worktree, vendor):
        return True
    here, there = (
        _plan.installed_server(ProjectSettings(one.project), vendor) for one in (files, worktree)
    )
    is_main = files.project == main_checkout(files.project)
    return bool(is_main and here and there and here.identity.agent == there.identity.agent)


def undo(
    vendor: str, *, agent: str | None = None, project: StrPath | None = None, dry_run: bool = False
) -> SetupResult:
    """Take out what `set_up` added, in each worktree that has the same id. Mail and handoff state stay.

    With `agent`, refuse if the settings act for another id.
    """
    root = _plan.project_to_set_up(project)
    with changing_settings(root):
        files, before = ProjectSettings(root), Before(root)
        if agent is not None and (other := _other_id(files, vendor, agent)):
            raise UsageError(f"{vendor} is {escape(other)} here, so nothing was undone")
        server = _plan.installed_server(files, vendor)
        everyone = [one for worktree in files.worktrees() for one in identities(worktree.project)]
        ids = {one.agent for one in everyone if one.vendor == vendor}
        ids = {server.identity.agent} if server else ids
        keeps_hooks = _remove_everywhere(files, before, vendor, ids)
        is_last = everyone and all(one.vendor == vendor and one.agent in ids for one in everyone)
        if is_last:
            _pools.remove_pointers(files)
        before.protect(files)
        result = _result(files, vendor, server.identity if server else None)
        hooks = hooks_file(files, vendor)
        if hooks.new_text.count(" -m tailseal ") > len(list(installed_hooks(hooks))):
            name = hooks_of(vendor).settings_file
            result["steps"].append(
                f"{name} runs Tailseal in a way of your own: remove that by hand"
            )
        if dry_run:
            return result
        files.save()
        before.save()
        git_privacy.update(root, python=None)
        if not keeps_hooks:
            prune(folder_for(str(root)), without=vendor)
        for former in ids:
            enrolling.withdraw(root, former)
        if is_last:
            Register(str(root)).remove()
            _pools.remove_if_unused(Path(shared_root(str(root))))
            enrolling.remove_state_if_empty(root)
    return result


def _remove_everywhere(files: ProjectSettings, before: Before, vendor: str, ids: set[str]) -> bool:
    """Take the vendor out of each worktree in which it has one of these ids. Return whether any hook stays."""
    keeps_hooks = False
    for worktree in files.worktrees():
        server = _plan.installed_server(worktree, vendor)
        installed = installed_hooks(hooks_file(worktree, vendor))
        found = {part for one in installed for part in one.command.parts}
        # The user may have deleted the server. An earlier release kept no record, but wrote every part.
        is_left_over = before.has_vendor(worktree, vendor) or found == set(EVENTS_OF_PART)
        if server.identity.agent in ids if server else is_left_over or not found:
            parts, rules = before.take_vendor(worktree, vendor)
            _plan.remove(worktree, vendor, parts, rules)
            found = set(parts)
        keeps_hooks |= bool(found)
    return keeps_hooks


def _other_id(files: ProjectSettings, vendor: str, agent: str) -> str | None:
    """Return an id other than `agent` that the vendor's server or hooks act for, if there is one."""
    server = _plan.installed_server(files, vendor)
    if server and server.identity.agent != agent:
        return server.identity.agent
    return other_owner(hooks_file(files, vendor), EVENTS_OF_PART, agent)


def _require_free(project: Path, vendor: str, agent: str) -> None:
    """Raise if another vendor has this id here. Two programs with one id would take each other's mail."""
    holders = {other.vendor for other in _plan.identities(project) if other.agent == agent}
    if others := holders - {vendor}:
        raise TailsealError(f"{agent} is already the id of {others.pop()} here; choose another")
    linked = enrolling.linked_vendor(project, agent)
    if linked not in (None, vendor):
        raise TailsealError(
            f"{agent} is linked to a session of {linked} here; choose another id, "
            f"or first run `tailseal handoff link --vendor {vendor} --as {agent}`"
        )


def _hidden_instructions(project: Path, written: str) -> Iterator[str]:
    """Warn of each agent for which the file that we write would hide the user's own instructions.

    Agents share the names of these files, and each reads only the first of its own that exists.
    """
    for other in VENDORS_WITH_SETUP:
        wiring = wiring_of(other)
        try:
            names, read_now = wiring.instruction_files(project), wiring.instruction_file(project)
        except (TailsealError, OSError):
            continue  # One vendor's broken settings must not stop another.
        if written in names[: names.index(read_now)] and (project / read_now).exists():
            yield (
                f"{other} reads {written} in place of {read_now} from now on: if you use it here, "
                f"copy your instructions into {written}"
            )


def _result(files: ProjectSettings, vendor: str, identity: Identity | None) -> SetupResult:
    """Describe the changes that are about to be saved."""
    return {
        "project": str(files.project),
        "vendor": vendor,
        "id": identity.agent if identity else None,
        "pool": identity.pool if identity else None,
        "pool_is_new": False,
        "changes": [_change(file, files.project) for file in files.changed()],
        "kept_out_of_git": [],
        "steps": [],
    }


def _change(file: TextFile, project: Path) -> FileChange:
    """Describe one file's change. Raise if it is read-only, or leads out of the project."""
    if not any(map(Path(os.path.realpath(file.path)).is_relative_to, counterparts(str(project)))):
        raise file.refusal(f"it leads out of the project, to {escape(os.path.realpath(file.path))}")
    file.require_writable()
    name = os.path.relpath(file.path, project)
    lines = file.old_text.splitlines(), file.new_text.splitlines()
    diff = "\n".join(difflib.unified_diff(*lines, name, name, lineterm=""))
    if not os.path.exists(file.path):
        return {"path": name, "action": "create", "diff": diff}
    return {"path": name, "action": "remove" if file.is_removed else "change", "diff": diff}
