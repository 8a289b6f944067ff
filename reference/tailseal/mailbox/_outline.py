"""Showing a later page of a long message without reading all of it again.

Judging a message means reading and hashing the whole of it. Done for each of 700 pages, that would
take far longer than the reading is worth. So the first time, we keep an *outline*: what the message
was judged to be, where its text is, and a digest of each 32 KiB block of that text.

A later page reads only the blocks that it needs, and checks them against those digests, so no byte
is shown that was not judged. If they differ, or the store says that the message was touched, it is
read and judged whole again. So it is before its last page is committed.
"""

from __future__ import annotations

from hashlib import sha256

from tailseal.mailbox._message import Mail
from tailseal.mailbox._names import Name
from tailseal.mailbox._paging import Text
from tailseal.mailbox._stores.protocol import Inbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Outline = dict[str, Any]

_BLOCK = 1 << 15
_DIGITS = 16  # Of each block's digest.


def make_outline(message: bytes, mail: Mail, text: Text, tag: object, options: str) -> Outline:
    """Record what a long message was judged to be, and the digests of its blocks.

    `options` names all that the cutting of its pages depends on.
    """
    return {
        "tag": str(tag),
        "options": options,
        "verdict": mail.verdict,
        "warning": mail.warning,
        "ask": mail.ask,
        "in_reply_to": mail.in_reply_to,
        "text_at": message.find(text.piece),
        "size": text.size,
        "is_binary": text.is_binary,
        "digests": _digests(text.piece),
    }


def is_untouched(inbox: Inbox, name: Name, outline: Outline | None) -> bool:
    """Whether the store says that a message has not changed since its outline was made."""
    revision = inbox.revision(name, claimed=True) if outline else None
    return bool(outline and revision and str(revision.tag) == outline["tag"])


def read_by_outline(
    inbox: Inbox, name: Name, outline: Outline, start: int, length: int
) -> tuple[Mail, Text] | None:
    """Read the text from `start` for at least `length` bytes. Return None if it has changed."""
    first_block, last_block = start // _BLOCK, (start + length) // _BLOCK
    begin, end = first_block * _BLOCK, min((last_block + 1) * _BLOCK, outline["size"])
    piece = inbox.read_range(name, outline["text_at"] + begin, outline["text_at"] + end)
    if _digests(piece) != outline["digests"][first_block * _DIGITS : (last_block + 1) * _DIGITS]:
        return None
    mail = Mail(outline["verdict"])
    mail.warning, mail.ask, mail.in_reply_to = (
        outline["warning"],
        outline["ask"],
        outline["in_reply_to"],
    )
    return mail, Text(piece, begin, outline["size"], outline["is_binary"])


def _digests(text: bytes) -> str:
    """Return the short digests of a text's blocks, joined."""
    blocks = (text[start : start + _BLOCK] for start in range(0, len(text), _BLOCK))
    return "".join(sha256(block).hexdigest()[:_DIGITS] for block in blocks)
