"""Gemini CLI's settings: the project's stand over the user's."""

from __future__ import annotations

from pathlib import Path

from tailseal.agents.vendor import home_folder, read_json_note, value_at

PROJECT_SETTINGS = ".gemini/settings.json"


def home() -> Path:
    return home_folder("GEMINI_CLI_HOME", "") / ".gemini"


def user_setting(*keys: str) -> object:
    return value_at(read_json_note(home() / "settings.json"), *keys)


def setting(project: Path, *keys: str) -> object:
    value = value_at(read_json_note(project / PROJECT_SETTINGS), *keys)
    return user_setting(*keys) if value is None else value
