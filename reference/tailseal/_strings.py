"""Messages that are strings: sealing one, and its bytes in each direction. The envelope counts UTF-8."""

from __future__ import annotations

from tailseal._sealing import seal
from tailseal.envelope import TailsealError


class TextError(TailsealError, ValueError):
    """A string has no UTF-8 form, or proved bytes are not text."""


def seal_text(text: str) -> str:
    """Return the envelope of `text`, in which no character of it is changed."""
    return seal(bytes_to_send(text)).decode()


def bytes_to_send(text: str) -> bytes:
    try:
        return _require_string(text).encode()
    except UnicodeEncodeError as error:
        raise TextError(
            f"character {error.start:,} of the text is half of a surrogate pair "
            f"(U+{ord(text[error.start]):04X}), which UTF-8 cannot hold. "
            "Was the text cut in the middle of a character?"
        ) from None


def bytes_received(message: str) -> bytes:
    """A channel that counts in UTF-16 can cut a character in half. That deserves a verdict too."""
    return _require_string(message).encode("utf-8", "surrogatepass")


def text_of(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise not_text(error) from None


def not_text(error: UnicodeDecodeError) -> TextError:
    return TextError(
        f"the data is as it was sealed, but is not UTF-8 text ({error.reason}); read it as bytes"
    )


def _require_string(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(
            f"a text form takes str, not {type(text).__name__}: "
            "for bytes, call the function of the same name without _text"
        )
    return text
