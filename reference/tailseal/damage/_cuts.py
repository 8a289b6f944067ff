"""What there is to say about a cut: whose marker stands at it, and whether a whole copy was kept."""

from __future__ import annotations

from tailseal.damage._hints import LEADING_WORDS, Marker, full_copy_paths
from tailseal.damage._layout import FoundLines

_SMALLEST_UNNUMBERED_CUT = 64
_LONGEST_NOTICE = 400


def shows_cut_in_the_middle(marker: Marker, layout: FoundLines) -> bool:
    """A marker is evidence only if enough is missing for it to be true, and not merely quoted."""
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
    """A tool puts its notice outside the message, or where it has cut an end off."""
    is_after = offset >= layout.span[1] if layout.end else is_at_the_end(offset, layout)
    return is_after or _is_before_the_message(offset, layout)


def _is_before_the_message(offset: int, layout: FoundLines) -> bool:
    return offset < (layout.span[0] if layout.begin else _LONGEST_NOTICE)


def tools_markers(markers: list[Marker], layout: FoundLines) -> list[Marker]:
    """Leave out the markers that are more likely the sender's words."""
    return [marker for marker in markers if _is_a_tools(marker, layout)]


def _is_a_tools(marker: Marker, layout: FoundLines) -> bool:
    if marker.words in LEADING_WORDS:
        return _is_before_the_message(marker.start, layout)
    is_in_the_middle = layout.begin and layout.end and shows_cut_in_the_middle(marker, layout)
    return bool(is_in_the_middle) or _is_a_tools_place(marker.start, layout)


def full_copy(layout: FoundLines, markers: list[Marker]) -> str | None:
    """A log that the sender quotes can give a path too, so there has to be an agent's marker."""
    if not any(marker.channel for marker in markers):
        return None
    paths = (path for at, path in full_copy_paths(layout.text) if _is_a_tools_place(at, layout))
    return next(paths, None)
