"""Tailseal: an envelope that makes a cut or changed message detectable."""

from tailseal._support.sealing import TextError, seal, seal_stream, seal_text
from tailseal.envelope import (
    FragmentWarning,
    NotIntactError,
    Reader,
    Report,
    TailsealError,
    Verdict,
)
from tailseal.whole import (
    unseal,
    unseal_stream,
    unseal_text,
    verify,
    verify_stream,
    verify_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.damage.receiving import ReceiveError, receive
    from tailseal.replies import (
        UnfinishedError,
        check_reply,
        check_reply_async,
        relay_reply,
        relay_reply_async,
        seal_reply,
        seal_reply_async,
    )

__version__ = "0.2.0"
__all__ = [
    "FragmentWarning",
    "NotIntactError",
    "Reader",
    "ReceiveError",
    "Report",
    "TailsealError",
    "TextError",
    "UnfinishedError",
    "Verdict",
    "check_reply",
    "check_reply_async",
    "receive",
    "relay_reply",
    "relay_reply_async",
    "seal",
    "seal_reply",
    "seal_reply_async",
    "seal_stream",
    "seal_text",
    "unseal",
    "unseal_stream",
    "unseal_text",
    "verify",
    "verify_stream",
    "verify_text",
]


def __getattr__(name: str) -> object:
    """Import the names for replies and for receiving on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'tailseal' has no attribute {name!r}")
    module = "damage.receiving" if name in ("ReceiveError", "receive") else "replies"
    return getattr(__import__(f"tailseal.{module}", fromlist=[name]), name)
