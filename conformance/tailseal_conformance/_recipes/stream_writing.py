"""Data to write as a stream."""

from tailseal_conformance._recipes.book import BODY, ODD_CHARACTERS, Book
from tailseal_conformance._recipes.frames import EURO, MIB, ONE, THREE, StreamBook
from tailseal_conformance._table import BOM

_FACE = "\U0001f600".encode()


def write(book: Book) -> None:
    writer = StreamBook(book).writer
    writer("text", "One line.", "ID LAST", BODY)
    writer("empty", "No data still needs a last frame.", "LAST", b"")
    writer("awkward", "No byte is tidied.", "", BOM + b" \r\ne\xcc\x81\t\n\n ")
    writer("every-byte", "Data need not be text.", "", bytes(range(256)))
    writer("holds-frames", "Frames in the data are data.", "", ONE + THREE)
    writer("one-mib", "Exactly as much as a frame can hold.", "SIZE LAST", b"x" * MIB)
    writer("over-one-mib", "One byte more than a frame can hold.", "SIZE", b"x" * (MIB + 1))
    writer(
        "long-text",
        "3 MiB of characters of three bytes, so each MiB ends in one.",
        "CHARACTERS SIZE",
        EURO * MIB,
    )
    writer("ends-in-character", "What was held back is not lost.", "CHARACTERS", b"a" + EURO[:2])
    writer("false-start", "What was held back was no character.", "", b"a\xe2b", ((2, b"a"),))
    writer(
        "prompt-lines",
        "Each line is due at once.",
        "PROMPT",
        b"a\nb\nc\n",
        ((2, b"a\n"), (4, b"a\nb\n")),
    )
    writer(
        "prompt-no-line-end", "Data does not wait for a line's end.", "PROMPT", BODY, ((2, b"Do"),)
    )
    writer("prompt-character", "A whole character is due.", "PROMPT", EURO + b"1", ((3, EURO),))
    writer("prompt-binary", "No character starts with FF.", "PROMPT", b"a\xffb", ((2, b"a\xff"),))
    for name, ending in [
        ("continuation", b"\x80"),
        ("c0", b"\xc0"),
        ("f5", b"\xf5"),
        ("overlong", b"\xe0\x80"),
        ("overlong-of-4", b"\xf0\x80\x80"),
        ("surrogate", b"\xed\xa0"),
        ("too-high", b"\xf4\x90"),
        ("extra-continuation", "\u00e9".encode() + b"\x80"),
        ("start-then-letter", b"\xf0a"),
    ]:
        due, purpose = (
            b"a" + ending,
            "No more bytes could make this ending a character, so it is due.",
        )
        writer(f"prompt-ends-in-{name}", purpose, "PROMPT", due + b"b", ((len(due), due),))
    for size, character in [(3, EURO), (4, _FACE)]:
        writer(
            f"pauses-at-each-byte-of-{size}",
            "The start of a character is held back over several pauses.",
            "CHARACTERS",
            b"a" + character + b"b",
            (*((1 + n, b"a") for n in range(1, size)), (1 + size, b"a" + character)),
        )
    purpose = "All that came is the start of a character, which is not the end of the input."
    writer("pause-in-first-character", purpose, "CHARACTERS", EURO + b"b", ((1, b""), (2, b"")))
    purpose = "One read ends a character and starts the next."
    writer("pauses-in-two-characters", purpose, "CHARACTERS", _FACE * 2, ((3, b""), (7, _FACE)))
    odd = ("\0\x1b" + ODD_CHARACTERS).encode()
    purpose = "Each of these is a character, however rare, and a NUL is text too."
    each_byte = ((at, odd[:at].decode(errors="ignore").encode()) for at in range(1, len(odd) + 1))
    writer("pauses-in-odd-characters", purpose, "CHARACTERS PROMPT", odd + b"b", tuple(each_byte))
    purpose = "One read has a NUL, and ends inside a character."
    writer("pause-after-nul", purpose, "CHARACTERS", b"\0" + EURO, ((3, b"\0"),))
    purpose = "A read that is just the digit 0 is neither false nor the end."
    writer("zeros", purpose, "PROMPT", b"000", ((1, b"0"), (2, b"00")))
    purpose = "A byte order mark is data at the start of any read."
    writer("bom-after-pause", purpose, "PROMPT", BOM + BOM + b"a", ((3, BOM),))
    purpose = "A CR is due without the LF that may follow."
    writer("prompt-cr", purpose, "PROMPT", b"a\r\n", ((2, b"a\r"),))
    purpose = "A read of exactly one buffer is due without more."
    writer("prompt-full-buffer", purpose, "PROMPT", b"x" * 65_537, ((65_536, b"x" * 65_536),))
    purpose = "What was held back proves to be no character, and is then due."
    writer(
        "prompt-after-false-start", purpose, "PROMPT", b"\xf0\x9fab", ((2, b""), (3, b"\xf0\x9fa"))
    )
    writer("only-a-start", "The data is only the start of a character.", "CHARACTERS", _FACE[:3])
    purpose = "What was held back counts towards the size of the next frame."
    writer("held-then-full", purpose, "SIZE", _FACE + b"x" * 2 * MIB, ((3, b""),))
    for character in ("\u00e9".encode(), EURO, "\U0001f600".encode()):
        for arrived in range(1, len(character)):
            writer(
                f"pause-at-byte-{arrived}-of-{len(character)}",
                "The input pauses inside a character. What is before it is due, and its start is not.",
                "CHARACTERS PROMPT",
                b"a" + character + b"b",
                ((1 + arrived, b"a"),),
            )
