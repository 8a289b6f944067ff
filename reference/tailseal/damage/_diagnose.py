"""Name the cause of a failed verdict, claiming no more than the bytes show."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from tailseal._support.limits import SEARCH_LIMIT
from tailseal.damage._budget import SMALL_WORK, Budget
from tailseal.damage._hints import Marker, find_markers, limit_hints
from tailseal.damage._layout import Layout, find_layout
from tailseal.damage._repair import Repair, Search
from tailseal.damage._undos import LINE_UNDOS
from tailseal.damage._undos.kinds import Shows
from tailseal.envelope import (
    BEGIN_FORMAT,
    BEGIN_WORDS,
    BOM,
    DIGEST_DIGITS,
    DIGEST_KEY,
    DIGEST_PATTERN,
    TRACE,
    Bytes,
    Report,
    Verdict,
    verify,
)
from tailseal.pieces import Piece, claimed_piece

_LAST_WORDS_BYTES = 60
_SHORTEST_NUL_RUN = 8
_CONTROLS = bytes([*range(0x01, 0x09), *range(0x0E, 0x1B)])
_SMALLEST_UNNUMBERED_CUT = 64
_LONGEST_NOTICE = 400
# A diagnosis comes unasked with every failed verdict, so these keep it quick whatever the input.
_LARGEST_SEARCHED = 8 << 20
_LARGEST_UNDONE = 1 << 20
_END_BYTES = 1 << 16
_MOST_TRACES = 50_000
STOPPED_EARLY = "The search for a cause stopped at its limit, so the damage may yet be undone."
STREAM_HINT = "It starts with a frame of a stream. Read that with `tailseal verify --stream` or `open --stream`."


@dataclass(frozen=True)
class Diagnosis:
    """A verdict and what can be shown about it.

    `diagnosed` is false if no cause was looked for, or the search for one stopped at its limit.
    `piece` is set if the envelope is intact, but is one part or one frame.
    """

    verdict: Verdict
    declared_bytes: int | None = None
    received_bytes: int | None = None
    cause: str | None = None
    repairable: bool = False
    steps: tuple[str, ...] = ()
    last_words: str | None = None
    hints: tuple[str, ...] = ()
    diagnosed: bool = True
    piece: Piece | None = None

    @property
    def missing_bytes(self) -> int | None:
        if self.declared_bytes is None or self.received_bytes is None:
            return None
        return max(self.declared_bytes - self.received_bytes, 0)

    def to_dict(self) -> dict[str, object]:
        """Return the diagnosis as plain values, for `json.dumps`."""
        return {
            "verdict": self.verdict.value,
            "declared_bytes": self.declared_bytes,
            "received_bytes": self.received_bytes,
            "missing_bytes": self.missing_bytes,
            "cause": self.cause,
            "repairable": self.repairable,
            "steps": list(self.steps),
            "last_words": self.last_words,
            "hints": list(self.hints),
            "diagnosed": self.diagnosed,
            "piece": self.piece and self.piece.to_dict(),
        }


def from_report(report: Report, *, diagnosed: bool = True) -> Diagnosis:
    received = None if report.declared_bytes is None else report.received_bytes
    return Diagnosis(report.verdict, report.declared_bytes, received, diagnosed=diagnosed)


def diagnose(data: Bytes) -> Diagnosis:
    """Verify `data`, and if it is damaged say how, within a small and fixed amount of work."""
    found = diagnose_within(data, SMALL_WORK)
    if found.verdict is Verdict.INTACT:
        return replace(found, piece=claimed_piece(data))
    return with_stream_hint(found, data)


def with_stream_hint(found: Diagnosis, head: Bytes) -> Diagnosis:
    piece = claimed_piece(head)
    is_frame = piece is not None and piece.kind == "frame"
    return replace(found, hints=(*found.hints, STREAM_HINT)) if is_frame else found


def diagnose_within(data: Bytes, work: int) -> Diagnosis:
    report = verify(data)
    if report:
        return from_report(report)
    data = bytes(data)
    if len(data) > SEARCH_LIMIT:
        return from_report(report, diagnosed=False)
    search = Search(data, Budget(work, is_strict=True))
    is_searched = len(data) <= _LARGEST_SEARCHED
    if is_searched and (mended := search.run()):
        return _repairable(data, report, mended)
    found = diagnose_unrepairable(data, report)
    is_whole_search = is_searched and search.tried_every_undo
    if is_whole_search or found.cause in (None, "tail-lost", "head-lost", "middle-lost"):
        return found  # No search can bring back what was lost.
    return replace(found, diagnosed=False, hints=(*found.hints, STOPPED_EARLY))


def _repairable(data: bytes, report: Report, mended: Repair) -> Diagnosis:
    declared = received = verify(mended.envelope).declared_bytes
    layout = find_layout(data)
    if layout.begin and layout.end:
        received = layout.received
    elif len(data) <= _LARGEST_UNDONE:
        received = find_layout(_readable(data)[0]).received
    return Diagnosis(report.verdict, declared, received, mended.cause, True, mended.steps)


def _readable(data: bytes) -> tuple[bytes, str | None]:
    """Undo what plainly shows in the begin line, so that a cut can be seen under it."""
    first_cause = None
    for undo in LINE_UNDOS:
        if undo.shows is Shows.ANYWHERE:
            continue
        if undo.cause == "line-prefix" and not _has_prefixed_lines(data):
            continue
        if (undone := next(undo.propose(data), ("", data))[1]) != data:
            data, first_cause = undone, first_cause or undo.cause
    return data, first_cause


def _has_prefixed_lines(text: bytes) -> bool:
    return bool(re.search(rb"[^\n]%b[0-9]+\n[^\n]*\n[^\n]" % BEGIN_WORDS, text))


def diagnose_unrepairable(data: bytes, report: Report) -> Diagnosis:
    if report.verdict in (Verdict.UNSEALED, Verdict.UNSUPPORTED):
        return Diagnosis(report.verdict, cause=None if data.strip(b"\0") else "nul-fill")
    text, visible_cause = data, None
    # A sound begin line shows that nothing was done to every line; the body may quote anything.
    has_sound_begin = report.body_offset == len(_lead(data))
    if not has_sound_begin and len(data) <= _LARGEST_UNDONE:
        text, visible_cause = _readable(data)
    elif not has_sound_begin and (cause := _cause_at_the_ends(data)):
        return replace(from_report(report), cause=cause)
    if text.count(TRACE) > _MOST_TRACES:
        is_cut = report.verdict is Verdict.TRUNCATED
        return replace(from_report(report), cause="tail-lost" if is_cut else "changed")
    layout = find_layout(text)
    markers = find_markers(text)
    cause = _cause(layout, report, markers) or visible_cause or "changed"
    found = Diagnosis(report.verdict, cause=cause)
    if layout.declared is not None:
        found = replace(found, declared_bytes=layout.declared, received_bytes=layout.received)
    if cause == "tail-lost":
        return _with_tail(found, layout, report, markers)
    if cause in ("middle-lost", "head-lost") or (cause == "changed" and markers):
        return replace(found, hints=(*(marker.hint for marker in markers), *limit_hints(data)))
    return found


def _cause_at_the_ends(data: bytes) -> str | None:
    """What was done to every line of a long message shows in its first and last lines."""
    tail_start = (len(data) - _END_BYTES) // 4 * 4  # Between characters, in UTF-16 and UTF-32 too.
    ends, visible_cause = _readable(data[:_END_BYTES] + data[tail_start:])
    layout = find_layout(ends)
    return "tail-lost" if visible_cause and layout.begin and not layout.end else visible_cause


def _lead(data: bytes) -> bytes:
    """Return the padding and the begin line that open `data`, if they do."""
    lead = re.match(rb"(?:%b)?[\r\n]*%b" % (BOM, BEGIN_FORMAT % b"[0-9]+"), data)
    return lead[0] if lead else b""


def _cause(layout: Layout, report: Report, markers: list[Marker]) -> str | None:
    if layout.resent:
        return "tail-lost"
    if _has_nul_fill(layout, report):
        return "nul-fill"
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
    return "middle-lost" if any(_shows_cut(marker, layout, missing) for marker in markers) else None


def _end_line_is_cut(after_length: bytes) -> bool:
    rest = after_length.rstrip()
    short_digest = DIGEST_KEY + b"[0-9a-fA-F]{1,%d}" % (DIGEST_DIGITS - 1)
    return DIGEST_KEY.startswith(rest) or bool(re.fullmatch(short_digest, rest))


def _own_text(layout: Layout) -> bytes:
    assert layout.begin and layout.end
    return layout.text[layout.begin.start() : layout.end.end() + len(DIGEST_KEY) + DIGEST_DIGITS]


def _ends_early(layout: Layout, report: Report) -> bool:
    if report.verdict is Verdict.TRUNCATED:
        return True
    if not layout.begin:
        return False
    # A digest about where the end line belongs means that the line came, but was changed.
    due = layout.span[0] + int(layout.begin[2])
    return not re.search(DIGEST_PATTERN, layout.text[due : due + 200])


def _shows_cut(marker: Marker, layout: Layout, missing: int) -> bool:
    """A marker is evidence only if enough is missing for it to be true, and not merely quoted."""
    start, stop = layout.span
    lost = missing + marker.stop - marker.start + 4
    enough = missing >= _SMALLEST_UNNUMBERED_CUT
    if marker.claimed_loss is not None:
        enough = missing > 0 and lost >= marker.claimed_loss
    return start <= marker.start < stop and enough


def _has_nul_fill(layout: Layout, report: Report) -> bool:
    """Runs of NULs, in what is otherwise text. A binary body can hold NULs of its own."""
    run = b"\0" * _SHORTEST_NUL_RUN
    if run not in layout.text or (
        report.verdict is Verdict.TRUNCATED and not layout.text.endswith(run)
    ):
        return False
    short_run = rb"\0(?<!\0\0)(?!\0{%d})" % (_SHORTEST_NUL_RUN - 1)
    has_controls = len(layout.text.translate(None, _CONTROLS)) < len(layout.text)
    return not (has_controls or re.search(short_run, layout.text))


def _with_tail(
    found: Diagnosis, layout: Layout, report: Report, markers: list[Marker]
) -> Diagnosis:
    notices = [marker for marker in markers if len(layout.text) - marker.start <= _LONGEST_NOTICE]
    kept = layout.text[: notices[0].start].rstrip(b"\n") if notices else layout.text
    start, stop = layout.span
    if (
        report.verdict is Verdict.TRUNCATED
        and report.declared_bytes is not None
        and not layout.resent
    ):
        stop = start + report.received_bytes
    if layout.declared is not None:
        stop = min(stop, start + layout.declared)
        found = replace(found, received_bytes=stop - start)
    words = kept[start:stop].rstrip()[-_LAST_WORDS_BYTES:] if layout.begin else b""
    hints = [marker.hint for marker in notices or markers] + limit_hints(kept)
    if layout.resent:
        hints.append("A second copy of the message follows; `tailseal scan` judges each.")
    return replace(found, last_words=words.decode("utf-8", "ignore") or None, hints=tuple(hints))
