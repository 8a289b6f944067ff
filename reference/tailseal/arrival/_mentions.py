"""Decides how firmly to speak of a damaged message, since source code and documents spell the format too.

The first of these that holds decides:

    nothing    it is in a body that `mail check` or the tool `open` has verified, and shows with bars
    an alarm   it opens the text, or declares a long body and has that much text beside it
    nothing    its line stands inside a sentence, with no line break after it
    a remark   anything else: a true line, which says that this may be only an example
"""

from __future__ import annotations

import enum
import re
from bisect import bisect
from functools import cached_property

from tailseal.damage.scanning.hits import Hit
from tailseal.envelope import BEGIN_KIND, DIGEST_PATTERN, END_KIND, NAME

_LONG = 256  # In bytes of body. No example is longer.
_REACH = 1024  # How much is looked at, on each side of a line's start.
# An envelope's line, as far as it is there, and what follows on that line.
_LINE = re.compile(rb"%b\S{1,12} (?:%b|%b)(?: \w+=\w*){0,2}(.*)" % (NAME, BEGIN_KIND, END_KIND))
_LINE_BREAK = re.compile(rb"\r|\\+(?:[nr]|u00|x0)|&#|<br|\x1b|  ")  # In any disguise.
_OUR_QUOTATION = re.compile(
    rb"(?m)^(?:ref: to-\S+\n(?:(?:!!|in reply to:|reply required:) .*\n){0,4}|The file is intact\. .*\n)(?:\|.*\n?)+"
)
_REST_OF_A_STRING = re.compile(rb"""(?:\\.|[^"\\])*"|(?:\\.|[^'\\])*'\W*$""")
_AFTER_A_WORD = re.compile(rb"[A-Za-z] \Z")


class Tone(enum.Enum):
    NOTHING = enum.auto()
    REMARK = enum.auto()
    ALARM = enum.auto()


class Mentions:
    """Applies that rule to the hits in one text."""

    def __init__(self, text: bytes) -> None:
        self._text = text

    def is_quoted_by_us(self, hit: Hit) -> bool:
        return bool(bisect(self._quotations, hit.offset) % 2)

    def tone_for(self, hit: Hit) -> Tone:
        if self.is_quoted_by_us(hit):
            return Tone.NOTHING
        earlier = self._text[max(hit.offset - _REACH, 0) : hit.offset]
        line, line_end, _ = self._text[hit.offset : hit.offset + _REACH].partition(b"\n")
        found, is_end = _LINE.match(line), hit.reaches_back and not hit.reaches_on
        rest = found[1] if found else b""
        is_after_a_word = bool(_AFTER_A_WORD.search(earlier))
        if is_end:
            is_long = hit.offset > _LONG and bool(re.search(DIGEST_PATTERN, line))
            has_break = bool(re.search(DIGEST_PATTERN, line)) or earlier.endswith((b"\n", b"\\n"))
        else:
            # In a sentence, only most of the declared length shows that a body follows.
            least = max(_LONG, (hit.declared or 0) // 2 * is_after_a_word)
            is_broken = bool(_LINE_BREAK.match(rest))
            is_in_code = rest.startswith(b"\\") or (is_after_a_word and b'"' in earlier[-80:])
            string = _REST_OF_A_STRING.match(rest) if is_in_code else None
            beside = string.end() if string else len(self._text) - hit.offset
            is_long = beside > least and (is_broken or not rest[:1].strip())
            has_break = is_broken or not (rest.strip() or (is_after_a_word and not line_end))
        opens_the_text = earlier.strip() in (b"", b"Output:") and not is_end
        if opens_the_text or (is_long and (hit.declared or 0) > _LONG):
            return Tone.ALARM
        return Tone.REMARK if has_break or hit.digest else Tone.NOTHING

    @cached_property
    def _quotations(self) -> list[int]:
        """Return where each body that we have verified and shown with bars starts and ends."""
        return [edge for found in _OUR_QUOTATION.finditer(self._text) for edge in found.span()]
