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
