"""Sealing as users call it: of bytes, a file or a string, with a warning about fragments.

A fresh seal around a cut message makes it look whole (ENV-NO-RESEAL). That can be meant, as in a
report of the damage, so it is a warning and no error. A string is sealed as UTF-8.
"""

from __future__ import annotations

from tailseal import envelope
from tailseal.envelope import NAME, Bytes, Sink, Source, TailsealError, as_view, read_chunks


def seal(body: Bytes) -> bytes:
    """Return the envelope of `body`."""
    sealed = envelope.seal(body)
    # An envelope names its format twice. Few bodies name it too, so most calls end here.
    if sealed.count(NAME) > 2:
        from tailseal._support.fragments import FragmentWatch

        watch = FragmentWatch()
        watch.feed(as_view(body))
        watch.finish()
    return sealed


def seal_stream(source: Source, sink: Sink) -> None:
    """Write the envelope of all of `source` to `sink`. A large body waits in a temporary file."""
    from tailseal._support.fragments import to_the_end, watched

    envelope.seal_chunks(watched(to_the_end(source, read_chunks(source))), sink)


class TextError(TailsealError, ValueError):
    """A string has no UTF-8 form, or proved bytes are not text."""


def seal_text(text: str) -> str:
    """Return the envelope of `text`, in which no character of it is changed."""
    return seal(bytes_to_send(text)).decode()


def bytes_to_send(text: str) -> bytes:
    """Encode text as UTF-8, or raise TextError."""
    try:
        return _require_string(text).encode()
    except UnicodeEncodeError as error:
        raise TextError(
            f"character {error.start:,} of the text is half of a surrogate pair "
            f"(U+{ord(text[error.start]):04X}), which UTF-8 cannot hold. "
            "Was the text cut in the middle of a character?"
        ) from None


def bytes_received(message: str) -> bytes:
    """Encode received text for verifying.

    A channel that counts in UTF-16 can cut a character in half. That deserves a verdict too.
    """
    return _require_string(message).encode("utf-8", "surrogatepass")


def text_of(data: bytes) -> str:
    """Decode a body as UTF-8, or raise TextError."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise not_text(error) from None


def not_text(error: UnicodeDecodeError) -> TextError:
    """Make the error for an intact body that is not UTF-8."""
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
