"""`set_up` and `undo`. Each checks every file before it writes any, and can safely be run again."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tailseal._support.errors import UsageError
from tailseal._support.extras import mcp_unavailable_reason
from tailseal._support.files import StrPath
from tailseal._support.ids import valid_id
from tailseal._support.text import escape
from tailseal.agents import VENDORS_WITH_SETUP, vendor_named, wiring_of
from tailseal.agents.hook_command import EVENTS_OF_PART
from tailseal.agents.installer import other_owner
from tailseal.agents.project import is_above_here
from tailseal.agents.settings_file import ProjectSettings, TextFile
from tailseal.answers.keeping import prune
from tailseal.answers.store import folder_for
from tailseal.envelope import TailsealError
from tailseal.handoff import enrolling
from tailseal.mailbox import Pool, ProjectAddress
from tailseal.mailbox.provisioning import (
    address_from,
    describe_pool,
    is_url,
    remove_unused_pool,
    require_own_pool,
)
from tailseal.setup import _plan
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
    """Make the vendor's agent in `project` act as `agent`.

    Unless a pool is given or found, one is made in the project.
    """
    files = _plan.settings_of(project)
    root, wiring, before = files.project, wiring_of(vendor), _plan.installed_server(files, vendor)
    if root == Path.home().resolve():
        raise UsageError(
            "an agent's settings in your home folder count for all projects; go to one, or give --project DIR"
        )
    _require_free(root, vendor, valid_id(agent))
    if not project and is_above_here(root) and (other := _other_id(files, vendor, agent)):
        raise UsageError(
            f"{vendor} is {escape(other)} in {escape(str(root))}; to rename it, run this there, "
            "or to make this folder a project of its own, give --project ."
        )
    address, advice, pool_is_new = _choose_pool(root, vendor, pool, dry_run=dry_run)
    identity = Identity(vendor, agent, str(root), address)
    for path in (sys.executable, str(root), address):
        if path != path.encode("utf-8", "replace").decode():
            raise TailsealError(
                f"{escape(path)} is not UTF-8, so no settings can name it; rename it"
            )
    _plan.add(files, identity)
    steps = [
        *filter(None, [mcp_unavailable_reason(), advice]),
        *(found.text for found in wiring.obstacles(files)),
    ]
    steps += _hidden_instructions(root, wiring.instruction_file(root))
    result = _result(files, vendor, identity) | {"pool_is_new": pool_is_new, "steps": steps}
    if not dry_run:
        if before and before.identity.agent != agent:
            enrolling.withdraw(root, before.identity.agent)
        enrolling.enrol(root, vendor, agent)
        if pool_is_new:
            _make_pool(root)
        files.save()
    return result


def undo(
    vendor: str, *, agent: str | None = None, project: StrPath | None = None, dry_run: bool = False
) -> SetupResult:
    """Take out all that `set_up` adds. Mail and handoff state stay, if there is any.

    With `agent`, refuse if the settings act for another id.
    """
    files = _plan.settings_of(project)
    if agent is not None and (other := _other_id(files, vendor, agent)):
        raise UsageError(f"{vendor} is {escape(other)} here, so nothing was undone")
    server = _plan.installed_server(files, vendor)
    _plan.remove(files, vendor)
    result = _result(files, vendor, server.identity if server else None)
    hooks = vendor_named(vendor).hooks
    if hooks and " -m tailseal " in files.json(hooks.settings_file).new_text:
        step = f"{hooks.settings_file} runs Tailseal in a way of your own: remove that by hand"
        result["steps"].append(step)
    if not dry_run:
        files.save()
        prune(folder_for(str(files.project)), without=vendor)
        if server:
            enrolling.withdraw(files.project, server.identity.agent)
        if server and not any(_plan.identities(files.project)):
            _remove_pool_if_ours_and_unused(files.project)
            enrolling.remove_state_if_empty(files.project)
    return result


def _other_id(files: ProjectSettings, vendor: str, agent: str) -> str | None:
    """Return an id other than `agent` that the vendor's server or hooks act for, if there is one."""
    server, hooks = _plan.installed_server(files, vendor), vendor_named(vendor).hooks
    if server and server.identity.agent != agent:
        return server.identity.agent
    return other_owner(files.json(hooks.settings_file), EVENTS_OF_PART, agent) if hooks else None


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
        "steps": [],
    }


def _change(file: TextFile, project: Path) -> FileChange:
    """Describe one file's change. Raise if it is read-only, or leads out of the project."""
    if not Path(os.path.realpath(file.path)).is_relative_to(project):
        raise file.refusal(f"it leads out of the project, to {escape(os.path.realpath(file.path))}")
    file.require_writable()
    name = os.path.relpath(file.path, project)
    lines = file.old_text.splitlines(), file.new_text.splitlines()
    diff = "\n".join(difflib.unified_diff(*lines, name, name, lineterm=""))
    if not os.path.exists(file.path):
        return {"path": name, "action": "create", "diff": diff}
    return {"path": name, "action": "change" if file.new_text else "remove", "diff": diff}


# Which pool a project's agents share, and the pool that `setup` makes if there is none.

# An empty file. A pool that the user made is never removed, since other projects may count on it.
_MADE_BY_SETUP = ".tailseal/pool-made-by-setup"


class Choice(NamedTuple):
    """The pool that an agent will use."""

    address: str
    advice: str | None  # What the user has to do before hooks can reach it.
    is_new: bool


def _choose_pool(project: Path, vendor: str, given: StrPath | None, *, dry_run: bool) -> Choice:
    """Choose the pool: the one given, another agent's, one here or above, or else a new one."""
    address = given or _pool_in_use(project, vendor) or address_from(str(project)) or project
    try:
        return Choice(*describe_pool(address, remember=not dry_run), is_new=False)
    except TailsealError as error:
        if given or Path(address) != project:
            raise TailsealError(f"{error}, or name another with --pool") from None
    require_own_pool(str(project))
    # Or completed: a clone has the pool's marker, but not its mail.
    return Choice(str(project), None, is_new=True)


def _pool_in_use(project: Path, vendor: str) -> ProjectAddress | None:
    """Return this vendor's pool, or else another's here, unless that may have moved with the project."""
    for other in sorted(identities(project), key=lambda other: other.vendor != vendor):
        if other.project == str(project) or is_url(other.pool):
            return ProjectAddress(other.pool)
        if os.path.exists(other.pool) and not Path(other.project).is_relative_to(other.pool):
            return ProjectAddress(other.pool)
    return None


def _make_pool(project: Path) -> None:
    """Create a pool in the project, and note that `setup` made it."""
    if address_from(str(project)) is None:
        (project / _MADE_BY_SETUP).touch()
    Pool.create(project)


def _remove_pool_if_ours_and_unused(project: Path) -> None:
    if (project / _MADE_BY_SETUP).exists():
        remove_unused_pool(str(project))
        (project / _MADE_BY_SETUP).unlink()
