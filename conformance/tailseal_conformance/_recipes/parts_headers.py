"""Inputs that a lenient parser takes for a part. Each would otherwise be a whole set."""

from tailseal_conformance._recipes import misspellings
from tailseal_conformance._recipes.book import Book, body_with, digest_of, sealed
from tailseal_conformance._recipes.sets import add_join, part_header

_WHOLE = b"one\ntwo\nthree\n"


def write(book: Book) -> None:
    def refused(name: str, purpose: str, data: bytes) -> None:
        add_join(book, "altered", name, purpose, "HEADER VERDICT", [data])

    good = part_header(1, 1, _WHOLE)
    for key, value in (("number", 1), ("count", 1), ("bytes", len(_WHOLE))):
        for name, digits in misspellings.of_number(value):
            header = good.replace(f"{key}={value}".encode(), f"{key}=".encode() + digits)
            refused(
                f"header-{key}-{name}", f"The {key} is misspelt ({name}).", sealed(header + _WHOLE)
            )
    for name, digits in (("two-zeros", b"00"), ("minus-zero", b"-0"), ("empty", b"")):
        header = part_header(1, 1, b"").replace(b"bytes=0", b"bytes=" + digits)
        refused(f"header-no-bytes-{name}", "An empty whole's length is misspelt.", sealed(header))
    purpose = "A count of 0 does not make an empty set whole."
    refused("header-count-zero", purpose, sealed(part_header(0, 0, b"")))
    purpose = "The body ends before the header does."
    refused("header-unfinished", purpose, sealed(part_header(1, 1, b"")[:-1]))
    whole = body_with(0, at=0)
    for name, digits in misspellings.of_hex(digest_of(whole)):
        # In a part of two, so that the parser alone can refuse it, and no comparison.
        header = part_header(1, 2, whole).replace(digest_of(whole), digits)
        refused(
            f"header-digest-{name}", f"The digest is misspelt ({name}).", sealed(header + whole)
        )
    for name, header in misspellings.of_header(good):
        refused(f"header-{name}", f"The header is not exact ({name}).", sealed(header + _WHOLE))
    for name, data in misspellings.of_envelope(good + _WHOLE):
        if sealed(good + _WHOLE)[:-1] not in data:  # A joiner can search an input for its parts.
            refused(f"envelope-{name}", f"The part's envelope is not intact ({name}).", data)
    purpose = "The header has the longest numbers that it can."
    longest = part_header(10**15 - 1, 10**15 - 1, b"").replace(b"bytes=0", b"bytes=" + b"9" * 15)
    add_join(book, "truncated", "header-longest", purpose, "HEADER ALLOCATE", [sealed(longest)])
