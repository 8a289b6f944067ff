"""Each normative sentence has an id, and each id has a vector and an acknowledged wording."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from tailseal._support.output import write_user_output
from tailseal._support.text import escape, to_json
from tailseal_conformance._catalog import CannotScore, Vector, read_json
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._spec import Requirement, Spec

_RECIPES = "conformance/tailseal_conformance/_recipes/"
_NAMED_VECTORS = 3


class Coverage:
    """One spec's requirements, beside the vectors and the ledger of its suite."""

    def __init__(self, root: Path, spec: Spec, vectors: list[Vector]) -> None:
        self._root = root
        self._spec = spec
        self._vectors = vectors
        self._ledger_path = root / "vectors" / spec.path.stem / "requirements.json"
        self._ledger: dict[str, dict[str, str]] = {}
        if self._ledger_path.exists():
            self._ledger = _read_ledger(self._ledger_path)
        self.requirements = list(spec.requirements())

    def acknowledge(self, names: set[str]) -> set[str]:
        """Record the present wording of `names`, or their removal. Return the ones found here."""
        found = names & {*self._ledger, *(rule.id for rule in self.requirements)}
        if found:
            for name in found:
                entry = self._ledger.pop(name, {})
                for rule in (rule for rule in self.requirements if rule.id == name):
                    entry |= {"text": rule.text, "setting": rule.setting}
                    self._ledger[name] = {key: value for key, value in entry.items() if value}
            order = {rule.id: position for position, rule in enumerate(self.requirements)}
            self._ledger = dict(
                sorted(self._ledger.items(), key=lambda item: order.get(item[0], len(order)))
            )
            self._ledger_path.parent.mkdir(exist_ok=True)
            write_user_output(self._ledger_path, to_json(self._ledger, indent=1).encode() + b"\n")
        return found

    def rows(self, *, verbose: bool) -> Iterator[str]:
        for rule in self.requirements:
            citing, entry = self._citing(rule.id), self._ledger.get(rule.id, {})
            shown = ", ".join(citing) if verbose else _some(citing)
            stand_in = next(
                (f"{key}: {entry[key]}" for key in ("test", "reason") if key in entry), ""
            )
            yield f"  {rule.id:<24}{len(citing):>4}  {shown or stand_in or 'NOT COVERED'}"

    def problems(self) -> Iterator[Problem]:
        for sentence, line in self._spec.unlabelled():
            remedy = "start the sentence with a new id in brackets, such as [ENV-NEW-RULE]"
            yield Problem(
                place(self._spec.path, line),
                f'a normative sentence has no id: "{sentence}"',
                remedy,
            )
        seen: set[str] = set()
        for rule in self.requirements:
            if rule.id in seen:
                yield Problem(
                    place(self._spec.path, rule.line),
                    f"{rule.id} is used twice",
                    "give this one a new id",
                )
                continue
            seen.add(rule.id)
            yield from self._check_wording(rule)
            yield from self._check_cover(rule)
        for name in sorted(
            {rule for vector in self._vectors for rule in vector.requirements} - seen
        ):
            fault = f"{_some(self._citing(name))} cites {name}, which {place(self._spec.path)} does not have"
            remedy = f"restore the id, or correct the recipe in {_RECIPES} and run `tailseal-conformance generate`"
            yield Problem(place(self._ledger_path.with_name("manifest.json")), fault, remedy)
        for name in sorted(self._ledger.keys() - seen):
            yield Problem(
                place(self._ledger_path),
                f"{name} is gone from the spec",
                f"restore it, or {_acknowledging(name)}",
            )

    def _citing(self, name: str) -> list[str]:
        return [vector.id for vector in self._vectors if name in vector.requirements]

    def _check_wording(self, rule: Requirement) -> Iterator[Problem]:
        recorded = self._ledger.get(rule.id, {}).get("text")
        where = place(self._spec.path, rule.line)
        if recorded is None:
            yield Problem(
                where, f"{rule.id} is new, and is not acknowledged", _acknowledging(rule.id)
            )
        elif (recorded, self._ledger[rule.id].get("setting", "")) != (rule.text, rule.setting):
            fault = f'the wording of {rule.id} changed; it was: "{recorded}"'
            if recorded == rule.text:
                fault = f"a table, grammar or paragraph that goes with {rule.id} changed"
            vectors = _some(self._citing(rule.id)) or "it has none"
            yield Problem(
                where,
                fault,
                f"check that its vectors ({vectors}) still show it, then {_acknowledging(rule.id)}",
            )

    def _check_cover(self, rule: Requirement) -> Iterator[Problem]:
        entry = self._ledger.get(rule.id, {})
        if "test" in entry and not self._test_exists(entry["test"]):
            fault = f"the test that stands in for {rule.id} does not exist: {entry['test']}"
            yield Problem(place(self._ledger_path), fault, "name it as tests/FILE.py::test_name")
        if not (self._citing(rule.id) or entry.get("test") or entry.get("reason", "").strip()):
            remedy = (
                f"cite it in a recipe in {_RECIPES} and run `tailseal-conformance generate`; if no "
                f'vector can show it, give it a "test" or a "reason" in {place(self._ledger_path)}'
            )
            yield Problem(place(self._spec.path, rule.line), f"{rule.id} has no vector", remedy)

    def _test_exists(self, test: str) -> bool:
        file, _, name = test.partition("::")
        path = self._root / file
        return path.is_file() and bool(
            re.search(rf"(?m)^def {re.escape(name)}\(", path.read_text("utf-8"))
        )


def _read_ledger(path: Path) -> dict[str, dict[str, str]]:
    ledger = read_json(path)
    try:
        if all(isinstance(text, str) for entry in ledger.values() for text in entry.values()):
            return dict(ledger)
    except AttributeError:
        pass
    raise CannotScore(
        f'{escape(str(path))} has to map each id to an object of strings: "text", "test", "reason"'
    )


def _acknowledging(name: str) -> str:
    return f"run `tailseal-conformance gate --acknowledge {name}` and commit the result"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_VECTORS]) + (", ..." if len(names) > _NAMED_VECTORS else "")
