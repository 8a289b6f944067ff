"""The one installer: puts our hooks into a vendor's settings file, and takes them out again.

Hooks are nested like this:

    {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "..."}]}]}}
               event            group      hook

Ours are recognised by their command alone (`hook_command.py`), so the file needs no marker. Adding or
removing one part rewrites the command of each event that it serves, and keeps the other parts.

What the user sets on a hook, such as a timeout, stays with the parts that it was set on. So only hooks
with the same settings are merged, and a new part never joins a hook that the user has changed.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tailseal._support.errors import UsageError
from tailseal._support.extras import require_installed
from tailseal._support.files import StrPath
from tailseal._support.text import escape
from tailseal.agents import VENDORS_WITH_HOOKS, git_privacy, hooks_of
from tailseal.agents.hook_command import (
    EVENTS_OF_PART,
    PORTABLE,
    HookCommand,
    PartOptions,
    parse_command,
)
from tailseal.agents.hooks import Event, SettingsResult
from tailseal.agents.project import find_project, is_above_here, main_checkout
from tailseal.agents.settings_file import JsonFile, ProjectSettings, TextFile, changing_settings
from tailseal.agents.tools import CUE

_SHIM = "_shim.js"
_TIMEOUT_SECONDS = 30
_SECONDS_AT_END = 3  # Codex allows no more.
_MATCH_ALL = (None, "", "*", ".*")


class Installed(NamedTuple):
    """One of our hooks, and its place in the file."""

    event_name: str
    group_number: int
    number: int
    hook: dict[str, Any]
    command: HookCommand
    group: dict[str, Any]  # Its "matcher" limits the hook to some tools or occasions.

    @property
    def is_hampered(self) -> bool:
        """Whether the user has kept it from always running, or its answer from being awaited."""
        is_limited = self.group.get("matcher") not in _MATCH_ALL or self.hook.get("if")
        return bool(is_limited or self.hook.get("async"))

    def users_settings(self, usual_timeout: int) -> dict[str, Any]:
        """Return what the user has set on this hook or its group."""
        settings = {
            key: value for key, value in self.hook.items() if key not in ("type", "command")
        }
        if settings.get("timeout") == usual_timeout:
            del settings["timeout"]
        return settings | {
            f"group's {key}": value
            for key, value in self.group.items()
            if key != "hooks" and not (key == "matcher" and value in _MATCH_ALL)
        }


def install(
    vendor: str,
    part: str,
    options: PartOptions,
    settings: StrPath | None,
    *,
    dry_run: bool,
    project: StrPath | None = None,
    default_project: StrPath = os.curdir,
    is_found_from: Callable[[Path], bool] = bool,
) -> SettingsResult:
    """Add one part to the hooks in the file `settings`, by default the vendor's in the project.

    `is_found_from` says whether a hook in a folder would find the part's place without being told.
    If the project was found above the current folder, refuse to replace another id's part there.
    """
    require_installed("installing a hook")
    folder = find_project(project, default=default_project)
    if part not in hooks_of(vendor).parts:
        raise UsageError(
            f"{vendor} has no hooks for {part}: choose from {', '.join(VENDORS_WITH_HOOKS)}"
        )
    with changing_settings(folder):
        file = _settings_file(vendor, settings, folder)
        owner = other_owner(file, [part], options.agent)
        if owner and not (settings or project) and is_above_here(folder):
            raise UsageError(
                f"the hooks in {escape(str(folder))} act for {escape(owner)}; to replace them, run this there, "
                "or to give this folder its own, name the file with --settings"
            )
        is_portable = (
            not settings and is_found_from(folder) and git_privacy.must_be_portable(file.path)
        )
        set_parts(vendor, file, {part: options}, PORTABLE if is_portable else sys.executable)
        result = _saved(vendor, file, hooks_of(vendor).step_after_install, dry_run=dry_run)
        if not dry_run:
            git_privacy.update(folder)
    return result


def uninstall(
    vendor: str,
    part: str,
    settings: StrPath | None,
    *,
    dry_run: bool,
    project: StrPath | None = None,
    default_project: StrPath = os.curdir,
    only_of: str | None = None,
) -> SettingsResult:
    """Take one part out of the hooks. With `only_of`, refuse if it acts for another agent.

    If the project lacks the part, look in `default_project`, where it went before there was a project.
    """
    require_installed("removing a hook")
    folders = (
        find_project(project, default=default_project),
        Path(project or default_project).resolve(),
    )
    with changing_settings(folders[0]):
        file = _settings_file(vendor, settings, folders[0])
        if part not in _parts_of(list(installed_hooks(file))):
            earlier = _settings_file(vendor, settings, folders[1])
            file = earlier if part in _parts_of(list(installed_hooks(earlier))) else file
        before = {one.hook["command"] for one in installed_hooks(file)}
        if only_of and (owner := other_owner(file, [part], only_of)):
            raise UsageError(f"these hooks act for {escape(owner)}, so none was removed")
        set_parts(vendor, file, {part: None})
        has_new_command = any(one.hook["command"] not in before for one in installed_hooks(file))
        next_step = hooks_of(vendor).step_after_install if has_new_command else None
        result = _saved(vendor, file, next_step, dry_run=dry_run)
        if not dry_run:
            git_privacy.update(folders[0], python=None)
    return result


def hooks_file(files: ProjectSettings, vendor: str) -> JsonFile:
    """Return the file from which a vendor takes its hooks in a worktree."""
    hooks = hooks_of(vendor)
    return files.in_folder(str(_folder_of_hooks(vendor, files.project))).json(hooks.settings_file)


def _folder_of_hooks(vendor: str, project: Path) -> Path:
    return main_checkout(project) if hooks_of(vendor).are_the_main_worktrees else project


def set_shim(vendor: str, shim: TextFile, file: JsonFile) -> None:
    """Write our plugin if `file` has hooks for it to run, and otherwise remove it. Nothing is saved."""
    here = Path(__file__).parent
    text = "".join(path.read_text("utf-8") for path in (here / _SHIM, here / vendor / _SHIM))
    if shim.text and not shim.text.startswith(text.partition(",")[0]):
        raise shim.refusal("it is not Tailseal's plugin, so rename it")
    text = text.replace("HOOKS_FILE", hooks_of(vendor).settings_file).replace("THE_CUE", CUE)
    shim.text = text * any(_groups_by_event(file).values())


def set_parts(
    vendor: str,
    file: JsonFile,
    changes: Mapping[str, PartOptions | None],
    python: str = sys.executable,
    *,
    merges: bool = True,
) -> None:
    """Add these parts with their options, or remove those given as None. Nothing is saved.

    The hooks of an event that changes are merged. With `merges`, so are those of one that has the
    right parts already.
    """
    hooks = hooks_of(vendor)
    events = {name: event for event, name in hooks.event_names.items()}
    for name in dict.fromkeys([*events, *_groups_by_event(file)]):
        seconds = _SECONDS_AT_END if events.get(name) is Event.SESSION_END else _TIMEOUT_SECONDS
        timeout = seconds * hooks.timeout_units_per_second
        wanted = {
            part: options._replace(place=None) if python == PORTABLE else options
            for part, options in changes.items()
            if options is not None
            and part in hooks.parts
            and events.get(name) in EVENTS_OF_PART[part]
        }
        for found, names in _sets_to_merge(file, name, set(wanted), timeout):
            old = _parts_of(found)
            kept = {part: options for part, options in old.items() if part not in changes}
            added = {part: wanted[part] for part in names}
            is_sound = not merges and all(one.hook.get("type") == "command" for one in found)
            if kept | added != old or (added and not is_sound):
                runner = HookCommand(python, vendor, {}) if added else found[0].command
                line = runner._replace(parts=kept | added).line_for(events.get(name))
                _set_command(file.content, name, found, line * bool(kept | added), timeout)


def _sets_to_merge(
    file: JsonFile, event: str, wanted: set[str], timeout: int
) -> Iterator[tuple[list[Installed], set[str]]]:
    """Yield each set of an event's hooks that have the same settings, and the wanted parts that it gets.

    The file is read again for each, since changing one set can move the others.
    """
    at_first = _hooks_of_event(file, event)
    new = wanted - _parts_of(at_first).keys()
    always_run = _parts_of([one for one in at_first if not one.is_hampered]).keys()
    for users in [{}, *filter(None, (one.users_settings(timeout) for one in at_first))]:
        found = [
            one for one in _hooks_of_event(file, event) if one.users_settings(timeout) == users
        ]
        names = wanted & _parts_of(found).keys()
        if found and found[0].is_hampered:
            names -= always_run  # A limited copy of such a part would only answer twice.
        yield found, names if users else names | new


def installed_hooks(file: JsonFile) -> Iterator[Installed]:
    """Yield each of our hooks in a settings file."""
    for name, groups in _groups_by_event(file).items():
        for group_number, group in enumerate(groups):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for number, hook in enumerate(hooks if isinstance(hooks, list) else []):
                if isinstance(hook, dict) and (command := parse_command(str(hook.get("command")))):
                    yield Installed(name, group_number, number, hook, command, group)


def _hooks_of_event(file: JsonFile, name: str) -> list[Installed]:
    return [one for one in installed_hooks(file) if one.event_name == name]


def _parts_of(found: list[Installed]) -> dict[str, PartOptions]:
    return {part: options for one in found for part, options in one.command.parts.items()}


def other_owner(file: JsonFile, parts: Collection[str], agent: str | None) -> str | None:
    """Return an id other than `agent` that one of these parts acts for in the file, if there is one."""
    found = (item for one in installed_hooks(file) for item in one.command.parts.items())
    owners = (options.agent for part, options in found if part in parts)
    return next((owner for owner in owners if owner and owner != agent), None)


def _settings_file(vendor: str, settings: StrPath | None, project: Path) -> JsonFile:
    usual_name = hooks_of(vendor).settings_file
    return JsonFile(
        os.fspath(settings or _folder_of_hooks(vendor, project) / usual_name), usual_name
    )


def _saved(vendor: str, file: JsonFile, next_step: str | None, *, dry_run: bool) -> SettingsResult:
    """Save the file, and the plugin that runs it, if they have changed. Describe the file."""
    files: list[TextFile] = [file]
    if name := hooks_of(vendor).shim_file:
        files.append(TextFile(str(Path(file.path).parent.joinpath(*Path(name).parts[1:]))))
        set_shim(vendor, files[1], file)
    changed = any(one.is_changed for one in files)
    for one in files:
        if one.is_changed and not dry_run:
            one.save()
    return {
        "settings": file.path,
        "content": file.content,
        "changed": changed,
        "next_step": next_step,
    }


def _set_command(
    settings: dict[str, Any], event: str, found: list[Installed], command: str, timeout: int
) -> None:
    """Replace the hooks `found` with one that runs `command`, or with none if that is empty."""
    # A vendor can tie the user's trust in each hook to its place, so one that is there is reused.
    kept = found[0] if found and command else None
    for one in reversed(found):
        if one is not kept:
            _remove(settings, one)
    if kept:
        kept.hook.update(type="command", command=command)
    elif command:
        hook = {"type": "command", "command": command, "timeout": timeout}
        settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})


def _groups_by_event(file: JsonFile) -> dict[str, list[Any]]:
    """Return the groups of hooks in a file, by event. Raise if they are not lists."""
    # Every vendor's events, since --settings can point one vendor's command at another's file.
    names = {
        name for vendor in VENDORS_WITH_HOOKS for name in hooks_of(vendor).event_names.values()
    }
    events = file.content.get("hooks", {})
    if not (
        isinstance(events, dict) and all(isinstance(events.get(name, []), list) for name in names)
    ):
        raise file.refusal('"hooks" has to map each event to a list')
    return {name: groups for name, groups in events.items() if name in names}


def _remove(settings: dict[str, Any], one: Installed) -> None:
    """Take out a hook, and each container that held nothing else."""
    events = settings["hooks"]
    groups = events[one.event_name]
    del groups[one.group_number]["hooks"][one.number]
    if not groups[one.group_number]["hooks"]:
        del groups[one.group_number]
    if not groups:
        del events[one.event_name]
    if not events:
        del settings["hooks"]
