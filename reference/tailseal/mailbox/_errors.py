"""The mailbox's errors. Their exit codes are those of spec/mailbox.md."""

from tailseal._support.text import escape
from tailseal.envelope import TailsealError

# The kinds of `doctor`'s findings that mean that mail does not work. The others are warnings.
FATAL_FINDINGS = ("unreadable", "unwritable")
NOT_FOR_SUBAGENTS = (
    "mail is for the session that started you, so a subagent neither reads nor acknowledges it"
)


class UnreachableError(TailsealError):
    """The recipient is unknown or stale. Nothing was delivered."""

    exit_code = 30


class ReceiptError(TailsealError):
    """The receipt is unknown or incomplete. Nothing was committed."""

    exit_code = 31


class LeaseError(TailsealError):
    """Another process holds the agent's lease, or this one has been fenced."""

    exit_code = 32


class UnconfirmedError(TailsealError):
    """The server has not acknowledged a message. It may have been delivered, or may yet be."""

    exit_code = 33


class NotAllowedError(PermissionError):
    """The server refuses the credential, or this use of it."""


def not_known(reference: str, to: str) -> str:
    """Return the sentence for a send whose outcome is unknown."""
    return (
        f"it is not known whether {reference} was delivered. "
        f"Ask {to} before you send it again, or it may come twice"
    )


def damaged(place: str, cause: object) -> TailsealError:
    """Return the error for a record that cannot be read. It is never repaired by guessing."""
    return TailsealError(f"{escape(place)} is damaged ({escape(str(cause))}); mend it or remove it")
