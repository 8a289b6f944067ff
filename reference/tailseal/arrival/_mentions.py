"""Tells a message from text that only talks of the format.

Source code and documents spell an envelope's lines too, and are seldom intact envelopes. An alarm at
each would get the hook switched off. Four kinds of talk are passed over:

    an example    a short message in a comment, in a search's hits, or in a code block of a document
    a literal     a line in a short quoted string, in text that is not JSON
    a mention     a line within a sentence, a list or code, with no body beside it
    a quotation   a line of a body that `mail check` or the tool `open` has verified, and shows with bars

Nothing is said of talk, so a real message that is mistaken for it is never called intact.
"""

from __future__ import annotations

import re
from bisect import bisect
from functools import cached_property
from typing import NamedTuple

from tailseal.damage.scanning.hits import Hit
from tailseal.envelope import BEGIN_KIND, DIGEST_PATTERN, END_KIND, NAME

_LONGEST_EXAMPLE = 256  # In bytes of body.
_REACH = 1024  # How much is looked at, on each side of a line's start.

# An envelope's line, as far as it is there. The groups are its kind and what follows on that line.
_LINE = re.compile(rb"%b\S{1,12} (%b|%b)(?: \w+=\w*){0,2}(.*)" % (NAME, BEGIN_KIND, END_KIND))
_ESCAPE = re.compile(rb"\\+(?:[nr/]|u00|x0[aA])")
_END_OF_STRING = re.compile(rb'(?<!\\)"')
_JSON_LINE = re.compile(rb"""(?:Output: )?(?:\[\s*)*(?:\{\s*)?["']""")
_JSON_DOCUMENT = re.compile(rb"""\s*[{\[]\s*[{"]""")
# What a tool can put before each line of a file: its number, a diff's sign, or git's blame.
_MARGIN = rb"(?:[ \t]*[0-9]+(?:[\t:-]|\xe2\x86\x92)|[+-]|[\^0-9a-f]{8,41} .{0,200}?[0-9]\))?[ \t]*"
_COMMENT = re.compile(_MARGIN + rb"(?://[/!]?|#|\*|--|;)\s*")
_FENCE = re.compile(rb"(?m)^%b(?:```|~~~)" % _MARGIN)
# A fence that opens a block has an empty line before it, and one that closes has one after it.
_OPENING_FENCE = re.compile(rb"(?m)^%b\n(%b(?:```|~~~))" % (_MARGIN, _MARGIN))
_CLOSING_FENCE = re.compile(rb"%b(?:```|~~~)(?:\Z|\n%b(?:\n|\Z))" % (_MARGIN, _MARGIN))
_HEADING = re.compile(rb"(?m)^%b#{1,3} \w" % _MARGIN)
_SEARCH_HIT = re.compile(rb"[^\s:]*[./][^\s:]*[A-Za-z]:|[0-9]+:(?![0-9])")
_OUR_NAME = re.compile(rb"(?<![/.\w-])[Tt]ailseal\b")
_OUR_QUOTATION = re.compile(
    rb"(?m)^(?:ref: to-\S+\n(?:(?:!!|in reply to:|reply required:) .*\n){0,4}|The file is intact\. .*\n)(?:\|.*\n?)+"
)
_AFTER_A_WORD = re.compile(rb"[A-Za-z] \Z")
_QUOTES = (b'"', b"'", b"`")


class _Place(NamedTuple):
    """The text around one line of an envelope."""

    before: bytes  # On the same line.
    line: bytes  # From the format's name on.
    next_line: bytes
    is_last: bool

    @property
    def starts_its_line(self) -> bool:
        return self.before.strip() in (b"", b"Output:")  # One agent puts that before a command's.

    @property
    def has_empty_line_next(self) -> bool:
        """As a begin line has. A prefix on both lines is allowed for, whatever its digits."""
        return _without_digits(self.next_line) in (b"", _without_digits(self.before))


class Mentions:
    """The places in one text where the format is only mentioned."""

    def __init__(self, text: bytes, *, is_prompt: bool) -> None:
        self._text = text
        self._is_prompt = is_prompt

    def covers(self, hit: Hit) -> bool:
        """Whether a hit is only a mention of the format, and no message."""
        place, is_short = self._place_of(hit), (hit.declared or 0) <= _LONGEST_EXAMPLE
        if (is_short and self._is_example(hit, place)) or bisect(self._quotations, hit.offset) % 2:
            return True
        found = _LINE.match(place.line)
        if hit.cause == "head-lost" and hit.declared is None:
            return not (place.starts_its_line and place.is_last)  # It is cut before its length.
        if not found:  # It is cut or disguised within its first words.
            return not (hit.cause or place.starts_its_line)
        if hit.in_json and (_ESCAPE.search(place.line[:100]) or found[1] == END_KIND):
            return self._is_literal(place, is_end=found[1] == END_KIND)
        if hit.digest or (not is_short and self._has_body_beside(hit, place, found)):
            return False
        if found[1] == END_KIND:
            return _mentions_end(place, rest=found[2])
        return _mentions_begin(place, rest=found[2])

    def _place_of(self, hit: Hit) -> _Place:
        """Return the text around a hit."""
        before = self._text[max(hit.offset - _REACH, 0) : hit.offset].rpartition(b"\n")[2]
        line, _, following = self._text[hit.offset : hit.offset + _REACH].partition(b"\n")
        return _Place(before, line, following.partition(b"\n")[0], is_last=not following.strip())

    def _is_example(self, hit: Hit, place: _Place) -> bool:
        """Whether a hit is in a comment, in a search's output, or in a document's code block."""
        if _COMMENT.fullmatch(place.before) or _SEARCH_HIT.match(place.before):
            return True
        return self._is_document and self._is_in_code_block(hit.offset)

    def _is_in_code_block(self, offset: int) -> bool:
        before = bisect(self._fences, offset)
        if before % 2 or self._is_prompt:
            return before % 2 == 1
        # A tool can show a file from any line on, so the nearest fence has to speak for itself.
        if before:
            return self._fences[before - 1] in self._opening_fences
        return bool(self._fences and _CLOSING_FENCE.match(self._text, self._fences[0]))

    def _has_body_beside(self, hit: Hit, place: _Place, found: re.Match[bytes]) -> bool:
        """Whether a line declares a long body that seems to be there. It is then no mention, however it looks."""
        kind, rest = found.groups()
        if kind == END_KIND:  # Such as the rest of a message, in quotes.
            is_after_text = len(place.before) > _LONGEST_EXAMPLE and place.before.endswith(b" ")
            has_digest = re.search(DIGEST_PATTERN, found[0])
            return bool(has_digest and (place.starts_its_line or is_after_text))
        if rest[:1].strip() or NAME in place.next_line:
            return False  # A quote closes on it, or it is one of a list.
        # Its line ends may have become spaces. "It starts with BEGIN-LINE" needs more to show that.
        least = _LONGEST_EXAMPLE
        if _AFTER_A_WORD.search(place.before):
            least = max(least, (hit.declared or 0) // 2)
        return len(self._text) - hit.offset > least

    @cached_property
    def _opening_fences(self) -> set[int]:
        """Return the offsets of the fences that surely open a code block."""
        return {fence.start(1) for fence in _OPENING_FENCE.finditer(self._text)}

    @cached_property
    def _quotations(self) -> list[int]:
        """Return where each body that we have verified and shown with bars starts and ends."""
        return [edge for found in _OUR_QUOTATION.finditer(self._text) for edge in found.span()]

    @cached_property
    def _fences(self) -> list[int]:
        """Return the offsets of all Markdown code fences."""
        return [fence.start() for fence in _FENCE.finditer(self._text)]

    @cached_property
    def _is_document(self) -> bool:
        """Whether the text looks like documentation.

        A user who pastes a message may well name us, but seldom writes headings.
        """
        signs = _HEADING.search(self._text), _OUR_NAME.search(self._text)
        return all(signs) if self._is_prompt else any(signs)

    def _is_literal(self, place: _Place, *, is_end: bool) -> bool:
        """Whether a line is in a short string literal of source code. A long string, or one in JSON, is a message."""
        strings = _END_OF_STRING.split(place.before if is_end else place.line)
        string = strings[-1] if is_end else strings[0]
        is_folded = not is_end and len(strings) == 1 and string.endswith(b"\\")  # As YAML does.
        if len(string) > _LONGEST_EXAMPLE or (
            is_folded and place.next_line.lstrip().startswith(b"\\")
        ):
            return False
        return not (_JSON_LINE.match(place.before) or _JSON_DOCUMENT.match(self._text, 0, _REACH))


def _mentions_begin(place: _Place, rest: bytes) -> bool:
    """Whether a begin line is only mentioned, as in "What does BEGIN-LINE mean?" or in a list of such lines."""
    if rest.strip():
        # A channel can turn the line ends into spaces, entities, tags or terminal codes.
        is_flattened = rest.startswith((b"  ", b"\r", b"&#", b"<br", b"\x1b"))
        return not (is_flattened or (place.starts_its_line and rest.startswith(b" ")))
    if place.is_last:
        return bool(_AFTER_A_WORD.search(place.before))
    if place.has_empty_line_next:
        return False
    is_in_a_list = NAME in place.next_line
    return (
        is_in_a_list or place.before.endswith(_QUOTES) or bool(_AFTER_A_WORD.search(place.before))
    )


def _mentions_end(place: _Place, rest: bytes) -> bool:
    """Whether an end line is only mentioned: it is in quotes, or lacks its digest in mid-text."""
    if place.before.endswith(_QUOTES) or rest.startswith((*_QUOTES, b"\\", b"{")):
        return True
    is_cut_short = place.is_last and place.starts_its_line and not rest.strip()
    return not (re.search(DIGEST_PATTERN, place.line) or is_cut_short)


def _without_digits(text: bytes) -> bytes:
    return text.translate(None, b"0123456789").strip()
