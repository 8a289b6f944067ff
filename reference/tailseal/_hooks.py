"""Vendors' hooks, for both profiles: their settings files, their input and their output."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from tailseal._command.arguments import Parser
from tailseal._command.console import say
from tailseal._command.streams import reading, writing
from tailseal._support.reading import read_limited
from tailseal._support.text import decode_saved, escape, to_json
from tailseal.envelope import BOM, TailsealError, write_all

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
PROMPT_EVENT = {"claude": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "BeforeAgent", "BeforeTool")
_TIMEOUT_SECONDS = 30
_LARGEST_INPUT = 16 << 20


def add_hook_options(parser: Parser, event_help: str) -> None:
    actions = ["install", "uninstall", "run"]
    parser.add_argument(
        "action", nargs="?", choices=actions, default="run", help=f"run, the default, {event_help}"
    )
    parser.add_argument("--vendor", choices=list(SETTINGS), required=True)
    parser.add_argument(
        "--settings", metavar="FILE", help="default: the vendor's file in this project"
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="print the new settings, and write nothing"
    )


def change_settings(
    args: Namespace, project: str, profile: str, commands: Mapping[str, Sequence[str]]
) -> None:
    """Install or remove one profile's hooks. `commands` maps an event to tailseal's arguments."""
    path = args.settings or os.path.join(project, SETTINGS[args.vendor])
    name = escape(path)
    text = _read_settings(path)
    before, settings = _parse_settings(text, name), _parse_settings(text, name)
    _remove(settings, profile)
    if args.action == "install":
        for event, arguments in commands.items():
            # Gemini CLI counts milliseconds.
            timeout = _TIMEOUT_SECONDS * (1000 if args.vendor == "gemini" else 1)
            hook = {
                "type": "command",
                "command": shlex.join([sys.executable, "-m", "tailseal", profile, *arguments]),
                "timeout": timeout,
            }
            settings.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [hook]})
    if args.dry_run:
        say(to_json(settings, indent=2))
        return
    changed = settings != before
    if changed:
        _write_settings(path, settings, text)
    if args.json:
        say(to_json({"settings": path, "changed": changed}))
    elif not changed:
        say(f"{name} needs no change")
    elif args.action == "uninstall":
        say(f"{profile} hooks removed from {name}")
    else:
        trust = "; trust them with /hooks in Codex" if args.vendor == "codex" else ""
        say(f"{profile} hooks installed in {name}{trust}")


def _read_settings(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return decode_saved(file.read(), escape(path))
    except FileNotFoundError:
        return ""


def _parse_settings(text: str, name: str) -> dict[str, Any]:
    try:
        settings = json.loads(text if text.strip() else "{}", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise TailsealError(
            f"{name} is not plain JSON ({error}), so it was left alone; "
            "remove any comments, trailing commas or repeated keys, and try again"
        ) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or any(
        not isinstance(hooks.get(event, []), list) for event in _EVENTS
    ):
        raise TailsealError(f'{name} was left alone: "hooks" has to map each event to a list')
    return dict(settings)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(unique := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return unique


def _remove(settings: dict[str, Any], profile: str) -> None:
    """Take out this profile's hooks, and the containers that only they filled."""
    word = r"""(?:[\w@%+=:,./-]|'[^']*'|"'")+"""  # As shlex.join writes one.
    ours = re.compile(rf"{word} -m tailseal {profile} (?:hooks? run|guard)(?: --\w+ {word})+")
    events = settings.get("hooks", {})
    for event in _EVENTS:
        for group in list(events.get(event, [])):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            if not isinstance(hooks, list):
                continue
            kept = [
                h
                for h in hooks
                if not (isinstance(h, dict) and ours.fullmatch(str(h.get("command"))))
            ]
            if len(kept) == len(hooks):
                continue
            group["hooks"] = kept
            if not kept:
                events[event].remove(group)
            if not events[event]:
                del events[event]
            if not events:
                del settings["hooks"]


def _write_settings(path: str, settings: dict[str, Any], old_text: str) -> None:
    """Keep the file's indentation, line ends and characters, so that undoing leaves no diff."""
    if not settings and not os.path.islink(path):
        os.unlink(path)
        return
    indent = re.search(r"\n([ \t]+)\S", old_text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    text += "\n" if old_text.endswith("\n") or not old_text else ""
    text = text.replace("\n", "\r\n") if "\r\n" in old_text else text
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with writing(path) as file:
        write_all(file, text.encode("utf-8", "backslashreplace"))


def read_payload() -> dict[str, Any]:
    """Return what the vendor sent, or nothing if it is unreadable or Grok's.

    Grok runs the hooks in Claude's settings, with other keys, and ignores what they print.
    """
    try:
        with reading("-") as stdin:
            payload = json.loads(read_limited(stdin, _LARGEST_INPUT, "").removeprefix(BOM))
    except (ValueError, RecursionError, TailsealError, OSError):
        return {}
    return payload if isinstance(payload, dict) and "hookEventName" not in payload else {}


def print_context(event: str, text: str) -> None:
    say(to_json({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
