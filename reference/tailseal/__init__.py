"""Tailseal: an envelope that makes a cut or changed message detectable."""

from tailseal.envelope import (
    NotIntactError,
    Reader,
    Report,
    TailsealError,
    Verdict,
    seal,
    seal_stream,
    unseal,
    unseal_stream,
    verify,
    verify_stream,
)

__version__ = "0.1.0"
__all__ = [
    "NotIntactError",
    "Reader",
    "Report",
    "TailsealError",
    "Verdict",
    "seal",
    "seal_stream",
    "unseal",
    "unseal_stream",
    "verify",
    "verify_stream",
]
