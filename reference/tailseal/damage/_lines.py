"""How the envelope's two lines look after a channel has disguised them.

The reader in envelope.py accepts one spelling. To say what happened to a damaged message, its lines
must be found in other spellings too:

    quoted-printable    TAILSEAL/1 BEGIN bytes=3D12
    a JSON string       TAILSEAL\\/1 BEGIN bytes\u003d12\n\n

Each further level of JSON doubles the backslashes. A match here only says where to look. It is never
a verdict.
"""

from __future__ import annotations

import re
from hashlib import sha256
from typing import NamedTuple

from tailseal.envelope import (
    BEGIN_KIND,
    BEGIN_PATTERN,
    BEGIN_WORDS,
    END_KIND,
    END_PATTERN,
    LENGTH_KEY,
    LONGEST_LENGTH,
    NAME,
    TRACE,
    UTF16_TRACE,
    VERSION_WORD,
)

QUOTED_PRINTABLE_BEGIN = BEGIN_WORDS + b"3D"  # That encoding writes "=" as "=3D".
# UTF-16 without its first or last NUL, which is how both byte orders look from the inside.
WIDE_BEGIN = (VERSION_WORD + BEGIN_KIND).decode().encode("utf-16-le")[:-1]

_KIND = b"%b|%b" % (BEGIN_KIND, END_KIND)
_KEY_NAME = LENGTH_KEY.removesuffix(b"=")
_DIGITS = b"[0-9]{1,%d}" % LONGEST_LENGTH
_JSON_EQUALS = rb"\\+u003[dD]"
_JSON_LINE_END = rb"\\+(?:[nr]|u000[aAdD])"

# Colours and cursor moves; titles and links; a choice of character set.
TERMINAL_CODE = (
    rb"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-Z])"
)
# In UTF-8: the soft hyphen, zero-width and direction marks, variation selectors, the BOM, and tags.
INVISIBLE = (
    rb"\xc2\xad|\xcd\x8f|\xe1\xa0\x8e|\xe2\x80[\x8b-\x8f\xaa-\xae]|\xe2\x81[\xa0-\xa4\xa6-\xa9]"
    rb"|\xef\xb8[\x80-\x8f]|\xef\xbb\xbf|\xf3\xa0[\x80\x81\x84-\x87][\x80-\xbf]"
)
# In UTF-8: the no-break spaces, the spaces of typesetting, and the ideographic space.
OTHER_SPACE = rb"\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe2\x81\x9f|\xe3\x80\x80"

# A begin line, whatever has become of its line end.
LOOSE_BEGIN = BEGIN_WORDS + b"(?:3D)?" + _DIGITS

# Either line of version 1. The groups are its kind and its length.
LOOSE_LINE = re.compile(VERSION_WORD + b"(%b)%b(?:3D)?(%b)" % (_KIND, LENGTH_KEY, _DIGITS))

# Either line of any version, also inside JSON. The groups are its version, kind and length.
ANY_LINE = re.compile(
    NAME + rb"\\*/([0-9]{1,9}) (%b)(?:%b(?:=3D|=|%b)([0-9]+))?" % (_KIND, _KEY_NAME, _JSON_EQUALS)
)

# A begin line that is surely inside a JSON string, since its "/", "=" or line end is escaped.
_AFTER_NAME = (VERSION_WORD + BEGIN_KIND).removeprefix(NAME)
ESCAPED_BEGIN = re.compile(
    NAME
    + rb"(?:\\+%b|%b%b(?:%b|=(?:3D)?%b%b))"
    % (_AFTER_NAME, _AFTER_NAME, _KEY_NAME, _JSON_EQUALS, _DIGITS, _JSON_LINE_END)
)

# The same, under so many levels that its backslashes run past what a scan looks at.
DEEPLY_ESCAPED_BEGIN = re.compile(
    NAME
    + rb"(?:\\*%b%b(?:(?:=|%b)%b)?)?\\{16,}[^\n]{0,30}\Z"
    % (_AFTER_NAME, _KEY_NAME, _JSON_EQUALS, _DIGITS)
)

# A trace, also in the forms that channels can give it, or what a cut left of a line.
_FOLDED_SPACE = rb"""[\s\\'"+]{1,210}"""  # Where a long string literal goes on in the next line.
ANY_TRACE = re.compile(
    NAME
    + rb"(?:\\*/|\\+u002[fF]|&[#as]|=2F|%%2[5fF])|%b|(?:%b)%b%b[0-9]"
    % (UTF16_TRACE, _KIND, _FOLDED_SPACE, LENGTH_KEY.strip())
)


def count_traces(data: bytes) -> int:
    """Count the places where the format's name stands with its slash."""
    return data.count(TRACE) + (data.count(UTF16_TRACE) if b"\0" in data else 0)


# A text in which both lines of one envelope are sound, whatever has become of its body.

SOUND_BEGIN = re.compile(BEGIN_PATTERN)
SOUND_END = re.compile(END_PATTERN)


class Damaged(NamedTuple):
    """An envelope whose two lines are sound, with what now stands between and around them."""

    before: bytes
    body: bytes
    after: bytes
    length: int
    digest: bytes

    @property
    def excess(self) -> int:
        """Return how much longer the body is than it should be. Negative if it is shorter."""
        return len(self.body) - self.length

    def proves(self, body: bytes) -> bool:
        """Whether a body has the declared length and digest."""
        return len(body) == self.length and sha256(body).digest() == self.digest


def find_damaged(text: bytes) -> Damaged | None:
    """Find the one envelope in a text whose two lines are sound.

    The first trace must be the begin line and the last its end line, or it may be a quotation.
    """
    begin = SOUND_BEGIN.match(text, max(text.find(TRACE), 0))
    end = SOUND_END.match(text, max(text.rfind(TRACE) - 1, 0))
    if not (begin and end and begin[1] == end[1] and begin.end() <= end.start()):
        return None
    before, after = text[: begin.start()], text[end.end() :]
    if ANY_TRACE.search(before) or ANY_TRACE.search(after):
        return None
    body = text[begin.end() : end.start()]
    return Damaged(before, body, after, int(begin[1]), bytes.fromhex(end[2].decode()))
