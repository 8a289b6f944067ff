"""The mailbox's errors. Each has the exit code that spec/mailbox.md gives it."""

from tailseal._support.text import escape
from tailseal.envelope import TailsealError


class UnreachableError(TailsealError):
    """The recipient is unknown or stale. Nothing was delivered."""

    exit_code = 30


class ReceiptError(TailsealError):
    """The receipt is unknown or incomplete. Nothing was committed."""

    exit_code = 31


class LeaseError(TailsealError):
    """Another process holds the agent's lease, or this one has been fenced."""

    exit_code = 32


def damaged(place: str, cause: object) -> TailsealError:
    """Return the error for a record that cannot be read. It is never repaired by guessing."""
    return TailsealError(f"{escape(place)} is damaged ({escape(str(cause))}); mend it or remove it")
