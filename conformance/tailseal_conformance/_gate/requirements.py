"""Each normative sentence has an id, and each id has a case on its failing side.

That is a case which must end in a refusal. A rule about what is accepted or written has none, so its
entry in the suite's requirements.json names, as `broken_in`, a case that breaking the rule fails.

That file also has the wording of each id, which reports quote. For an id that no case can show, it has
the `test` or the `reason` that stands in for one.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tailseal._support.output import write_user_output
from tailseal._support.text import count, escape, to_json
from tailseal_conformance._catalog import CannotScore, read_json
from tailseal_conformance._gate import Problem, place
from tailseal_conformance._gate.history import Entries
from tailseal_conformance._spec import Requirement, Spec

_RECIPES = "conformance/tailseal_conformance/_recipes/"
_NAMED_VECTORS = 3


class Coverage:
    """One spec's requirements, beside the vectors and the requirements.json of its suite."""

    def __init__(self, root: Path, spec: Spec, vectors: Entries) -> None:
        self._root = root
        self._spec = spec
        self._vectors = vectors
        suite = spec.path.relative_to(root / "spec").with_suffix("")
        self._record_path = root / "vectors" / suite / "requirements.json"
        self._record: dict[str, dict[str, str]] = {}
        if self._record_path.exists():
            self._record = _read_record(self._record_path)
        self.requirements = list(spec.requirements())

    def names(self) -> set[str]:
        return {*self._record, *(rule.id for rule in self.requirements)}

    def record_wording(self, names: set[str]) -> None:
        """Record the present wording of `names`, or their removal."""
        if not names & self.names():
            return
        present = {
            rule.id: self._record.get(rule.id, {})
            | ({"text": rule.text} if rule.id in names else {})
            for rule in self.requirements
        }
        others = {name: self._record[name] for name in self._record.keys() - present.keys() - names}
        self._record = {name: entry for name, entry in (present | others).items() if entry}
        self._record_path.parent.mkdir(parents=True, exist_ok=True)
        write_user_output(self._record_path, to_json(self._record, indent=1).encode() + b"\n")

    def rows(self, *, verbose: bool) -> Iterator[str]:
        if self.requirements:
            yield (
                f"{escape(place(self._spec.path))}: {count(len(self.requirements), 'requirement')}, "
                f"{count(len(self._vectors), 'case')}"
            )
        for rule in self.requirements:
            citing, entry = self._citing(rule.id), self._record.get(rule.id, {})
            shown = ", ".join(citing) if verbose else _some(citing)
            stand_in = next(
                (f"{key}: {entry[key]}" for key in ("test", "reason") if key in entry), ""
            )
            cover = shown if self._has_failing_side(rule.id) else stand_in
            yield f"  {rule.id:<24}{len(citing):>4}  {escape(cover) or 'NOT COVERED'}"

    def problems(self, unacknowledged: Collection[str], all_ids: set[str]) -> Iterator[Problem]:
        """The wording of the ids in `unacknowledged` is not expected to be recorded yet."""
        for sentence, line in self._spec.unlabelled():
            remedy = "start the sentence with a new id in brackets, such as [ENV-NEW-RULE]"
            yield Problem(
                place(self._spec.path, line),
                f'a normative sentence has no id: "{sentence}"',
                remedy,
            )
        wording = {rule.id: rule.text for rule in self.requirements}
        for rule in self.requirements:
            yield from self._check_cover(rule)
        cited = {rule for entry in self._vectors.values() for rule in entry["requirements"]}
        for name in sorted(cited - all_ids):
            fault = f"{_some(self._citing(name))} cites {name}, which no spec has"
            remedy = f"restore the id, or correct the recipe in {_RECIPES} and run `tailseal-conformance generate`"
            yield Problem(place(self._record_path.with_name("manifest.json")), fault, remedy)
        for name in sorted(self.names().difference(unacknowledged)):
            if self._record.get(name, {}).get("text") != wording.get(name):
                fault = f"its wording of {name} is not the spec's"
                remedy = f"run `tailseal-conformance gate --acknowledge {name}`"
                yield Problem(place(self._record_path), fault, remedy)

    def _citing(self, name: str) -> list[str]:
        return [case for case, entry in self._vectors.items() if name in entry["requirements"]]

    def _has_failing_side(self, name: str) -> bool:
        named = self._record.get(name, {}).get("broken_in")
        return any(
            case == named or self._vectors[case]["expected"]["exit_code"]
            for case in self._citing(name)
        )

    def _check_cover(self, rule: Requirement) -> Iterator[Problem]:
        entry = self._record.get(rule.id, {})
        if "test" in entry and not self._test_exists(entry["test"]):
            fault = f"the test that stands in for {rule.id} does not exist: {entry['test']}"
            yield Problem(place(self._record_path), fault, "name it as tests/FILE.py::test_name")
        if self._has_failing_side(rule.id) or entry.get("test") or entry.get("reason", "").strip():
            return
        if self._citing(rule.id):
            fault = f"{rule.id} has no case on its failing side: all that cite it end well"
            remedy = (
                "add one that has to be refused or to fail; if the rule has none, name one that "
                f'breaking it fails, as "broken_in" in {place(self._record_path)}'
            )
            yield Problem(place(self._spec.path, rule.line), fault, remedy)
        else:
            remedy = (
                f"cite it in a recipe in {_RECIPES} and run `tailseal-conformance generate`; if no "
                f'vector can show it, give it a "test" or a "reason" in {place(self._record_path)}'
            )
            yield Problem(place(self._spec.path, rule.line), f"{rule.id} has no vector", remedy)

    def _test_exists(self, test: str) -> bool:
        file, _, name = test.partition("::")
        path = self._root / file
        return path.is_file() and bool(
            re.search(rf"(?m)^def {re.escape(name)}\(", path.read_text("utf-8"))
        )


def _read_record(path: Path) -> dict[str, dict[str, str]]:
    record = read_json(path)
    try:
        if all(isinstance(text, str) for entry in record.values() for text in entry.values()):
            return dict(record)
    except AttributeError:
        pass
    raise CannotScore(
        f'{escape(str(path))} has to map each id to an object of strings: "text", "broken_in", "test", "reason"'
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_VECTORS]) + (", ..." if len(names) > _NAMED_VECTORS else "")
