"""Each change to spec/ is acknowledged, and is shown by a vector or explained by a reason.

Three states of the spec are compared:

    the checkout, with the ledger    is every change acknowledged?
    the checkout, with the base      what does the reviewer have to read, and does each change have
                                     a vector or a reason?

The second does not rely on how the ledger came to be as it is, so it holds for a change that was
made in several commits, or merged.
"""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tailseal._support.output import write_user_output
from tailseal_conformance._gate import Problem
from tailseal_conformance._gate.history import Base, present_files
from tailseal_conformance._gate.ledger import (
    LEDGER,
    Difference,
    Ledger,
    differences,
    digests_of,
    moved,
)
from tailseal_conformance._gate.passages import Passage, is_editorial, passages_of
from tailseal_conformance._gate.vectors import VectorChange

Files = dict[str, dict[str, Passage]]


@dataclass(frozen=True)
class Change:
    """How one passage differs from the base's."""

    name: str
    place: str
    difference: Difference
    old: str
    new: str
    move: str  # Empty if it kept its place.
    reason: str
    vectors: list[VectorChange]


class SpecChanges:
    def __init__(self, root: Path, base: Base, vectors: list[VectorChange]) -> None:
        self._root = root
        self._base = base
        self._vectors = vectors
        self._ledger = Ledger((root / LEDGER).read_bytes() if (root / LEDGER).exists() else None)
        self._base_ledger = Ledger(base.read(LEDGER))
        self._present: Files = {
            file: passages_of(file, (root / file).read_bytes())
            for file in present_files(root, "spec")
        }
        self._in_base: Files = {
            file: passages_of(file, base.read(file) or b"") for file in base.files("spec")
        }

    def names(self) -> set[str]:
        """What can be acknowledged: each file, and each passage that is there or was."""
        files = self._files()
        recorded = {name for file in files for name in self._ledger.digests(file)}
        parsed = [*self._present.values(), *self._in_base.values()]
        return {*files, *recorded, *(name for passages in parsed for name in passages)}

    def unacknowledged(self) -> set[str]:
        return {name for file in self._files() for name in self._unacknowledged(file)}

    def acknowledge(self, asked: Collection[str], reason: str) -> None:
        """Record the passages asked for. With no reason, record only those that a vector shows.

        A file stands for its editorial passages.
        """
        before = self._ledger.to_bytes()
        for file in self._files():
            reasons = {}
            unacknowledged, since_base = self._unacknowledged(file), self._since_base(file)
            for name in unacknowledged | since_base:
                # Naming a file leaves alone the reasons that were given for its other passages.
                is_open = name in unacknowledged or not self._fresh_reason(file, name)
                if name not in asked and not (file in asked and is_editorial(name) and is_open):
                    continue
                if self._is_undone(file, name):
                    reasons[name] = self._base_ledger.reason(file, name)
                elif reason or (name in unacknowledged and self._showing(name)):
                    reasons[name] = reason
            self._ledger.record(file, reasons, digests_of(self._present.get(file, {})))
        if self._ledger.to_bytes() != before:
            write_user_output(self._root / LEDGER, self._ledger.to_bytes())

    def since_base(self) -> list[Change]:
        return [
            Change(
                name,
                self._place(file, name),
                difference,
                _text(self._in_base, file, name),
                _text(self._present, file, name),
                self._move(file, name),
                self._fresh_reason(file, name),
                self._showing(name),
            )
            for file in self._files()
            for name, difference in self._since_base(file).items()
        ]

    def problems(self) -> Iterator[Problem]:
        for file in self._files():
            unacknowledged = self._unacknowledged(file)
            for name, difference in unacknowledged.items():
                fault = f"{_subject(name)} {difference.value}, and that is not acknowledged"
                yield Problem(self._place(file, name), fault, self._remedy(file, name))
            if not self._base_ledger.files:
                continue  # When that commit was made, no reasons were kept.
            for name, difference in self._since_base(file).items():
                if not (
                    name in unacknowledged or self._showing(name) or self._fresh_reason(file, name)
                ):
                    fault = (
                        f"since {self._base.name}, {_subject(name)} {difference.value}, with no "
                        "vector that shows it, and no reason that differs from the last one"
                    )
                    yield Problem(self._place(file, name), fault, self._remedy(file, name))

    def _files(self) -> list[str]:
        return sorted({*self._present, *self._in_base, *self._ledger.files})

    def _unacknowledged(self, file: str) -> dict[str, Difference]:
        return differences(self._ledger.digests(file), digests_of(self._present.get(file, {})))

    def _since_base(self, file: str) -> dict[str, Difference]:
        old, new = self._in_base.get(file, {}), self._present.get(file, {})
        return differences(digests_of(old), digests_of(new))

    def _showing(self, name: str) -> list[VectorChange]:
        allowed = (vector for vector in self._vectors if vector.erratum or not vector.change)
        return [vector for vector in allowed if name in vector.requirements]

    def _is_undone(self, file: str, name: str) -> bool:
        """Whether a passage is again as the base has it, and as it was acknowledged there."""
        in_base = digests_of(self._in_base.get(file, {}))
        unsettled = differences(self._base_ledger.digests(file), in_base)
        return name not in unsettled and name not in self._since_base(file)

    def _move(self, file: str, name: str) -> str:
        old, new = self._in_base.get(file, {}), self._present.get(file, {})
        if name not in moved(digests_of(old), digests_of(new)):
            return ""
        return f"from {_position(old, name)} to {_position(new, name)}"

    def _fresh_reason(self, file: str, name: str) -> str:
        """The reason for an earlier change does not explain this one."""
        reason = self._ledger.reason(file, name)
        return "" if reason == self._base_ledger.reason(file, name) else reason

    def _place(self, file: str, name: str) -> str:
        passage = self._present.get(file, {}).get(name)
        return f"{file}:{passage.line}" if passage else file

    def _remedy(self, file: str, name: str) -> str:
        base = "" if self._base.name == "HEAD" else f" --base {shlex.quote(self._base.name)}"
        asked = shlex.quote(file if is_editorial(name) else name)
        command = f"tailseal-conformance gate{base} --acknowledge {asked}"
        if self._is_undone(file, name):
            return f"it is as in {self._base.name} again, so just run `{command}`"
        if self._showing(name):
            return f"check that its vectors still show it, then run `{command}`"
        if is_editorial(name):
            return f'if it changes no rule, run `{command} --reason "..."`; a rule needs an id'
        return (
            f"no vector of it was added or changed since {self._base.name}. Add one that shows the "
            f'change, or say why none is needed: `{command} --reason "..."`'
        )


def _subject(name: str) -> str:
    return f"the editorial text {name}" if is_editorial(name) else name


def _position(passages: dict[str, Passage], name: str) -> str:
    before = list(passages)[: list(passages).index(name)]
    heading = next(filter(is_editorial, reversed(before)), None)
    if heading is None:
        return "the start"
    title = f'"{passages[heading].blocks[0].text}"'
    return f"after {title}" if heading == before[-1] else f"after {before[-1]} under {title}"


def _text(files: Files, file: str, name: str) -> str:
    passage = files.get(file, {}).get(name)
    return passage.text if passage else ""
