"""An agent's id, in both profiles. It is part of file names, so it cannot name another folder."""

import re

from tailseal._support.errors import UsageError
from tailseal._support.text import escape

ID = "[a-z0-9][a-z0-9-]*"
LONGEST_ID = 64


def is_id(text: str) -> bool:
    return re.fullmatch(ID, text) is not None


def is_valid_id(text: str) -> bool:
    """Whether we would take it for a new agent. Two have to fit in one file name."""
    return is_id(text) and len(text) <= LONGEST_ID


def valid_id(text: str) -> str:
    """Return an agent id that a user gave, or raise UsageError."""
    if not is_valid_id(text):
        raise UsageError(
            f"'{escape(text[:80])}' is not an agent id: use up to {LONGEST_ID} of a-z, 0-9 and -, "
            "starting with a letter or a digit"
        )
    return text
