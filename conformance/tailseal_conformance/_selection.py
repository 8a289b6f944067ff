"""Patterns that name cases. One that matches nothing is an error, since it hides a typing slip."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from tailseal._support.text import decode_saved, escape
from tailseal_conformance._catalog import CannotScore


def matching(
    patterns: Iterable[str], known: set[tuple[str, str]], source: str
) -> set[tuple[str, str]]:
    """Return the (role, id) pairs that a pattern, as ID or ROLE/ID with wildcards, names."""
    found: set[tuple[str, str]] = set()
    for pattern in patterns:
        role_pattern, _, id_pattern = pattern.rpartition("/")
        named = {
            (role, name)
            for role, name in known
            if fnmatchcase(role, role_pattern or "*") and fnmatchcase(name, id_pattern)
        }
        if not named:
            raise CannotScore(
                f"{source}: '{escape(pattern)}' matches no vector; see their ids with --list"
            )
        found |= named
    return found


def read_patterns(path: str) -> list[str]:
    """Read one pattern a line. `#` starts a comment."""
    lines = decode_saved(Path(path).read_bytes(), escape(path)).splitlines()
    return [pattern for line in lines if (pattern := line.partition("#")[0].strip())]
