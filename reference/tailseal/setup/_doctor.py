"""`doctor`: what keeps a project's hooks and server from working. It changes nothing."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.errors import describe_error
from tailseal._support.extras import mcp_unavailable_reason
from tailseal._support.files import StrPath
from tailseal._support.repository import counterparts
from tailseal._support.text import to_json
from tailseal.agents import VENDORS_WITH_SETUP, vendor_named, wiring_of
from tailseal.agents.git_privacy import portable_python
from tailseal.agents.hook_command import PORTABLE, own_command
from tailseal.agents.hooks import Hooks
from tailseal.agents.installer import Installed, hooks_file, installed_hooks
from tailseal.agents.project import find_project, runs_tailseal
from tailseal.agents.settings_file import ProjectSettings
from tailseal.agents.tools import TOOLS
from tailseal.agents.vendor import is_project, value_at
from tailseal.agents.wiring import Obstacle, Wiring
from tailseal.envelope import TailsealError
from tailseal.handoff import enrolling
from tailseal.mailbox import FATAL_FINDINGS, Mailbox, ProjectAddress
from tailseal.mailbox.provisioning import address_in_files, is_same_pool
from tailseal.setup import _plan
from tailseal.setup._plan import Identity, Server
from tailseal.setup._results import DoctorResult, SetupFinding


def doctor(*, vendor: str | None = None, project: StrPath | None = None) -> DoctorResult:
    """Examine one vendor, or each whose settings mention Tailseal. This runs `AGENT --version`."""
    root = _plan.project_to_set_up(find_project(project))
    folders = list(map(Path, counterparts(str(root))))
    used = [one for one in VENDORS_WITH_SETUP if any(_is_used(folder, one) for folder in folders)]
    vendors = [vendor] if vendor else used
    findings = [_finding(one, found) for one in vendors for found in _examine(root, one)]
    if not vendors:
        findings.append(_finding(None, _not_set_up("no agent is", "VENDOR")))
    everyone = [identity for folder in folders for identity in _plan.identities(folder)]
    for folder in folders[1:]:
        for one in (one for one in _plan.identities(root) if one.vendor in vendors):
            findings += [
                _finding(one.vendor, found) for found in _examine_worktree(folder, one, root)
            ]
    if len({identity.pool for identity in everyone}) > 1:
        text = "its agents have different pools, and cannot reach each other: set them up with one --pool"
        findings.append(_finding(None, Obstacle("pool", text, is_fatal=False)))
    return {"project": str(root), "vendors": vendors, "findings": findings}


def _examine_worktree(folder: Path, identity: Identity, root: Path) -> Iterator[Obstacle]:
    """Warn if another worktree lacks an agent's files, or they cannot be read."""
    try:
        if not _plan.installed_server(ProjectSettings(folder), identity.vendor):
            remedy = _remedy(root, identity.vendor, identity.agent)
            text = f"the worktree {folder} lacks its files: {remedy} again"
            yield Obstacle("worktree", text, is_fatal=False)
    except (TailsealError, OSError) as error:
        yield Obstacle("unreadable", describe_error(error), is_fatal=False)


def _finding(vendor: str | None, trouble: Obstacle) -> SetupFinding:
    return {
        "level": "error" if trouble.is_fatal else "warning",
        "kind": trouble.kind,
        "vendor": vendor,
        "text": trouble.text,
    }


def _not_set_up(subject: str, vendor: str) -> Obstacle:
    text = f"{subject} set up here: run `tailseal setup --vendor {vendor} --as ID`"
    return Obstacle("not-set-up", text)


def _is_used(project: Path, vendor: str) -> bool:
    """Whether one of a vendor's settings files in the project runs Tailseal."""
    hooks = vendor_named(vendor).hooks
    names = [wiring_of(vendor).servers_file, *([hooks.settings_file] if hooks else [])]
    return any(runs_tailseal(project / name) for name in names)


def _examine(project: Path, vendor: str) -> Iterator[Obstacle]:
    """Yield all that keeps one vendor's set-up in the project from working."""
    files, wiring, hooks = ProjectSettings(project), wiring_of(vendor), vendor_named(vendor).hooks
    try:
        server = _plan.installed_server(files, vendor)
        installed = list(installed_hooks(hooks_file(files, vendor)))
        elsewhere = (one for other in files.worktrees() for one in _plan.identities(other.project))
        if not server and (
            identity := next((one for one in elsewhere if one.vendor == vendor), None)
        ):
            remedy = _remedy(project, vendor, identity.agent)
            yield Obstacle("worktree", f"this worktree lacks its files: {remedy} again")
            return
        if not (server or installed):
            yield _not_set_up("it is not", vendor)
            return
        pythons = [one.command.python for one in installed]
        pythons = [portable_python(project) if one == PORTABLE else one for one in pythons]
        pythons = list(dict.fromkeys([*pythons, *([server.python] if server else [])]))
        remedy = _remedy(project, vendor, server.identity.agent if server else "ID")
        for python in pythons:
            yield from trouble_with_python(python, remedy)
        if server:
            yield from _examine_server(project, server, all(map(is_this_python, pythons)), remedy)
        else:
            text = f"it has hooks, but no MCP server, so its model may be unable to answer mail: {remedy}"
            yield Obstacle("no-server", text, is_fatal=False)
        if hooks:
            yield from _examine_hooks(hooks, installed)
        yield from wiring.obstacles(files)
    except (TailsealError, OSError) as error:
        yield Obstacle("unreadable", describe_error(error))
    yield from trouble_with_agent(wiring)


def _remedy(project: Path, vendor: str, agent: str) -> str:
    """Return the advice to run `setup` again."""
    words = ["tailseal", "setup", "--vendor", vendor, "--as", agent]
    if project != Path.cwd():
        words += ["--project", str(project)]
    return f"run `{shlex.join(words)}`"


def _examine_hooks(hooks: Hooks, installed: list[Installed]) -> Iterator[Obstacle]:
    """Yield an obstacle if a setting keeps our hooks from always answering."""

    def is_hurried(one: Installed) -> bool:
        timeout = one.hook.get("timeout")
        return isinstance(timeout, (int, float)) and timeout < hooks.timeout_units_per_second

    if events := sorted(
        {one.event_name for one in installed if one.is_hampered or is_hurried(one)}
    ):
        yield Obstacle(
            "switched-off",
            f'"matcher", "if", "async" or too short a "timeout" in {hooks.settings_file} keeps our hooks for '
            f"{', '.join(events)} from always answering: remove that",
        )


def _examine_server(
    project: Path, server: Server, has_this_python: bool, remedy: str
) -> Iterator[Obstacle]:
    """Check that the settings, the pool and the link are as `setup` would leave them."""
    identity = server.identity
    if not is_project(identity.project, _plan.owner_of_settings(project, identity.vendor)):
        yield Obstacle("moved-project", f"it was set up in {identity.project}: {remedy}")
        return
    if has_this_python and (lack := mcp_unavailable_reason()):
        yield Obstacle("missing-extra", lack)
    files = ProjectSettings(project)
    _plan.add(files, identity, server.python, merges=False)
    for file in files.changed():
        text = f"{os.path.relpath(file.path, project)} lacks some of what setup writes: {remedy}"
        yield Obstacle("incomplete", text)
    wiring = wiring_of(identity.vendor)
    found = address_in_files(str(project))
    if not (found and is_same_pool(found, identity.pool)):
        yield Obstacle(
            "pool", f"commands here do not find its pool, {identity.pool}: {remedy}", is_fatal=False
        )
    for key, usual in wiring.starting_keys().items():
        # Its list of tools is judged by its wiring.
        if usual != list(TOOLS) and value_at(wiring.server(files), key) != usual:
            text = f'"{key}" in {wiring.servers_file} was {to_json(usual)}: put that back, unless you meant it'
            yield Obstacle("narrowed", text, is_fatal=False)
    yield from _examine_pool(identity)
    if enrolling.linked_vendor(project, identity.agent) != identity.vendor:
        yield Obstacle("link", f"{identity.agent} is not linked for handoffs: {remedy}")
    for warning in enrolling.warnings_about_link(project, identity.agent):
        yield Obstacle("link", warning, is_fatal=False)


def _examine_pool(identity: Identity) -> Iterator[Obstacle]:
    """Yield what the mailbox's own doctor finds about the pool and this agent."""
    try:
        findings = Mailbox(ProjectAddress(identity.pool)).doctor()["findings"]
    except (TailsealError, OSError) as error:
        yield Obstacle("pool", describe_error(error))
        return
    for found in findings:
        if found["agent"] in (None, identity.agent):
            text = f"{found['text']}; see `tailseal mail doctor`"
            yield Obstacle("pool", text, is_fatal=found["kind"] in FATAL_FINDINGS)


# What `doctor` asks of programs: the Python that the settings name, and the agent.

_PATIENCE = 60  # In seconds. On a busy machine, an agent can take a while to say its version.


def is_this_python(python: str) -> bool:
    """Whether a path means the Python that is running.

    A virtual environment has one Python under several names, and shares its file with others.
    """
    ours, theirs = Path(sys.executable), Path(python)
    return ours.parent.resolve() == theirs.parent.resolve() and ours.resolve() == theirs.resolve()


def trouble_with_python(python: str, remedy: str) -> Iterator[Obstacle]:
    """Check that the Python in the settings exists and has Tailseal.

    No other Python is run. The settings may be a stranger's, and could name any program.
    """
    if not python:
        yield Obstacle(
            "moved-python",
            f"its settings came with the clone, and no Python is named here: {remedy}",
        )
    elif not (os.path.isfile(python) and os.access(python, os.X_OK)):
        yield Obstacle("moved-python", f"its settings name {python}, which is gone: {remedy}")
    elif is_this_python(python):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        if _answer_of(own_command("--version"), environment) is None:
            text = f"{python} finds Tailseal only by way of this shell: install it with pip"
            yield Obstacle("moved-python", text)
    elif any(Path(python).parent.parent.glob("lib*/python*/*-packages/tailseal*")):
        text = (
            f"its settings name another Python than this one: run `{python} -m tailseal doctor` too"
        )
        yield Obstacle("other-python", text, is_fatal=False)
    else:
        text = f"its settings name {python}, which does not seem to have Tailseal: {remedy}"
        yield Obstacle("moved-python", text)


def trouble_with_agent(wiring: Wiring) -> Iterator[Obstacle]:
    """Warn if the agent is not installed, or is not the version that was tested."""
    name, tested = wiring.program, wiring.tested_version
    program = shutil.which(name)
    answer = program and _answer_of([program, "--version"], dict(os.environ))
    version = re.search(r"\d{1,9}(?:\.\d{1,9})+", answer or "")
    if not version:
        cause = "gives no version" if program else "is not on this PATH"
        yield Obstacle("agent-version", f"`{name}` {cause}; {tested} was tested", is_fatal=False)
    elif _numbers(version[0]) != _numbers(tested):
        age = "newer" if _numbers(version[0]) > _numbers(tested) else "older"
        yield Obstacle(
            "agent-version",
            f"{name} {version[0]} is {age} than the {tested} that was tested, so its hooks and caps may differ: "
            "see that it tells of a cut message",
            is_fatal=False,
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _answer_of(command: list[str], environment: dict[str, str]) -> str | None:
    """Run a command, and return what it printed, or None if it failed."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_PATIENCE,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return (done.stdout or done.stderr).decode("utf-8", "replace")
