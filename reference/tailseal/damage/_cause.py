"""The causes that show in which of the two lines arrived, and in what stands between them."""

from __future__ import annotations

import re

from tailseal.damage._cuts import shows_cut_in_the_middle
from tailseal.damage._hints import Marker
from tailseal.damage._layout import FoundLines
from tailseal.envelope import (
    DIGEST_DIGITS,
    DIGEST_KEY,
    DIGEST_PATTERN,
    Report,
    Verdict,
    envelope_size,
    verify,
)

_SHORTEST_NUL_RUN = 8
_CONTROLS = bytes([*range(0x01, 0x09), *range(0x0E, 0x1B)])


def cause_in_lines(layout: FoundLines, report: Report, markers: list[Marker]) -> str | None:
    if layout.resent:
        return "tail-lost"
    if _has_nul_fill(layout, report):
        return "nul-fill"
    if (
        layout.declared is not None
        and len(layout.text) == envelope_size(layout.declared) + 1
        and not markers
    ):
        return None  # Every byte came, so nothing is lost.
    if not layout.end:
        return "tail-lost" if _ends_early(layout, report) else None
    if not layout.begin:
        # With the whole body there, and room for a begin line before it, that line was changed.
        room = layout.end.start() - int(layout.end[2]) - len(layout.end[0]) - len(b"IN\n\n\n")
        return None if room >= 0 and layout.end_proves_body() else "head-lost"
    if layout.end_proves_body() and layout.received == layout.declared == int(layout.end[2]):
        return "surrounded" if verify(_own_text(layout)) else None
    missing = int(layout.begin[2]) - layout.received
    if missing == 0 and _end_line_is_cut(layout.text[layout.end.end() :]):
        return "tail-lost"
    is_marked = any(shows_cut_in_the_middle(marker, layout) for marker in markers)
    return "middle-lost" if is_marked else None


def _end_line_is_cut(after_length: bytes) -> bool:
    rest = after_length.rstrip()
    short_digest = DIGEST_KEY + b"[0-9a-fA-F]{1,%d}" % (DIGEST_DIGITS - 1)
    return DIGEST_KEY.startswith(rest) or bool(re.fullmatch(short_digest, rest))


def _own_text(layout: FoundLines) -> bytes:
    assert layout.begin and layout.end
    return layout.text[layout.begin.start() : layout.end.end() + len(DIGEST_KEY) + DIGEST_DIGITS]


def _ends_early(layout: FoundLines, report: Report) -> bool:
    if report.verdict is Verdict.TRUNCATED:
        return True
    if not layout.begin:
        return False
    # A digest about where the end line belongs means that the line came, but was changed.
    due = layout.span[0] + int(layout.begin[2])
    return not re.search(DIGEST_PATTERN, layout.text[due : due + 200])


def _has_nul_fill(layout: FoundLines, report: Report) -> bool:
    """Runs of NULs, in what is otherwise text. A binary body can hold NULs of its own."""
    run = b"\0" * _SHORTEST_NUL_RUN
    if run not in layout.text or (
        report.verdict is Verdict.TRUNCATED and not layout.text.endswith(run)
    ):
        return False
    short_run = rb"\0(?<!\0\0)(?!\0{%d})" % (_SHORTEST_NUL_RUN - 1)
    has_controls = len(layout.text.translate(None, _CONTROLS)) < len(layout.text)
    return not (has_controls or re.search(short_run, layout.text))
