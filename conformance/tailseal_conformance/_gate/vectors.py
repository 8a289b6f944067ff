"""The committed vectors are what the recipes generate, and what the base released."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tailseal_conformance._catalog import CannotScore, read_json, schema_problems
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._gate.history import Base, Entries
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


@dataclass(frozen=True)
class VectorChange:
    """A vector that the base did not have, or had otherwise. `erratum` is the excuse for that."""

    suite: str
    id: str
    file: str
    requirements: frozenset[str]
    change: str | None = None  # None for one that was added.
    erratum: str = ""


def since_base(root: Path, base: Base, suites: dict[str, Entries]) -> list[VectorChange]:
    # An erratum excuses the change that brought it, and no later one.
    old_errata = json.loads(base.read(_ERRATA) or "[]")
    errata = {(e["suite"], e["id"]): e["reason"] for e in _errata(root) if e not in old_errata}
    changes = []
    for suite in {**suites, **base.vectors}:
        released, present = base.vectors.get(suite, {}), suites.get(suite, {})
        for name, old in released.items():
            if change := _change(old, present.get(name)):
                rules = frozenset(old["requirements"])
                erratum = errata.get((suite, name), "").strip()
                changes.append(VectorChange(suite, name, _file(old), rules, change, erratum))
        changes += [
            VectorChange(suite, name, _file(entry), frozenset(entry["requirements"]))
            for name, entry in present.items()
            if name not in released
        ]
    return changes


def _file(entry: dict[str, Any]) -> str:
    return str(entry.get("file") or f"manifest.json ({entry['id']})")


def changed_citations(base: Base, suites: dict[str, Entries]) -> Iterator[str]:
    """Say which requirements a vector of the base has begun, or has ceased, to cite."""
    changed: dict[tuple[str, str], list[str]] = {}
    for suite, entries in suites.items():
        for name, entry in entries.items():
            if old := base.vectors.get(suite, {}).get(name):
                for rule in sorted({*old["requirements"]} ^ {*entry["requirements"]}):
                    when = "now" if rule in entry["requirements"] else "no longer"
                    changed.setdefault((rule, when), []).append(name)
    for (rule, when), names in changed.items():
        yield f"{rule} is {when} cited by {', '.join(names)}"


def unexcused(changes: list[VectorChange], base: Base) -> Iterator[Problem]:
    for vector in changes:
        if vector.change and not vector.erratum:
            erratum = json.dumps({"suite": vector.suite, "id": vector.id, "reason": "..."})
            remedy = (
                "implementations rely on it, so restore it and add a new vector; another verdict "
                f"needs a new format version. If it was wrong, add {erratum} to {_ERRATA}"
            )
            fault = f"since {base.name}, {vector.change}"
            yield Problem(f"vectors/{vector.suite}/{vector.file}", fault, remedy)


def _change(old: dict[str, Any], new: dict[str, Any] | None) -> str | None:
    if new is None:
        return "this vector was removed"
    if old["expected"] != new["expected"]:
        was, now = json.dumps(old["expected"]), json.dumps(new["expected"])
        return f"its expected result changed from {was} to {now}"
    if old["sha256"] != new["sha256"]:
        return "its bytes changed"
    lost = set(old.get("roles", ())) - set(new.get("roles", ()))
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
