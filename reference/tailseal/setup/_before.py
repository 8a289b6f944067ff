"""What was the user's before `setup` ran, and looks like ours afterwards. `undo` leaves that.

It is kept in `.tailseal/setup.json`, for each worktree. It holds no value from the user's settings.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tailseal._support.files import PRIVATE, write_atomic
from tailseal._support.repository import shared_root
from tailseal.agents import wiring_of
from tailseal.agents.git_privacy import is_tracked
from tailseal.agents.hook_command import EVENTS_OF_PART, PartOptions
from tailseal.agents.installer import hooks_file, installed_hooks
from tailseal.agents.settings_file import JsonFile, ProjectSettings
from tailseal.agents.vendor import read_small_json, value_at
from tailseal.agents.wiring import listed


class Before:
    """The record for one project, in all its worktrees."""

    def __init__(self, project: Path) -> None:
        self._root = Path(shared_root(str(project)))
        self._file = self._root / ".tailseal/setup.json"
        stored = read_small_json(self._file)
        # By file: the spelling of its blanks. By worktree and vendor: hooks' parts, and rules.
        self._blanks, self._vendors = (
            _object(value_at(stored, key)) for key in ("blanks", "vendors")
        )
        self._folders = set(listed(value_at(stored, "folders")))
        self._is_lost = stored is None

    def _name(self, path: str | Path) -> str:
        return os.path.relpath(path, self._root)

    def note_vendor(self, files: ProjectSettings, vendor: str) -> None:
        """Record the hooks and the rules of a vendor that is about to be set up."""
        found = installed_hooks(hooks_file(files, vendor))
        self._vendors[f"{vendor} {self._name(files.project)}"] = {
            "parts": {
                part: list(options) for one in found for part, options in one.command.parts.items()
            },
            "rules": wiring_of(vendor).rules(files),
        }

    def note_files(self, files: ProjectSettings) -> None:
        """Record what is empty in the files that are about to be saved, and their empty folders."""
        for file in files.changed():
            if blanks := file.old_blanks():
                name = self._name(file.path)
                self._blanks[name] = _object(self._blanks.get(name)) | blanks
            folder = next(folder for folder in Path(file.path).parents if folder.exists())
            if not os.listdir(folder):
                self._folders.add(self._name(folder))

    def has_vendor(self, files: ProjectSettings, vendor: str) -> bool:
        return f"{vendor} {self._name(files.project)}" in self._vendors

    def take_vendor(
        self, files: ProjectSettings, vendor: str
    ) -> tuple[dict[str, PartOptions], list[str]]:
        """Return the parts and the rules that a vendor had before, and forget them."""
        stored = self._vendors.pop(f"{vendor} {self._name(files.project)}", None)
        parts = {}
        for part, options in _object(value_at(stored, "parts")).items():
            with suppress(TypeError):
                if part in EVENTS_OF_PART and set(map(type, options)) <= {str, type(None)}:
                    parts[part] = PartOptions(*options)
        return parts, listed(value_at(stored, "rules"))

    def protect(self, files: ProjectSettings) -> None:
        """Keep the files, keys and folders that the user had from going once they are empty."""
        files.kept_folders = {Path(os.path.normpath(self._root / name)) for name in self._folders}
        for file in files.changed():
            name = self._name(file.path)
            may_be_users = self._is_lost and "tailseal" not in os.path.basename(name)
            if may_be_users and is_tracked(file.path):
                self._blanks[name] = {"[]": "{}"} if isinstance(file, JsonFile) else {"": ""}
            file.keep_blanks(
                {
                    place: text
                    for place, text in _object(self._blanks.get(name)).items()
                    if isinstance(text, str)
                }
            )

    def save(self) -> None:
        """Write the record, or remove it once no vendor is set up."""
        if not self._vendors:
            self._file.unlink(missing_ok=True)
            return
        content = {
            "version": 1,
            "vendors": self._vendors,
            "blanks": self._blanks,
            "folders": sorted(self._folders),
        }
        text = json.dumps(content, indent=2) + "\n"
        if read_small_json(self._file) != content:
            write_atomic(self._file, text.encode(), PRIVATE)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
