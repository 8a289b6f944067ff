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
