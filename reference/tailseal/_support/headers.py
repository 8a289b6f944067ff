"""The headers that make an envelope's body a part or a frame."""

from __future__ import annotations

import re

# ordinal = %x31-39 0*14DIGIT
ORDINAL_PATTERN = rb"([1-9][0-9]{0,14})"
STREAM_ID_PATTERN = rb"([0-9a-f]{16})"

# header = %s"TAILSEAL-STREAM/1 id=" 16lowhex %s" number=" ordinal [%s" last"], then LF LF
FRAME_FORMAT = b"TAILSEAL-STREAM/1 id=%b number=%b%b\n\n"
LAST = b" last"
FRAME_HEADER = re.compile(FRAME_FORMAT % (STREAM_ID_PATTERN, ORDINAL_PATTERN, b"(%b)?" % LAST))
LONGEST_FRAME_HEADER = len(FRAME_FORMAT % (b"f" * 16, b"9" * 15, LAST))
