"""Text that was written in one encoding and read in another."""

from __future__ import annotations

import codecs
from contextlib import suppress
from functools import cache
from typing import Any

from tailseal._support.text import normalize, wide_encoding
from tailseal.damage._undos.kinds import Proposals
from tailseal.envelope import LENGTH_KEY, UTF16_TRACE

_CODE_PAGES = ("latin-1", "cp1252", "cp437", "cp850", "mac-roman", "cp1250", "cp1251", "cp866")


def wide_characters(data: bytes) -> Proposals:
    if LENGTH_KEY in data:
        return  # Decoding would garble what is left of a plain envelope around the wide one.
    if wide_encoding(data) == "utf-32":
        yield "decoded UTF-32", data.decode("utf-32", "replace").encode()
    elif (at := data.find(UTF16_TRACE)) >= 0:
        # Before the trace's first letter, big-endian text has a NUL that belongs to it.
        orders = [("utf-16-le", at % 2), ("utf-16-be", (at + 1) % 2)]
        for codec, start in orders[::-1] if at % 2 else orders:
            stop = len(data) - (len(data) - start) % 2
            text = data[start:stop].decode(codec, "replace")
            yield "decoded UTF-16", text.encode() + data[stop:]


@cache
def _code_page(name: str) -> Any:
    """Windows maps the bytes that a code page leaves undefined to the same code points."""
    characters = (bytes([byte]).decode(name, "ignore") or chr(byte) for byte in range(256))
    return codecs.charmap_build("".join(characters))


def mojibake(body: bytes) -> Proposals:
    if body.isascii():
        return
    try:
        text = body.decode()
    except UnicodeDecodeError:
        for name in ("cp1252", "latin-1"):
            yield f"converted {name} to UTF-8", body.decode(name, "replace").encode()
        return
    for name in _CODE_PAGES:
        with suppress(UnicodeEncodeError):
            original = codecs.charmap_encode(text, "strict", _code_page(name))[0]
            yield f"undid a misreading as {name}", original


def normal_forms(body: bytes) -> Proposals:
    if body.isascii():
        return
    with suppress(ValueError):
        text = body.decode()
        yield "normalised to NFC", normalize("NFC", text).encode()
        yield "normalised to NFD", normalize("NFD", text).encode()
