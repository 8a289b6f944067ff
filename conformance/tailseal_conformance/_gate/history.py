"""What git knows: the files of the checkout, and those of the commit that it is compared with."""

from __future__ import annotations

import json
import os
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from tailseal._support.text import escape
from tailseal_conformance._catalog import CannotScore

Entries = dict[str, dict[str, Any]]


class Base:
    """The commit that a change is compared with. `name` is what the user called it.

    If that has moved on since the checkout's branch left it, it is the commit where the two parted.
    Otherwise what the other branch added would look as if this one had removed it.
    """

    def __init__(self, root: Path, name: str) -> None:
        self.name = escape(name)
        self._root = root
        commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        if commit is None:
            raise CannotScore(
                f"git knows no commit '{self.name}'; in CI, fetch the history (fetch-depth: 0)"
            )
        fork = _git(root, "merge-base", commit.decode().strip(), "HEAD")
        self._commit = (fork or commit).decode().strip()

    def read(self, file: str) -> bytes | None:
        return _git(self._root, "cat-file", "blob", f"{self._commit}:./{file}")

    def files(self, folder: str) -> list[str]:
        return _names(_git(self._root, "ls-tree", "-rz", "--name-only", self._commit, folder))

    def changed_files(self) -> set[str]:
        """Every file that differs from this commit's, committed or not."""
        differing = _git(
            self._root, "diff", "-z", "--name-only", "--no-renames", "--relative", self._commit
        )
        new = _git(self._root, "ls-files", "-z", "--others", "--exclude-standard")
        return set() if differing is None else {*_names(differing), *_names(new)}

    @cached_property
    def vectors(self) -> dict[str, Entries]:
        """The entries of each suite's manifest."""
        files = [file for file in self.files("vectors") if file.endswith("/manifest.json")]
        manifests = [json.loads(self.read(file) or b"") for file in files]
        return {manifest["suite"]: entries_of(manifest) for manifest in manifests}


def entries_of(manifest: dict[str, Any]) -> Entries:
    """Return a manifest's vectors and built cases, by id."""
    return {entry["id"]: entry for entry in [*manifest["vectors"], *manifest.get("built", [])]}


def present_files(root: Path, folder: str) -> list[str]:
    """Every file in `folder`, committed or not, but for what git ignores, as an editor's backups."""
    listing = _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder)
    return sorted({name for name in _names(listing) if os.path.lexists(root / name)})


def _names(listing: bytes | None) -> list[str]:
    return [os.fsdecode(name) for name in (listing or b"").split(b"\0") if name]


def _git(root: Path, *arguments: str) -> bytes | None:
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True)
    return None if done.returncode else done.stdout
