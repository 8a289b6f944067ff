"""Installing the verifying hook, and answering what a vendor sends to it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from tailseal._support.files import StrPath
from tailseal.agents import hooks_of
from tailseal.agents.hooks import Event, HookResult, SettingsResult
from tailseal.agents.shown import Shown
from tailseal.arrival._lines import verdict_on

_EVENTS = (Event.PROMPT, Event.TOOL_RESULT, Event.TOOL_FAILURE)


def commands(vendor: str) -> dict[Event, list[str]]:
    """Return what each event runs, as the words after `tailseal hook`."""
    return {event: ["run", "--vendor", vendor] for event in _EVENTS}


def install_hook(
    vendor: str, *, settings: StrPath | None = None, dry_run: bool = False
) -> SettingsResult:
    """Merge the hook into the file `settings`, by default the vendor's in the current folder."""
    return _set_hooks(vendor, commands(vendor), settings, dry_run)


def uninstall_hook(
    vendor: str, *, settings: StrPath | None = None, dry_run: bool = False
) -> SettingsResult:
    return _set_hooks(vendor, {}, settings, dry_run)


def _set_hooks(
    vendor: str, wanted: Mapping[Event, Sequence[str]], settings: StrPath | None, dry_run: bool
) -> SettingsResult:
    from tailseal.agents.settings import set_hooks

    hooks = hooks_of(vendor)
    path = os.fspath(settings or os.path.abspath(hooks.settings_file))
    return set_hooks(hooks, path, "hook", wanted, dry_run=dry_run)


def answer_hook(vendor: str, payload: Mapping[str, Any]) -> HookResult:
    """Answer a prompt or a tool's result. There is no answer if it holds no sealed message."""
    hooks = hooks_of(vendor)
    event = hooks.event_of(payload)
    if event is None or event not in _EVENTS:
        return {"answer": None, "notices": []}
    is_prompt = event is Event.PROMPT
    shown = Shown(hooks.prompt_of(payload)) if is_prompt else hooks.shown_of_result(payload)
    verdict = verdict_on(shown, is_prompt=is_prompt)
    if not verdict.text:
        return {"answer": None, "notices": []}
    if verdict.is_alarm and not is_prompt:
        return {"answer": hooks.warn_of_result(event, payload, verdict.text), "notices": []}
    return {"answer": hooks.add_context(event, verdict.text), "notices": []}
