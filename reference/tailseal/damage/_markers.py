"""What tools leave where they cut a text. A body can quote all of it, so these are only hints.

A channel is named only by a marker that is its own. A size never names one: many share a limit.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from tailseal.damage._found_lines import FoundLines

_N = r"([0-9][0-9,]{0,18})"
_CUT = "(?:truncated|omitted|snipped|elided)"
_VERBS = (
    "truncated",
    "omitted",
    "snipped",
    "elided",
    "dropped",
    "removed",
    "skipped",
    "hidden",
    "cut",
)
_UNIT = "(?:bytes|chars|characters|lines|tokens)"
# Nearly each starts with a literal, which keeps searching a large text quick. Of two that match at one place,
# the earlier counts. A group is the amount that the tool says it left out.
_MARKERS = (
    (r"<persisted-output>", "Claude Code"),
    (r"\.\.\.\n</persisted-output>", "Claude Code"),
    (rf"\.\.\. \[{_N} (?:characters|lines) truncated\] \.\.\.", "Claude Code"),
    (r"\[Truncated: PARTIAL view", "Claude Code"),
    (r"exceeds maximum allowed tokens", "Claude Code"),
    (r"Warning: truncated output", "Codex"),
    (rf"…{_N} tokens truncated…", "Codex"),
    (rf"\[\.\.\. omitted {_N} of [0-9,]{{1,19}} lines \.\.\.\]", "Codex"),
    (rf"\.\.\. \[{_N} characters omitted\] \.\.\.", "Gemini CLI"),
    (r"\[Tool output truncated to conserve memory", "Gemini CLI"),
    (r"\[Tool output collapsed from previous turn", "Gemini CLI"),
    (rf"…{_N} chars truncated…", "Pi"),
    (r"\[Showing lines [0-9]{1,12}-[0-9]{1,12} of [0-9]{1,12}", "Pi"),
    (r"\.\.\.output truncated\.\.\.", "OpenCode"),
    (r"\(Showing lines [0-9]{1,12}-[0-9]{1,12}", "OpenCode"),
    (r"\.\.\. \(line truncated to [0-9]{1,9} chars\)", "OpenCode"),
    (rf"\.\.\.{_N} (?:bytes|lines) truncated\.\.\.", "OpenCode"),
    (r"\[Message clipped\]", "Gmail"),
    (r"\.\.\. \[truncated\]", ""),
    (r"\[result truncated", ""),
    (rf"\[[. ]{{0,4}}(?:{_N} )?(?:\w{{1,12}} )?{_CUT}[. ]{{0,4}}\]", ""),
    (rf"\.\.\. ?\(?{_N} (?:more )?\w{{1,12}} {_CUT}", ""),
    *((rf"{verb} {_N} (?:more )?{_UNIT}", "") for verb in _VERBS),
    (rf"(?<![0-9,]){_N} (?:more )?{_UNIT} (?:were |have been )?(?:{'|'.join(_VERBS)})", ""),
    (rf"… \+{_N} lines", ""),
)
# These stand before the text, so within a message they are the sender's words.
LEADING_WORDS = ("<persisted-output>", "Warning: truncated output", "...output truncated...")
# Many tools write these words. They are Gemini CLI's where they end a line of its width.
_GEMINI_LINE_MARKER, _GEMINI_LINE_CHARACTERS = b"... [truncated]", 2000
_FULL_COPY = re.compile(
    rb"(?:Full (?:hook )?output(?: saved to)?:|For full output see:|Output has been saved to) "
    rb"((?:/|~/|\.{1,2}/|([A-Za-z]:)\\)[^\r\n]{1,1000}?)\.?\]?\.?"
    # In a JSON string, a quote or an escaped line end follows. A Windows path has backslashes of its own.
    rb'(?:\r?\n|\Z|"|(?(2)\\n\\n|\\n))'
)
_TERMINAL, _CHAT, _TOOL = "a line of terminal input", "a chat message", "an agent's tool"
_LIMITS = {
    "bytes": {
        **dict.fromkeys((1024, 4095, 4096), _TERMINAL),
        **dict.fromkeys((2048, 10_000, 20_480, 40_000, 51_200), _TOOL),
        65_535: "a database's text column",
        65_536: f"a pipe that was not flushed, or {_TOOL}",
    },
    "characters": {
        **dict.fromkeys((2000, 40_000), f"{_CHAT}, or {_TOOL}"),
        4096: _CHAT,
        **dict.fromkeys((10_000, 30_000, 50_000), _TOOL),
    },
    "lines": {2000: _TOOL},
}
_LARGEST_SIZE = 1 << 20
_WINDOW = 1 << 19
_SEARCHED_FOR_A_PATH = 1500


class Marker(NamedTuple):
    """A notice that a tool left where it cut a text."""

    start: int
    stop: int
    claimed_loss: int | None
    words: str
    channel: str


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
            loss = int(number.replace(b",", b"")) if number else None
            marker = Marker(*last.span(), loss, last[0].decode().rpartition("\n")[2], channel)
            if _is_geminis_cut_line(last):
                marker = marker._replace(claimed_loss=1, channel="Gemini CLI")
            found.append(marker)
    return sorted(found, key=lambda marker: marker.start)


def _is_geminis_cut_line(marker: re.Match[bytes]) -> bool:
    if marker[0] != _GEMINI_LINE_MARKER:
        return False
    before = marker.string[max(marker.start() - 5 * _GEMINI_LINE_CHARACTERS, 0) : marker.start()]
    line = before.rpartition(b"\n")[2].decode("utf-8", "replace")
    return len(line.encode("utf-16-le")) == 2 * _GEMINI_LINE_CHARACTERS  # As JavaScript counts.


def _places_to_look(size: int) -> list[tuple[int, int]]:
    """Return the ranges to search. In a long text, those are its start, middle and end, where tools cut."""
    if size <= 3 * _WINDOW:
        return [(0, size)]
    return [(start, start + _WINDOW) for start in (0, (size - _WINDOW) // 2, size - _WINDOW)]


def marker_hints(markers: list[Marker]) -> list[str]:
    """Return one hint for each channel whose marker was found."""
    first_of_each = {marker.channel or marker.words: marker for marker in reversed(markers)}
    return [
        f'"{marker.words}" looks like '
        + (f"the marker of {marker.channel}." if marker.channel else "a tool's marker.")
        for marker in sorted(first_of_each.values(), key=lambda marker: marker.start)
    ]


def full_copy_paths(text: bytes) -> list[tuple[int, str]]:
    """Return where a notice at either end of `text` gives the path of a whole copy, and that path."""
    found = [*_FULL_COPY.finditer(text, 0, 2 * _SEARCHED_FOR_A_PATH)]
    notices = [notice for notice in found if notice.start() < _SEARCHED_FOR_A_PATH]
    notices += _FULL_COPY.finditer(text, max(len(text) - _SEARCHED_FOR_A_PATH, 0))
    return [(notice.start(), _path_in(notice)) for notice in notices]


def _path_in(notice: re.Match[bytes]) -> str:
    """Return the path that a notice gives."""
    path = notice[1].decode("utf-8", "replace")
    is_escaped = path[1:4] == ":\\\\"
    return path.replace("\\\\", "\\") if is_escaped else path


def limit_hints(kept: bytes, markers: list[Marker]) -> list[str]:
    """Say if the size of what was kept is a known limit, and of what, unless a marker tells that."""
    if len(kept) > _LARGEST_SIZE:
        return []
    sizes = {
        "bytes": len(kept),
        "characters": len(kept.decode("utf-8", "replace")),
        "lines": len(kept.splitlines()),
    }
    is_known = any(marker.channel for marker in markers)
    return [
        f"{size:,} {unit} arrived, which is a usual limit"
        + ("." if is_known else f" of {_LIMITS[unit][size]}.")
        for unit, size in sizes.items()
        if size in _LIMITS[unit]
    ]


# What there is to say about a cut: whose marker stands at it, and whether a whole copy was kept.

_SMALLEST_UNNUMBERED_CUT = 64
_LONGEST_NOTICE = 400


def shows_cut_in_the_middle(marker: Marker, layout: FoundLines) -> bool:
    """Whether a marker is in the body, and enough is missing for it to be true and not merely quoted."""
    start, stop = layout.span
    missing = (layout.declared or 0) - layout.received
    lost = missing + _notice_size(marker, layout.text) + 4
    enough = missing >= _SMALLEST_UNNUMBERED_CUT
    if marker.claimed_loss is not None:
        enough = missing > 0 and lost >= marker.claimed_loss
    return start <= marker.start < stop and enough


def _notice_size(marker: Marker, text: bytes) -> int:
    """Return the size of the marker, with any other words of a short line that it stands on."""
    start, stop = text.rfind(b"\n", 0, marker.start) + 1, text.find(b"\n", marker.stop)
    return stop - start if 0 < stop - start <= _LONGEST_NOTICE else marker.stop - marker.start


def is_at_the_end(offset: int, layout: FoundLines) -> bool:
    return len(layout.text) - offset <= _LONGEST_NOTICE


def _is_a_tools_place(offset: int, layout: FoundLines) -> bool:
    """Whether an offset is where a tool puts its notice: outside the message, or where an end was cut off."""
    is_after = offset >= layout.span[1] if layout.end else is_at_the_end(offset, layout)
    return is_after or _is_before_the_message(offset, layout)


def _is_before_the_message(offset: int, layout: FoundLines) -> bool:
    return offset < (layout.span[0] if layout.begin else _LONGEST_NOTICE)


def tools_markers(markers: list[Marker], layout: FoundLines) -> list[Marker]:
    """Leave out the markers that are more likely the sender's words."""
    return [marker for marker in markers if _is_a_tools(marker, layout)]


def _is_a_tools(marker: Marker, layout: FoundLines) -> bool:
    """Whether a marker is more likely a tool's than the sender's words."""
    if marker.words in LEADING_WORDS:
        return _is_before_the_message(marker.start, layout)
    is_in_the_middle = layout.begin and layout.end and shows_cut_in_the_middle(marker, layout)
    return bool(is_in_the_middle) or _is_a_tools_place(marker.start, layout)


def full_copy(layout: FoundLines, markers: list[Marker]) -> str | None:
    """Return the path at which an agent says that it saved the whole text.

    A log that the sender quotes can give a path too, so there has to be an agent's marker.
    """
    if not any(marker.channel for marker in markers):
        return None
    paths = (path for at, path in full_copy_paths(layout.text) if _is_a_tools_place(at, layout))
    return next(paths, None)
