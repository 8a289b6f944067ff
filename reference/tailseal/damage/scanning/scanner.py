"""One pass over a text, from one mention of the format's name to the next.

A sound begin line says where its end line must be, so an intact envelope is judged at once and then
passed over. Any other begin line stays *open*. When an end line of the same length comes, the text
between the two is one damaged message, and the search of `repair` gets a try at it. A begin line in
a JSON string gives that string a scanner of its own.

An end line can change what was found before it, so hits wait until the input ends.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256

from tailseal.damage._lines import ANY_LINE, DEEPLY_ESCAPED_BEGIN, ESCAPED_BEGIN, WIDE_BEGIN
from tailseal.damage.repairing import Repair
from tailseal.damage.scanning.hits import UNKNOWN, Hit, HitList, Unpaired
from tailseal.damage.scanning.judge import (
    LONGEST_MESSAGE,
    LOOK_BACK,
    Bodies,
    Clipper,
    Judge,
    is_cut_begin,
    mend,
    mend_whole_input,
)
from tailseal.damage.scanning.lines import (
    ANY_NAME,
    LONGEST_DISGUISE,
    ONLY_THE_NAME,
    Line,
    cut_line_kind,
    disguised_line,
    marks,
)
from tailseal.damage.scanning.tape import JsonString, StreamTape, Tape
from tailseal.envelope import (
    BEGIN_FORMAT,
    BEGIN_KIND,
    DIGEST_KEY,
    END_KIND,
    LONGEST_LENGTH,
    spool,
    unseal,
)

_WINDOW = 1 << 18  # Fits the processor's cache.
_LOOK_AHEAD = 96
_DEEPEST_JSON = 4


class Scanner:
    """Finds and judges the envelopes on one tape."""

    def __init__(self, tape: Tape, bodies: Bodies, depth: int) -> None:
        self._tape = tape
        self._bodies = bodies
        self._depth = depth
        self._judge = Judge(tape, bodies)
        self._clipper = Clipper(tape)
        self._unpaired = Unpaired()
        self._end_lines: dict[int, int] = {}  # Of the pairs that are not proved, by the begin line.
        self._resume = 0
        self._unjudged = 0  # Envelopes that were too deep, and whose end lines are yet to come.
        self._last_proved = -1  # The offset of the latest message that is.
        self._bare_names: set[int] = set()  # Offsets of lines that have only the format's name.
        self.has_seen_a_quote = False

    def run(self) -> Iterator[Hit]:
        """Scan the whole tape, and yield the hits in order."""
        with spool() as file:
            self._hits = HitList(file)
            size = self._examine_all()
            if self._depth == 0 and size <= LONGEST_MESSAGE and self._last_proved < 0:
                self._try_as_one_message(self._tape.read(0, size))
            if all(hit.offset in self._bare_names and not hit.digest for hit in self._hits):
                return  # In a text with no envelope, such a line is a heading and not a cut.
            for hit in self._hits:
                end = 0 if hit.digest else self._end_lines.get(hit.offset, 0)
                yield _with_end_line(hit, end) if end else hit

    def _examine_all(self) -> int:
        """Examine each place where the format's name stands. Return the tape's size."""
        start, line = 0, 1
        while window := self._tape.read(start, _WINDOW + _LOOK_AHEAD):
            counted = 0
            self.has_seen_a_quote = self.has_seen_a_quote or b'"' in window
            for at in marks(window, _WINDOW):
                if start + at >= self._resume:
                    line += window.count(b"\n", counted, at)
                    counted = at
                    self._examine(window[at : at + _LOOK_AHEAD], Hit(start + at, line, "altered"))
            if len(window) <= _WINDOW:
                break
            line += window.count(b"\n", counted, _WINDOW)
            start += _WINDOW
            may_be_mended = start - self._unpaired.last_opened <= LONGEST_MESSAGE
            self._tape.forget(start - LOOK_BACK - may_be_mended * LONGEST_MESSAGE)
        return start + len(window)

    def _examine(self, text: bytes, hit: Hit) -> None:
        """Decide what starts at one such place: a JSON string, a line, a disguised line or a cut one."""
        found = ANY_LINE.match(text)
        if ESCAPED_BEGIN.match(text) or DEEPLY_ESCAPED_BEGIN.match(text):
            self._examine_string(hit._replace(declared=_length(found and found[3])))
        elif found and (found[3] or found[1] != b"1"):
            self._examine_line(text, hit, Line(found[1], found[2], found[3]))
        elif line := disguised_line(self._tape.read(hit.offset, LONGEST_DISGUISE)):
            self._examine_line(text, hit._replace(cause=line.cause), line)
        elif text.startswith(WIDE_BEGIN):
            self._add_begin(hit._replace(cause="encoding"))
        else:
            self._examine_cut_line(text, hit)

    def _examine_cut_line(self, text: bytes, hit: Hit) -> None:
        """Record a line that was cut before its length."""
        starts_a_line = self._before(hit, 1) in (b"", b"\n")
        kind = cut_line_kind(text, starts_a_line=starts_a_line)
        if starts_a_line and (name := ONLY_THE_NAME.match(text)):
            kind = BEGIN_KIND
            if not name[1]:  # It has no version either.
                self._bare_names.add(hit.offset)
        if kind == BEGIN_KIND or is_cut_begin(text):
            self._hits.append(hit._replace(verdict="truncated"))  # No byte of its body came.
        elif kind and not self._unpaired.has_begin:  # Otherwise it is taken for that one's.
            self._add_stray_end(hit, UNKNOWN)

    def _examine_line(self, text: bytes, hit: Hit, line: Line) -> None:
        """Judge the envelope that a begin line starts, or pair an end line with its begin line."""
        hit = hit._replace(declared=_length(line.digits))
        if line.kind == END_KIND:
            if self._unjudged and self._before(hit, 2) == b"\\n":
                self._unjudged -= 1
            elif line.version == b"1" and not self._try_to_close(hit):
                is_length_whole = line.cause or DIGEST_KEY[:-1] in text
                self._add_stray_end(hit, _room(hit) if is_length_whole else UNKNOWN)
                self._unpaired.add_stray_end(hit)
        elif line.version != b"1":
            self._add_begin(hit._replace(verdict="unsupported", declared=None, cause=None))
        else:
            hit, stop = self._judge.judge(hit, text)
            if hit.verdict == "intact":
                self._hits.append(hit)
                self._resume, self._last_proved = stop, hit.offset
                return
            self._add_begin(hit)
            if not self._try_to_reorder(hit):
                self._unpaired.open(hit)

    def _examine_string(self, place: Hit) -> None:
        """Scan the JSON string that a begin line is in, with a scanner of its own."""
        if self._depth == _DEEPEST_JSON:
            # It may well be intact. All that can be said is that this scan cannot judge it.
            self._unjudged += 1
            self._add_begin(place._replace(verdict="unsupported", cause="nested-too-deep"))
            return
        string, hit = JsonString(self._tape, place.offset), place
        with closing(StreamTape(string.chunks())) as decoded:
            inner = Scanner(decoded, self._bodies, self._depth + 1)
            for found in inner.run():
                last = found.last_offset and string.raw_offset(found.last_offset)
                hit = found._replace(offset=string.raw_offset(found.offset), last_offset=last)
                hit = hit._replace(line=place.line, in_json=True)
                self._hits.append(hit)
                self._last_proved = hit.offset if hit.digest else self._last_proved
                # It may go on in another record, or after a quote that did not end the string.
                if inner._unpaired.is_open(found):
                    self._unpaired.open(hit)
        self._resume = string.stop
        is_undecided = hit.verdict == "altered" and not hit.digest and hit.cause is None
        if is_undecided and not self._unpaired.is_open(hit):
            # Both its lines are in the string, but it may have escapes that JSON does not know.
            last = string.last_trace
            self._try_to_mend(hit.offset, last, self._clipper.clip(hit.offset, last))

    def _before(self, hit: Hit, size: int) -> bytes:
        """Return the bytes just before a hit."""
        return self._tape.read(max(hit.offset - size, 0), min(hit.offset, size))

    def _add_begin(self, hit: Hit) -> None:
        """Record a begin line whose message is not proved."""
        self._hits.append(hit._replace(room=_room(hit), reaches_on=True))

    def _add_stray_end(self, hit: Hit, room: int) -> None:
        """Record an end line that has no begin line."""
        in_json = self._before(hit, 2) == b"\\n"
        self._hits.append(
            hit._replace(cause="head-lost", in_json=in_json, room=room, reaches_back=True)
        )

    def _try_to_close(self, end: Hit) -> bool:
        """Pair an end line with an open begin line, and try to repair the two. Return whether there was one."""
        if (begin := self._unpaired.close(end)) is None:
            return False
        if not self._try_to_mend(begin, end.offset, self._clipper.clip(begin, end.offset)):
            self._end_lines[begin] = end.offset
        return True

    def _try_to_reorder(self, begin: Hit) -> bool:
        """Try to repair a begin line together with an end line that came earlier.

        Return whether the digest proves that.
        """
        end = self._unpaired.take_stray_end(begin)
        reach = begin.declared or 0
        if end is None or end < self._last_proved or begin.offset - end + reach > LOOK_BACK // 2:
            return False
        text = self._clipper.clip(end, begin.offset, reach=reach)
        return self._try_to_mend(end, begin.offset, text)

    def _try_to_mend(self, first: int, last: int, text: bytes | None) -> bool:
        """Try to repair a text, and record the result. Return whether the digest proves it."""
        if not (text and (mended := mend(text))):
            return False
        self._replace_hits(Hit(first, 0, "altered", last_offset=last), mended)
        return True

    def _try_as_one_message(self, text: bytes) -> None:
        """Try to repair the whole input as one message, where no line could be read or paired."""
        if mended := mend_whole_input(text):
            offset = name.start() if (name := ANY_NAME.search(text)) else 0
            line = text.count(b"\n", 0, offset) + 1
            self._replace_hits(Hit(offset, line, "altered", last_offset=len(text)), mended)

    def _replace_hits(self, place: Hit, mended: Repair) -> None:
        """Replace the hits of a repaired message by one. Of those inside it, only the intact ones stay."""
        first, *others = self._hits.pop_since(place.offset) or [place]
        if first.digest:
            first, others = place, [first, *others]
        body = unseal(mended.envelope)
        hit = Hit(first.offset, first.line, "altered", len(body), mended.cause, first.in_json)
        hit = hit._replace(digest=sha256(body).hexdigest(), last_offset=place.last_offset)
        hit = hit._replace(body_at=self._bodies.keep(iter([body])), repaired=True)
        if mended.cause in (None, "surrounded"):  # It only seemed to be in a string that was cut.
            hit = hit._replace(verdict="intact", cause=None, in_json=False, repaired=False)
        self._hits.append(hit)
        self._last_proved = hit.offset
        for inner in others:
            if inner.verdict == "intact":
                self._hits.append(inner._replace(quoted=True))


def _with_end_line(begin: Hit, end: int) -> Hit:
    """Give a damaged message the end line that was found for it."""
    is_short = end - begin.offset <= len(BEGIN_FORMAT % (b"%d" % begin.room)) + begin.room
    if begin.in_json and begin.verdict == "truncated":  # Its string ended, but it went on.
        begin = begin._replace(verdict="altered")
    return begin._replace(last_offset=end, reaches_back=is_short, reaches_on=is_short)


def _room(hit: Hit) -> int:
    """Return how many bytes a hit's body can hold."""
    return UNKNOWN if hit.declared is None else hit.declared


def _length(digits: bytes | None) -> int | None:
    """Parse a declared length, or return None if it has too many digits."""
    return int(digits) if digits and len(digits) <= LONGEST_LENGTH else None
