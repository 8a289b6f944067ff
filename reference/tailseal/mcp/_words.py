"""What the tools share."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Annotated

from pydantic import BeforeValidator

from tailseal._support.text import escape

# The `_meta` of the request that is being answered. It can say which session is calling.
META: ContextVar[Mapping[str, object]] = ContextVar("META")

# A model often gives null for an argument that it means to leave out.
OptionalText = Annotated[str, BeforeValidator(lambda value: value or "")]
OptionalFlag = Annotated[bool, BeforeValidator(lambda value: value or False)]

# In bytes: what a result can hold beside the page, the mail or the part that it carries.
ROOM_FOR_OUR_WORDS = 1200
_ROOM_FOR_NOTICES = 600


def notice_lines(notices: list[str]) -> list[str]:
    """Write notices as lines, cut short so that they can never push out a receipt or a token."""
    text = "\n".join(f"Notice: {escape(notice)}" for notice in dict.fromkeys(notices))
    if len(data := text.encode()) > _ROOM_FOR_NOTICES:
        text = data[:_ROOM_FOR_NOTICES].decode("utf-8", "ignore") + " [more notices left out]"
    return text.splitlines()
