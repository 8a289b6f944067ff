"""An agent's id, in both profiles. It is part of file names, so it cannot name another folder."""

import re

from tailseal._support.errors import UsageError
from tailseal._support.text import escape

ID = "[a-z0-9][a-z0-9-]*"
_LONGEST = 64


def is_id(text: str) -> bool:
    return re.fullmatch(ID, text) is not None


def valid_id(text: str) -> str:
    """For an id that a user gave. Two have to fit in one file name."""
    if not is_id(text) or len(text) > _LONGEST:
        raise UsageError(
            f"'{escape(text[:80])}' is not an agent id: use up to {_LONGEST} of a-z, 0-9 and -, "
            "starting with a letter or a digit"
        )
    return text
