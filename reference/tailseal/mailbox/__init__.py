"""The mailbox profile (spec/mailbox.md): sealed mail that says when nobody is there. POSIX only.

`Mailbox` does all that the commands do, and the functions are short ways to its common operations.
Results are plain dictionaries. To learn how it works, read `_stores/protocol.py`, `_sending.py`,
`_checking.py` and `_paging.py`, in that order.
"""

from tailseal.mailbox._errors import (
    FATAL_FINDINGS,
    LeaseError,
    NotAllowedError,
    ReceiptError,
    UnconfirmedError,
    UnreachableError,
)
from tailseal.mailbox._functions import ack, check, register, send, status, sweep
from tailseal.mailbox._pool import Pool, nats_accounts
from tailseal.mailbox._service import Mailbox
from tailseal.mailbox._stores.address import ProjectAddress, whole_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tailseal.agents.hooks import HookResult, SettingsResult
    from tailseal.mailbox._results import (
        AckResult,
        AgentStatus,
        CheckResult,
        DoctorResult,
        FenceResult,
        Message,
        PruneResult,
        RegisterResult,
        SendOutcome,
        SendResult,
        ServeResult,
        StatusResult,
        SweepResult,
    )
else:

    def __getattr__(name: str) -> type:
        """Load the types of results on demand. They need `typing`, which would slow every send."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import tailseal.agents.hooks as shared
        import tailseal.mailbox._results as own

        return getattr(own, name, None) or getattr(shared, name)


__all__ = [
    "FATAL_FINDINGS",
    "AckResult",
    "AgentStatus",
    "CheckResult",
    "DoctorResult",
    "FenceResult",
    "HookResult",
    "LeaseError",
    "Mailbox",
    "Message",
    "NotAllowedError",
    "Pool",
    "ProjectAddress",
    "PruneResult",
    "ReceiptError",
    "RegisterResult",
    "SendOutcome",
    "SendResult",
    "ServeResult",
    "SettingsResult",
    "StatusResult",
    "SweepResult",
    "UnconfirmedError",
    "UnreachableError",
    "ack",
    "check",
    "nats_accounts",
    "register",
    "send",
    "status",
    "sweep",
    "whole_address",
]
