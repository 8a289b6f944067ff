"""What the recipes of the suite parts write with."""

from __future__ import annotations

from tailseal_conformance._catalog import encode_bytes
from tailseal_conformance._recipes.book import Book, digest_of, outcome, sealed


def part_header(number: int, count: int, whole: bytes) -> bytes:
    header = b"TAILSEAL-PART/1 number=%d count=%d bytes=%d sha256=%b\n\n"
    return header % (number, count, len(whole), digest_of(whole))


def part_set(*slices: bytes, old: bytes = b"", new: bytes = b"") -> list[bytes]:
    """Return a part for each slice, with `old` replaced by `new` in each header."""
    rest = part_header(1, len(slices), b"".join(slices)).partition(b"number=1")[2]
    headers = (b"TAILSEAL-PART/1 number=%d%b" % (n, rest) for n in range(1, len(slices) + 1))
    return [sealed(h.replace(old, new) + piece) for h, piece in zip(headers, slices, strict=True)]


def add_join(
    book: Book,
    verdict: str,
    name: str,
    purpose: str,
    rules: str,
    parts: list[bytes],
    whole: bytes = b"",
) -> None:
    content = {"parts": list(map(encode_bytes, parts)), "whole": encode_bytes(whole)}
    book.scenario("join", verdict, name, purpose, f"PART: {rules}", content, outcome(verdict))
