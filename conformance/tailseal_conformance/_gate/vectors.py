"""The committed vectors are what the recipes generate, and what the base released."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from tailseal._support.text import escape
from tailseal_conformance._catalog import CannotScore, Vector, read_json, schema_problems
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._recipes import generate

_REGENERATE = (
    "never edit vectors by hand: change the recipe, and run `tailseal-conformance generate`"
)
_ERRATA = "vectors/errata.json"


def against_recipes(root: Path, suite: str) -> Iterator[Problem]:
    folder, generated = root / "vectors" / suite, generate(suite)
    committed = {path.name for path in folder.glob("*")} - {"requirements.json"}
    for name in sorted(committed | generated.keys()):
        if name not in generated:
            yield Problem(
                place(folder / name),
                "no recipe generates this file",
                "delete it, or write its recipe",
            )
        elif name not in committed:
            yield Problem(
                place(folder / name), "a recipe generates this file, but it is missing", _REGENERATE
            )
        elif (folder / name).read_bytes() != generated[name]:
            yield Problem(
                place(folder / name), "it differs from what the recipes generate", _REGENERATE
            )
    manifest = folder / "manifest.json"
    if manifest.exists():
        try:
            faults = schema_problems(read_json(manifest), "manifest")
        except CannotScore as error:
            faults = [str(error)]
        for fault in faults[:5]:
            yield Problem(
                place(manifest), fault, "make the recipes and spec/schema/manifest.json agree"
            )


def against_base(root: Path, base: str, suites: dict[str, list[Vector]]) -> Iterator[Problem]:
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}")
    if commit is None:
        raise CannotScore(
            f"git knows no commit '{escape(base)}'; in CI, fetch the history (fetch-depth: 0)"
        )
    # An erratum excuses the change that brought it, and no later one.
    old_errata = json.loads(_git(root, "show", f"{commit}:./{_ERRATA}") or "[]")
    excused = {
        (e["suite"], e["id"]) for e in _errata(root) if e not in old_errata and e["reason"].strip()
    }
    listing = _git(root, "ls-tree", "-r", "--name-only", commit, "vectors") or ""
    for name in (name for name in listing.splitlines() if name.endswith("/manifest.json")):
        manifest = json.loads(_git(root, "show", f"{commit}:./{name}") or "{}")
        suite = manifest["suite"]
        present = {vector.id: vector for vector in suites.get(suite, [])}
        for old in manifest["vectors"]:
            change = _change(old, present.get(old["id"]))
            if change and (suite, old["id"]) not in excused:
                erratum = json.dumps({"suite": suite, "id": old["id"], "reason": "..."})
                remedy = (
                    "implementations rely on it, so restore it and add a new vector; another verdict "
                    f"needs a new format version. If it was wrong, add {erratum} to {_ERRATA}"
                )
                yield Problem(f"vectors/{suite}/{old['file']}", f"since {base}, {change}", remedy)


def _change(old: dict[str, Any], new: Vector | None) -> str | None:
    if new is None:
        return "this vector was removed"
    if old["expected"] != new.expected:
        return f"its expected result changed from {json.dumps(old['expected'])} to {json.dumps(new.expected)}"
    if old["sha256"] != sha256(new.data).hexdigest():
        return "its bytes changed"
    lost = set(old["roles"]) - set(new.roles)
    return f"it was removed from the role {', '.join(sorted(lost))}" if lost else None


def _errata(root: Path) -> list[dict[str, str]]:
    errata = read_json(root / _ERRATA) if (root / _ERRATA).exists() else []
    keys = ("suite", "id", "reason")
    if isinstance(errata, list) and all(
        isinstance(e, dict) and all(isinstance(e.get(k), str) for k in keys) for e in errata
    ):
        return errata
    raise CannotScore(
        f'{_ERRATA} has to be a list of objects, each with "suite", "id" and "reason"'
    )


def _git(root: Path, *arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, encoding="utf-8")
    return None if done.returncode else done.stdout.strip()
