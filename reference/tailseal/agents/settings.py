"""Puts a profile's hooks into a vendor's settings file, and takes them out again.

The file is the user's, so all else in it stays as it is. Hooks are nested like this:

    {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "..."}]}]}}
               event            group      hook

Ours are recognised by their command alone, so the file needs no marker.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tailseal._support.output import file_behind, write_user_output
from tailseal._support.reading import read_limited
from tailseal._support.text import decode_saved, escape
from tailseal.agents import VENDORS_WITH_HOOKS, hooks_of
from tailseal.agents.hooks import Event, Hooks, SettingsResult
from tailseal.envelope import TailsealError

_TIMEOUT_SECONDS = 30
_LARGEST_FILE = 16 << 20
_SHELL_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # As shlex.join writes one.


def set_hooks(
    hooks: Hooks,
    path: str,
    profile: str,
    commands: Mapping[Event, Sequence[str]],
    *,
    dry_run: bool,
) -> SettingsResult:
    """Make `commands` the only hooks of `profile`. With none, this uninstalls it.

    A command is the words after `tailseal PROFILE`. An event that the vendor lacks is left out.
    """
    text = _read(path)
    before, settings = _parse(text, path), _parse(text, path)
    _remove_ours(settings, profile)
    for event, words in commands.items():
        if event in hooks.event_names:
            hook = {
                "type": "command",
                "command": shlex.join([sys.executable, "-m", "tailseal", profile, *words]),
                "timeout": _TIMEOUT_SECONDS * hooks.timeout_units_per_second,
            }
            groups = settings.setdefault("hooks", {}).setdefault(hooks.event_names[event], [])
            groups.append({"hooks": [hook]})
    changed = settings != before
    if changed and not dry_run:
        _write(path, settings, text)
    next_step = hooks.step_after_install if commands else None
    return {"settings": path, "content": settings, "changed": changed, "next_step": next_step}


def _all_event_names() -> set[str]:
    """Every vendor's, since --settings can point one vendor's command at another's file."""
    return {name for vendor in VENDORS_WITH_HOOKS for name in hooks_of(vendor).event_names.values()}


def _read(path: str) -> str:
    if not os.path.isdir(path) and file_behind(path) is None:
        return ""  # A device or a pipe holds no settings to keep, and reading it may never end.
    too_large = f"{escape(path)} is over {_LARGEST_FILE >> 20} MiB, so it was left alone"
    try:
        with open(path, "rb") as file:
            return decode_saved(read_limited(file, _LARGEST_FILE, too_large), escape(path))
    except FileNotFoundError:
        return ""


def _parse(text: str, path: str) -> dict[str, Any]:
    if not text.strip():
        return {}
    try:
        settings = json.loads(text, object_pairs_hook=_refuse_repeated_keys)
    except (ValueError, RecursionError) as error:
        raise TailsealError(
            f"{escape(path)} is not plain JSON ({error}), so it was left alone; "
            "remove any comments, trailing commas or repeated keys, and try again"
        ) from None
    if not _has_room_for_hooks(settings):
        raise TailsealError(
            f'{escape(path)} was left alone: "hooks" has to map each event to a list'
        )
    return dict(settings)


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Writing the file back would silently drop all but the last."""
    unique = dict(pairs)
    if len(unique) < len(pairs):
        raise ValueError("a key is repeated")
    return unique


def _has_room_for_hooks(settings: object) -> bool:
    if not isinstance(settings, dict):
        return False
    events = settings.get("hooks", {})
    if not isinstance(events, dict):
        return False
    return all(isinstance(events.get(name, []), list) for name in _all_event_names())


def _remove_ours(settings: dict[str, Any], profile: str) -> None:
    """Take out this profile's hooks, and each container that held nothing else."""
    our_command = re.compile(
        rf"{_SHELL_WORD} -m tailseal {profile} (?:hooks? run|guard)(?: --\w+ {_SHELL_WORD})+"
    )

    def is_ours(hook: object) -> bool:
        return isinstance(hook, dict) and bool(our_command.fullmatch(str(hook.get("command"))))

    events = settings.get("hooks", {})
    for name in _all_event_names():
        for group in list(events.get(name, [])):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            if not isinstance(hooks, list) or not any(map(is_ours, hooks)):
                continue
            group["hooks"] = [hook for hook in hooks if not is_ours(hook)]
            if not group["hooks"]:
                events[name].remove(group)
            if not events[name]:
                del events[name]
            if not events:
                del settings["hooks"]


def _write(path: str, settings: dict[str, Any], old_text: str) -> None:
    """Keep the file's indentation, line ends and characters, so that undoing leaves no diff."""
    if not settings and file_behind(path) == path and os.stat(path).st_nlink == 1:
        os.unlink(path)
        return
    indent = re.search(r"\n([ \t]+)\S", old_text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    if old_text.endswith("\n") or not old_text:
        text += "\n"
    if "\r\n" in old_text:
        text = text.replace("\n", "\r\n")
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    write_user_output(path, text.encode("utf-8", "backslashreplace"))
