"""Inputs that a lenient parser takes for a frame. Each would otherwise be a stream's second and last."""

from collections.abc import Iterator

from tailseal_conformance._recipes import misspellings
from tailseal_conformance._recipes.book import Book, sealed
from tailseal_conformance._recipes.frames import StreamBook, frame, header

_ID = "000c2a9e41d7b368"
_FIRST, _GOOD = frame(1, b"one\n", id=_ID), header(2, last=True, id=_ID)


def write(book: Book) -> None:
    streams = StreamBook(book)
    for name, spelt in _headers():
        purpose, second = (
            f"The last frame's header is not exact ({name}).",
            sealed(spelt + b"two\n"),
        )
        streams.pipe(
            "altered", f"lenient-{name}", purpose, "FRAME DAMAGE", _FIRST + second, b"one\n"
        )
        about = f"lenient-{name}", purpose, "FRAME GO-ON"
        streams.messages("truncated", *about, [_FIRST, second], b"one\n", [[2, None]])
    for name, digits in [*misspellings.of_hex(_ID.encode()), ("upper-case", _ID.upper().encode())]:
        # Alone, since beside a frame with the right spelling it would be refused as another stream's.
        alone = sealed(header(1, last=True, id=digits.decode()) + b"a")
        name, purpose = f"lenient-id-{name}", f"The id is misspelt ({name})."
        streams.pipe("altered", name, purpose, "FRAME DAMAGE", alone, b"")
        streams.messages("truncated", name, purpose, "FRAME GO-ON", [alone], b"", [[1, None]])
    for name, second in misspellings.of_envelope(_GOOD + b"two\n"):
        name, purpose = f"envelope-{name}", f"The last frame's envelope is not intact ({name})."
        is_after = name in ("envelope-digest-long", "envelope-vertical-tab-after")
        released = b"one\ntwo\n" if is_after else b"one\n"
        streams.pipe("altered", name, purpose, "DAMAGE PIPE", _FIRST + second, released)
        streams.messages(
            "truncated", name, purpose, "MESSAGE", [_FIRST, second], b"one\n", [[2, None]]
        )
    purpose, highest = "The header is as long as one can be.", 10**15 - 1
    far = frame(highest, b"", last=True, id=_ID)
    about = "longest-header", purpose, "FRAME ALLOCATE"
    streams.messages("truncated", *about, [far, _FIRST], b"one\n", [[2, highest - 1]])


def _headers() -> Iterator[tuple[str, bytes]]:
    for name, digits in misspellings.of_number(2):
        yield f"number-{name}", _GOOD.replace(b"number=2", b"number=" + digits)
    yield "number-zero", _GOOD.replace(b"number=2", b"number=0")
    for name, mark in [
        ("capital", b"Last"),
        ("cut", b"las"),
        ("longer", b"lastly"),
        ("twice", b"last last"),
    ]:
        yield f"last-{name}", _GOOD.replace(b"last", mark)
    yield from misspellings.of_header(_GOOD)
