"""Limits and markers that users have reported. A body can quote them, so they are only hints."""

from __future__ import annotations

import re
from typing import NamedTuple

_N = r"([0-9][0-9,]{0,18})"
_CUT = "(?:truncated|omitted|snipped|elided)"
# Each starts with a literal, which keeps searching a large text quick.
_MARKERS = (
    (r"<persisted-output>", "Claude Code's shell output"),
    (rf"\.\.\. \[{_N} (?:characters|lines) truncated\] \.\.\.", "Claude Code's shell output"),
    (r"\[result truncated", "a Claude Code subagent's result"),
    (rf"…{_N} (?:tokens|chars) truncated…", "Codex"),
    (rf"\[\.\.\. omitted {_N} of [0-9,]{{1,19}} lines \.\.\.\]", "Codex"),
    (rf"\.\.\. \[{_N} characters omitted\] \.\.\.", "Gemini CLI"),
    (r"\.\.\. \[truncated\]", "Gemini CLI"),
    (r"\.\.\. \(line truncated to [0-9]{1,9} chars\)", "OpenCode"),
    (rf"\.\.\.{_N} (?:bytes|lines) truncated\.\.\.", "OpenCode"),
    (r"\[Message clipped\]", "Gmail"),
    (rf"\[[. ]{{0,4}}(?:{_N} )?(?:\w{{1,12}} )?{_CUT}[. ]{{0,4}}\]", ""),
    (rf"\.\.\. ?\(?{_N} (?:more )?\w{{1,12}} {_CUT}", ""),
    (rf"truncated {_N} (?:bytes|chars|characters|lines|tokens)", ""),
    (rf"… \+{_N} lines", ""),
)
_LIMITS = {
    "bytes": {
        1024: "a line of terminal input on macOS",
        4095: "a line of terminal input",
        4096: "a line of terminal input",
        51_200: "OpenCode",
        65_535: "a MySQL TEXT column",
        65_536: "a pipe that Node's process.exit() did not flush",
    },
    "characters": {
        2000: "Discord, and of the head that Claude Code keeps of long hook context",
        4096: "Telegram",
        10_000: "Claude Code's hook context",
        30_000: "Claude Code's shell output",
        40_000: "Slack and Gemini CLI",
    },
    "lines": {2000: "OpenCode"},
}
_LARGEST_SIZE = 1 << 20
_WINDOW = 1 << 19


class Marker(NamedTuple):
    start: int
    stop: int
    claimed_loss: int | None
    hint: str


def find_markers(text: bytes) -> list[Marker]:
    """Return the last occurrence of each known marker, in the order of the text."""
    found: list[Marker] = []
    for pattern, channel in _MARKERS:
        last = None
        for start, stop in _places_to_look(len(text)):
            for last in re.compile(pattern.encode()).finditer(text, start, stop):  # noqa: B007
                pass
        if last and not any(other.start <= last.start() < other.stop for other in found):
            number = last[1] if last.re.groups else None
            source = f"the marker of {channel}" if channel else "a tool's marker"
            hint = f'"{last[0].decode()}" looks like {source}.'
            loss = int(number.replace(b",", b"")) if number else None
            found.append(Marker(last.start(), last.end(), loss, hint))
    return sorted(found, key=lambda marker: marker.start)


def _places_to_look(size: int) -> list[tuple[int, int]]:
    """Tools cut a text at its start, its middle or its end, so in a long one only those are searched."""
    if size <= 3 * _WINDOW:
        return [(0, size)]
    return [(start, start + _WINDOW) for start in (0, (size - _WINDOW) // 2, size - _WINDOW)]


def limit_hints(kept: bytes) -> list[str]:
    """Name the channels whose limit is exactly the size of what they kept."""
    if len(kept) > _LARGEST_SIZE:
        return []
    sizes = {
        "bytes": len(kept),
        "characters": len(kept.decode("utf-8", "replace")),
        "lines": len(kept.splitlines()),
    }
    return [
        f"{size:,} {unit} arrived, which is the limit of {_LIMITS[unit][size]}."
        for unit, size in sizes.items()
        if size in _LIMITS[unit]
    ]
