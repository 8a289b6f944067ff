"""The gate: the spec, the vectors and the reference have to move together."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tailseal._support.text import escape
from tailseal_conformance._catalog import ROOT


@dataclass(frozen=True)
class Problem:
    place: str
    fault: str
    remedy: str

    def __str__(self) -> str:
        return f"{escape(self.place)}: {escape(self.fault)}\n  remedy: {escape(self.remedy)}"


def place(path: Path, line: int | None = None) -> str:
    """Name a file from the top of the checkout, which is where the gate's own code runs."""
    name = path.relative_to(ROOT).as_posix()
    return f"{name}:{line}" if line else name
