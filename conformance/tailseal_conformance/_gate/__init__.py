"""The gate: the spec, the vectors and the reference have to move together."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tailseal._support.text import escape


@dataclass(frozen=True)
class Problem:
    place: str
    fault: str
    remedy: str

    def __str__(self) -> str:
        return f"{escape(self.place)}: {escape(self.fault)}\n  remedy: {self.remedy}"


def place(path: Path, line: int | None = None) -> str:
    """Name a file in spec/, or in a suite's folder, from the top of the checkout."""
    name = "/".join(path.parts[-2 if path.parent.name == "spec" else -3 :])
    return f"{name}:{line}" if line else name
