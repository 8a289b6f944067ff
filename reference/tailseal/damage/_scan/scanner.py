"""One pass over a text, from one mention of the format's name to the next.

A sound begin line says where its end line must be, so an intact envelope is judged at once and then
passed over. Any other begin line stays *open*. When an end line of the same length comes, the text
between the two is one damaged message, and the search of `repair` gets a try at it. A begin line in
a JSON string gives that string a scanner of its own.

An end line can put what came before it in doubt, so hits wait until the input ends.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from typing import IO

from tailseal.damage._disguises import ANY_LINE, DEEPLY_ESCAPED_BEGIN, ESCAPED_BEGIN, WIDE_BEGIN
from tailseal.damage._repair import Repair
from tailseal.damage._scan.doubts import Doubts
from tailseal.damage._scan.hits import Hit, HitList
from tailseal.damage._scan.in_records import with_records_joined
from tailseal.damage._scan.judge import Judge, is_cut_begin
from tailseal.damage._scan.lines import ANY_NAME, LONGEST_DISGUISE, Line, disguised_line, marks
from tailseal.damage._scan.mender import (
    LONGEST_MESSAGE,
    LOOK_BACK,
    Clipper,
    Mender,
    mend_whole_input,
)
from tailseal.damage._scan.safe_depth import (
    ends_as_json,
    follows_escaped_line_end,
    safe_depth_of_begin,
    safe_depth_of_end,
    was_json_string,
)
from tailseal.damage._scan.tape import FileTape, JsonString, StreamTape, Tape
from tailseal.damage._scan.unpaired import Unpaired
from tailseal.envelope import END_KIND, LONGEST_LENGTH, spool, unseal

_WINDOW = 1 << 18  # Fits the processor's cache.
_LOOK_AHEAD = 96
_DEEPEST_JSON = 4


class Scanner:
    def __init__(self, tape: Tape, bodies: IO[bytes] | None, mender: Mender, depth: int) -> None:
        self._tape = tape
        self._bodies = bodies
        self._mender = mender
        self._depth = depth
        self._judge = Judge(tape, bodies)
        self._clipper = Clipper(tape)
        self._doubts = Doubts()
        self._unpaired = Unpaired()
        self._resume = 0
        self._unjudged = 0  # Envelopes that were too deep, and whose end lines are yet to come.
        self._has_proved_one = False

    def run(self) -> Iterator[Hit]:
        with spool() as file:
            self._hits = HitList(file)
            size = self._examine_all()
            if self._depth == 0 and size <= LONGEST_MESSAGE:
                yield from self._look_at_the_whole(self._tape.read(0, size))
            else:
                yield from self._with_doubts()

    def _with_doubts(self) -> Iterator[Hit]:
        self._doubts.finish(self._unpaired.open_begins)
        for hit in self._hits:
            yield hit._replace(quoted=True) if self._doubts.cover(hit) else hit

    def _examine_all(self) -> int:
        start, line = 0, 1
        while window := self._tape.read(start, _WINDOW + _LOOK_AHEAD):
            counted = 0
            for at in marks(window, _WINDOW):
                if start + at >= self._resume:
                    line += window.count(b"\n", counted, at)
                    counted = at
                    quoted = self._doubts.is_in_declared_span(start + at)
                    place = Hit(start + at, line, "altered", quoted=quoted)
                    self._examine(window[at : at + _LOOK_AHEAD], place)
            if len(window) <= _WINDOW:
                break
            line += window.count(b"\n", counted, _WINDOW)
            start += _WINDOW
            may_be_mended = start - self._unpaired.last_opened <= LONGEST_MESSAGE
            self._tape.forget(start - LOOK_BACK - may_be_mended * LONGEST_MESSAGE)
        return start + len(window)

    def _examine(self, text: bytes, hit: Hit) -> None:
        found = ANY_LINE.match(text)
        if ESCAPED_BEGIN.match(text) or DEEPLY_ESCAPED_BEGIN.match(text):
            self._examine_string(hit._replace(declared=_length(found and found[3])))
        elif found and (found[3] or found[1] != b"1"):
            self._examine_line(text, hit, Line(found[1], found[2], found[3]))
        elif line := disguised_line(self._tape.read(hit.offset, LONGEST_DISGUISE)):
            self._examine_line(text, hit._replace(cause=line.cause), line)
        elif is_cut_begin(text):
            self._hits.append(hit._replace(verdict="truncated"))
        elif text.startswith(WIDE_BEGIN):
            self._hits.append(hit._replace(cause="encoding"))

    def _examine_line(self, text: bytes, hit: Hit, line: Line) -> None:
        hit = hit._replace(declared=_length(line.digits))
        if line.kind == END_KIND:
            if self._unjudged and follows_escaped_line_end(self._tape, hit.offset):
                self._unjudged -= 1
            elif line.version == b"1" and not self._try_to_close(hit):
                self._add_stray_end(hit, line)
        elif line.version != b"1":
            self._hits.append(hit._replace(verdict="unsupported", declared=None, cause=None))
        else:
            hit, stop = self._judge.judge(hit, text)
            self._hits.append(hit)
            if hit.verdict == "intact":
                self._resume = stop
                self._has_proved_one |= not hit.quoted
            elif not self._try_to_reorder(hit):
                self._doubts.add_damaged_begin(stop)
                self._unpaired.open(hit, safe_depth_of_begin(line, text))

    def _examine_string(self, place: Hit) -> None:
        if self._depth == _DEEPEST_JSON:
            # It may well be intact. All that can be said is that this scan cannot judge it.
            self._unjudged += 1
            self._hits.append(place._replace(verdict="unsupported", cause="nested-too-deep"))
            return
        string, hit = JsonString(self._tape, place.offset), place
        with closing(StreamTape(string.chunks())) as decoded:
            inner = Scanner(decoded, self._bodies, self._mender, self._depth + 1)
            for found in inner.run():
                offset, quoted = string.raw_offset(found.offset), found.quoted or place.quoted
                hit = found._replace(offset=offset, line=place.line, in_json=True, quoted=quoted)
                hit = hit._replace(depth=found.depth + 1, last_offset=0)
                self._hits.append(hit)
                self._has_proved_one |= bool(hit.digest) and not quoted
                # It may go on in another record, or after a quote that did not end the string.
                if inner._unpaired.is_open(found):
                    is_json = was_json_string(self._tape, place.offset, string.stop)
                    self._unpaired.open(hit, hit.depth, is_in_no_json=not is_json)
        self._resume = string.stop
        is_undecided = hit.verdict == "altered" and not hit.digest and hit.cause is None
        if is_undecided and not self._unpaired.is_open(hit):
            # Both its lines are in the string, but it may have escapes that JSON does not know.
            last = string.last_trace
            self._try_to_mend(hit.offset, last, self._clipper.clip(hit.offset, last))

    def _try_to_close(self, end: Hit) -> bool:
        if not (opened := self._unpaired.close(end)):
            return False
        text = self._clipper.clip(opened.last, end.offset)
        is_mended = self._try_to_mend(opened.last, end.offset, text)
        # A message that grew ends past its declared span.
        self._doubts.add_pair(opened.last if is_mended else opened.first, end.offset)
        if text and not is_mended:
            self._correct_verdict(opened.last)
        return True

    def _correct_verdict(self, begin: int) -> None:
        """A string ended before the end line came, but the message went on."""
        for hit in self._hits.pop_since(begin):
            was_cut_short = hit.offset == begin and hit.in_json and hit.verdict == "truncated"
            self._hits.append(hit._replace(verdict="altered") if was_cut_short else hit)

    def _add_stray_end(self, hit: Hit, line: Line) -> None:
        in_json = follows_escaped_line_end(self._tape, hit.offset)
        hit = hit._replace(cause="head-lost", in_json=in_json)
        self._doubts.add_stray_end(hit, safe_depth_of_end(line, self._tape, hit.offset))
        if in_json and not ends_as_json(self._tape, hit.offset):
            self._doubts.add_stray_end_in_no_json(hit)
        self._unpaired.add_stray_end(hit)
        self._hits.append(hit)

    def _try_to_reorder(self, begin: Hit) -> bool:
        """An end line that came earlier may be its own. Return whether the digest proves that."""
        end = self._unpaired.take_stray_end(begin)
        reach = begin.declared or 0
        if end is None or begin.offset - end + reach > LOOK_BACK // 2:
            return False
        text = self._clipper.clip(end, begin.offset, reach=reach)
        if is_mended := self._try_to_mend(end, begin.offset, text):
            self._doubts.take_back_stray_end(end)
        return is_mended

    def _try_to_mend(self, first: int, last: int, text: bytes | None) -> bool:
        if not (text and (mended := self._mender.mend(text))):
            return False
        self._replace_hits(Hit(first, 0, "altered", last_offset=last), mended)
        return True

    def _look_at_the_whole(self, text: bytes) -> Iterable[Hit]:
        """Where no line could be read, or its partner found, `repair` may still see a message."""
        if not self._has_proved_one and (mended := mend_whole_input(text)):
            offset = name.start() if (name := ANY_NAME.search(text)) else 0
            self._replace_hits(Hit(offset, text.count(b"\n", 0, offset) + 1, "altered"), mended)
            return self._hits  # `repair` has made sure that no other message is there to quote it.
        return with_records_joined(text, self._with_doubts(), self._scan_joined)

    def _scan_joined(self, text: bytes) -> Iterator[Hit]:
        return Scanner(FileTape(io.BytesIO(text)), self._bodies, self._mender, 1).run()

    def _replace_hits(self, place: Hit, mended: Repair) -> None:
        """One hit stands for the repaired message. Of those inside it, only the intact ones stay."""
        first, *others = self._hits.pop_since(place.offset) or [place]
        if first.digest:
            first, others = place, [first, *others]
        body = unseal(mended.envelope)
        hit = first._replace(declared=len(body), digest=sha256(body).hexdigest())
        hit = hit._replace(body_at=self._judge.keep([body]), last_offset=place.last_offset)
        if mended.cause in (None, "surrounded"):  # It only seemed to be in a string that was cut.
            hit = hit._replace(verdict="intact", cause=None, in_json=False, depth=0)
        else:
            hit = hit._replace(verdict="altered", cause=mended.cause, repaired=True)
        self._hits.append(hit)
        self._has_proved_one |= not first.quoted
        for inner in others:
            if inner.verdict == "intact":
                self._hits.append(inner._replace(quoted=True))


def _length(digits: bytes | None) -> int | None:
    return int(digits) if digits and len(digits) <= LONGEST_LENGTH else None
