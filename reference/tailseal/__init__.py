"""Tailseal: an envelope that makes a cut or changed message detectable."""

from tailseal._sealing import seal, seal_stream
from tailseal._strings import TextError, seal_text
from tailseal._verifying import (
    unseal,
    unseal_stream,
    unseal_text,
    verify,
    verify_stream,
    verify_text,
)
from tailseal.envelope import (
    FragmentWarning,
    NotIntactError,
    Reader,
    Report,
    TailsealError,
    Verdict,
)

__version__ = "0.2.0"
__all__ = [
    "FragmentWarning",
    "NotIntactError",
    "Reader",
    "Report",
    "TailsealError",
    "TextError",
    "Verdict",
    "seal",
    "seal_stream",
    "seal_text",
    "unseal",
    "unseal_stream",
    "unseal_text",
    "verify",
    "verify_stream",
    "verify_text",
]
