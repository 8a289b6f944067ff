"""The mailbox profile (spec/mailbox.md): sealed mail that says when nobody is there. POSIX only.

Results are plain dictionaries, the same as the commands print with --json.
"""

from tailseal.mailbox._check import check
from tailseal.mailbox._errors import LeaseError, ReceiptError, UnreachableError
from tailseal.mailbox._pool import Pool
from tailseal.mailbox._receipts import ack
from tailseal.mailbox._rows import register, sweep
from tailseal.mailbox._send import send
from tailseal.mailbox._status import status

__all__ = [
    "LeaseError",
    "Pool",
    "ReceiptError",
    "UnreachableError",
    "ack",
    "check",
    "register",
    "send",
    "status",
    "sweep",
]
