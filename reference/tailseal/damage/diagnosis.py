"""Name the cause of a failed verdict, claiming no more than the bytes show."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from tailseal._support.reading import SEARCH_LIMIT
from tailseal._support.sealing import bytes_received
from tailseal.damage._clues import find_clues, readable
from tailseal.damage._found_lines import FoundLines, find_lines
from tailseal.damage._lines import LOOSE_LINE
from tailseal.damage._markers import (
    Marker,
    find_markers,
    full_copy,
    is_at_the_end,
    limit_hints,
    marker_hints,
    shows_cut_in_the_middle,
    tools_markers,
)
from tailseal.damage._undos.repeats import restarts
from tailseal.damage.repairing import SMALL_WORK, Budget, Repair, Search, work_for_repair
from tailseal.envelope import (
    BEGIN_FORMAT,
    BOM,
    DIGEST_DIGITS,
    DIGEST_KEY,
    DIGEST_PATTERN,
    NAME,
    TRACE,
    Bytes,
    Report,
    Verdict,
    envelope_size,
    verify,
)
from tailseal.pieces import Piece, claimed_piece

_LAST_WORDS_BYTES = 60
_LOSSES = ("tail-lost", "head-lost", "middle-lost")
# A diagnosis comes unasked with every failed verdict, so these keep it quick whatever the input.
_LARGEST_SEARCHED = 8 << 20
_LARGEST_UNDONE = 1 << 20
_END_BYTES = 1 << 16
_MOST_TRACES = 50_000
STOPPED_EARLY = "The search for a cause stopped at its limit, so the damage may yet be undone."
_SEVERAL_HINT = "It holds several envelopes; `tailseal scan` judges each, and can repair them."
STREAM_HINT = (
    "It starts with a frame of a stream. `tailseal verify` and `tailseal open` read all of that."
)


@dataclass(frozen=True)
class Diagnosis:
    """A verdict and what can be shown about it.

    `diagnosed` is false if no cause was looked for, or the search for one stopped at its limit.
    `piece` is set if the envelope is intact, but is one part or one frame.
    `full_copy` is the path at which the tool that cut the message says that it saved all of it.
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
    full_copy: str | None = None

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
            "full_copy": self.full_copy,
        }


def from_report(report: Report, *, diagnosed: bool = True) -> Diagnosis:
    """Return a diagnosis that has only a report's verdict and counts."""
    received = None if report.declared_bytes is None else report.received_bytes
    return Diagnosis(report.verdict, report.declared_bytes, received, diagnosed=diagnosed)


def diagnose(data: Bytes | str) -> Diagnosis:
    """Verify `data`, and if it is damaged say how, within a small and fixed amount of work."""
    data = bytes_received(data) if isinstance(data, str) else data
    found = diagnose_within(data, SMALL_WORK)
    if found.verdict is Verdict.INTACT:
        return replace(found, piece=claimed_piece(data))
    return with_stream_hint(found, data)


def with_stream_hint(found: Diagnosis, head: Bytes) -> Diagnosis:
    """Add a hint if the input starts with a frame of a stream."""
    piece = claimed_piece(head)
    is_frame = piece is not None and piece.kind == "frame"
    return replace(found, hints=(*found.hints, STREAM_HINT)) if is_frame else found


def diagnose_within(data: Bytes, work: int) -> Diagnosis:
    """As `diagnose`, with a budget of `work` for the search."""
    report = verify(data)
    if report:
        return from_report(report)
    data = bytes(data)
    if len(data) > SEARCH_LIMIT:
        return from_report(report, diagnosed=False)
    search = Search(data, Budget(work, is_strict=True))
    if len(data) <= _LARGEST_SEARCHED and (mended := search.run()):
        return _repairable(data, report, mended)
    found = diagnose_unrepairable(data, report)
    # Guesses are endless in number, so running out of them matters only if `repair` would try more
    # and something shows which kind to try.
    may_guess_more = work_for_repair(len(data)) > SMALL_WORK and found.cause != "changed"
    is_whole_search = search.tried_every_undo and (search.tried_every_guess or not may_guess_more)
    if is_whole_search or found.cause in (None, *_LOSSES):
        return found  # No search can bring back what was lost.
    return replace(found, diagnosed=False, hints=(*found.hints, STOPPED_EARLY))


def _repairable(data: bytes, report: Report, mended: Repair) -> Diagnosis:
    """Describe a message that the search has repaired."""
    declared = received = verify(mended.envelope).declared_bytes
    layout = find_lines(data)
    if layout.begin and layout.end:
        received = layout.received
    elif len(data) <= _LARGEST_UNDONE:
        received = find_lines(readable(data)[0]).received
    found = Diagnosis(report.verdict, declared, received, mended.cause, True, mended.steps)
    clues = find_clues(data, layout)
    is_trimmed = clues.is_trimmed and mended.cause == "white-space"
    return replace(found, hints=clues.hints) if is_trimmed or clues.cause == mended.cause else found


def diagnose_unrepairable(data: bytes, report: Report) -> Diagnosis:
    """Name the cause of damage that no undo restores."""
    if report.verdict is Verdict.UNSUPPORTED:
        return Diagnosis(report.verdict)
    if report.verdict is Verdict.UNSEALED and not _has_disguised_line(data):
        return _without_a_line(data)
    text, visible_cause = data, None
    # A sound begin line shows that nothing was done to every line; the body may quote anything.
    if report.body_offset == len(_lead(data)):
        for _, text in restarts(data):  # noqa: B007
            visible_cause = "repeated"
    elif len(data) <= _LARGEST_UNDONE:
        text, visible_cause = readable(data)
    elif cause := _cause_at_the_ends(data):
        return replace(from_report(report), cause=cause)
    if text.count(TRACE) > _MOST_TRACES:
        is_cut = report.verdict is Verdict.TRUNCATED
        return replace(from_report(report), cause="tail-lost" if is_cut else "changed")
    return _from_lines(data, find_lines(text), report, visible_cause)


def _has_disguised_line(data: bytes) -> bool:
    """Whether a line of an envelope shows once the text's escapes are undone."""
    may_have_one = len(data) <= _LARGEST_UNDONE and NAME in data
    return may_have_one and bool(LOOSE_LINE.search(readable(data)[0]))


def _without_a_line(data: bytes) -> Diagnosis:
    """Diagnose a text that has no line of an envelope.

    A tool may have put its notice in place of the whole message.
    """
    if not data.strip(b"\0"):
        return Diagnosis(Verdict.UNSEALED, cause="nul-fill")
    layout = FoundLines(data, None, None)
    markers = [marker for marker in tools_markers(find_markers(data), layout) if marker.channel]
    path = full_copy(layout, markers)
    return Diagnosis(Verdict.UNSEALED, hints=tuple(marker_hints(markers)), full_copy=path)


def _from_lines(
    data: bytes, layout: FoundLines, report: Report, visible_cause: str | None
) -> Diagnosis:
    """Diagnose a message by which of its lines arrived, and by what stands between them."""
    markers = tools_markers(find_markers(layout.text), layout)
    cause = cause_in_lines(layout, report, markers)
    found = Diagnosis(report.verdict, cause=cause)
    if layout.declared is not None:
        found = replace(found, declared_bytes=layout.declared, received_bytes=layout.received)
    if cause == "head-lost" and not layout.has_plain_end_line:
        # Whatever was done to that line has changed the size of the others, by an unknown amount.
        found = replace(found, received_bytes=None)
    if cause in _LOSSES:
        # Taking off a disguise can take the words before the begin line with it.
        as_it_came = layout if layout.text == data else find_lines(data)
        found = replace(
            found, full_copy=full_copy(layout, markers) or full_copy(as_it_came, markers)
        )
    if cause == "tail-lost":
        return _with_tail(found, layout, report, markers)
    if cause in _LOSSES:
        return replace(found, hints=(*marker_hints(markers), *limit_hints(data, markers)))
    if cause == "surrounded" and visible_cause:
        return replace(found, cause=visible_cause, hints=(_SEVERAL_HINT,))
    if cause:
        return found
    clues = find_clues(data, layout)
    if clues.is_trimmed and layout.received + 1 == layout.declared:
        clues = clues._replace(hints=())  # The search has tried that one space at every line's end.
    cause = visible_cause or clues.cause or "changed"
    return replace(found, cause=cause, hints=(*marker_hints(markers), *clues.hints))


def _cause_at_the_ends(data: bytes) -> str | None:
    """Find what was done to every line of a long message, by looking only at its two ends."""
    tail_start = (len(data) - _END_BYTES) // 4 * 4  # Between characters, in UTF-16 and UTF-32 too.
    ends, visible_cause = readable(data[:_END_BYTES] + data[tail_start:])
    layout = find_lines(ends)
    return "tail-lost" if visible_cause and layout.begin and not layout.end else visible_cause


def _lead(data: bytes) -> bytes:
    """Return the padding and the begin line that open `data`, if they do."""
    lead = re.match(rb"(?:%b)?[\r\n]*%b" % (BOM, BEGIN_FORMAT % b"[0-9]+"), data)
    return lead[0] if lead else b""


def _with_tail(
    found: Diagnosis, layout: FoundLines, report: Report, markers: list[Marker]
) -> Diagnosis:
    """Add what is known of a message that lost its end: its last words, and hints of who cut it."""
    notices = [marker for marker in markers if is_at_the_end(marker.start, layout)]
    start, stop = layout.span
    cuts = [notice.start for notice in notices if notice.start >= start]
    kept = layout.text[: cuts[0]].removesuffix(b"... ").rstrip(b"\n") if cuts else layout.text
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
    hints = marker_hints(markers) + limit_hints(kept, markers)
    if layout.resent:
        hints.append("Another message of the same length follows; `tailseal scan` judges each.")
    return replace(found, last_words=words.decode("utf-8", "ignore") or None, hints=tuple(hints))


# The causes that show in which of the two lines arrived, and in what stands between them.

_SHORTEST_NUL_RUN = 8
_CONTROLS = bytes([*range(0x01, 0x09), *range(0x0E, 0x1B)])


def cause_in_lines(layout: FoundLines, report: Report, markers: list[Marker]) -> str | None:
    """Return the cause that the two lines show, such as a lost end, or None if they show none."""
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
    """Return the envelope without the text around it."""
    assert layout.begin and layout.end
    return layout.text[layout.begin.start() : layout.end.end() + len(DIGEST_KEY) + DIGEST_DIGITS]


def _ends_early(layout: FoundLines, report: Report) -> bool:
    """Whether a message stops before its end line, and did not merely have that line changed."""
    if report.verdict is Verdict.TRUNCATED:
        return True
    if not layout.begin:
        return False
    # A digest about where the end line belongs means that the line came, but was changed.
    due = layout.span[0] + int(layout.begin[2])
    return not re.search(DIGEST_PATTERN, layout.text[due : due + 200])


def _has_nul_fill(layout: FoundLines, report: Report) -> bool:
    """Whether the text has runs of NULs, and is otherwise text. A binary body can hold NULs of its own."""
    run = b"\0" * _SHORTEST_NUL_RUN
    if run not in layout.text or (
        report.verdict is Verdict.TRUNCATED and not layout.text.endswith(run)
    ):
        return False
    short_run = rb"\0(?<!\0\0)(?!\0{%d})" % (_SHORTEST_NUL_RUN - 1)
    has_controls = len(layout.text.translate(None, _CONTROLS)) < len(layout.text)
    return not (has_controls or re.search(short_run, layout.text))
