"""Recognise our own deliveries in a target's transcript."""

from __future__ import annotations

import re

SLICE_START = "TAILSEAL-HANDOFF/1"
_PART_START = re.compile(
    rf"TAILSEAL/1 BEGIN bytes=([0-9]+)\s+TAILSEAL-PART/1 [^\n]{{1,200}}\s+{SLICE_START} "
)


def without_deliveries(text: str) -> str:
    """Keep the user's own words. A part with no end line stays, since they may follow it."""
    if SLICE_START not in text:
        return text
    starts = list(_PART_START.finditer(text))
    kept, at = [], 0
    for start, following in zip(starts, [*starts[1:], None], strict=True) if starts else ():
        end_line = re.compile(rf"\nTAILSEAL/1 END bytes={start[1]} sha256=[0-9a-f]{{64}}")
        if end := end_line.search(text, start.end(), following.start() if following else len(text)):
            kept.append(text[at : start.start()].strip())
            at = end.end()
    return "\n\n".join(filter(None, [*kept, text[at:].strip()]))
