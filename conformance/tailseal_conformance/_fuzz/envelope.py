"""Damaged envelopes, and what the reference makes of them."""

from __future__ import annotations

from dataclasses import dataclass

from hypothesis import strategies as st

from tailseal import envelope
from tailseal_conformance._cases import Mismatch, compare
from tailseal_conformance._process import Command
from tailseal_conformance._quoting import quote_bytes
from tailseal_conformance._recipes.book import digest_of, sealed
from tailseal_conformance._table import BOM, TRACE, WIDE_TRACE

_PIECES = st.sampled_from(
    [
        *(bytes([byte]) for byte in b"\n\r \t\0\v\f0129aAfFgT/=\x1a\x85\xa0\xef\xff"),
        *(b"\r\n", b"\n\n", b"TAIL", b"TAILSEAL", b"TAILSEAL/1", b"TAILSEAL/2", b"T\0A\0"),
        *(b"TAILSEAL/1 BEGIN bytes=", b"\nTAILSEAL/1 END bytes=", b" sha256=", b"9" * 14),
        *(TRACE, WIDE_TRACE, BOM, BOM[:2], "\u00e9".encode(), sealed(b"")),
    ]
)
TEXT = st.lists(_PIECES | st.binary(max_size=6), max_size=8).map(b"".join)
_PAD = st.lists(st.sampled_from([b" ", b"\t", b"\r", b"\n"]), max_size=3).map(b"".join)
_BUFFER_EDGES = [0] * 20 + [1 << power for power in range(12, 18)]


@st.composite
def edited(draw: st.DrawFn, data: bytes) -> bytes:
    """Damage `data` once."""
    at = draw(st.integers(0, len(data)))
    kind = draw(st.sampled_from(["insert", "replace", "delete", "cut-tail", "cut-head"]))
    head = b"" if kind == "cut-head" else data[:at]
    tail = b"" if kind == "cut-tail" else data[at + (kind in ("replace", "delete")) :]
    return head + (draw(_PIECES) if kind in ("insert", "replace") else b"") + tail


@st.composite
def padded_envelopes(draw: st.DrawFn, body: bytes) -> bytes:
    digest = digest_of(body).upper() if draw(st.booleans()) else None
    return draw(_PAD) + sealed(body, digest=digest)[:-1] + draw(_PAD)


@st.composite
def as_whole_input(draw: st.DrawFn, data: bytes) -> bytes:
    bom = BOM if draw(st.integers(0, 3)) == 3 else b""
    if edge := draw(st.sampled_from(_BUFFER_EDGES)):
        # Padding moves a chosen byte onto the edge of a read buffer.
        data = b" " * (edge - len(bom) - draw(st.integers(0, len(data)))) + data
    return bom + data


@st.composite
def _damaged_envelopes(draw: st.DrawFn) -> bytes:
    data = draw(padded_envelopes(draw(TEXT)))
    for _ in range(draw(st.integers(0, 3))):
        data = draw(edited(data))
    return data


@st.composite
def inputs(draw: st.DrawFn) -> bytes:
    data = draw(TEXT if draw(st.integers(0, 4)) == 0 else _damaged_envelopes())
    return draw(as_whole_input(data))


@dataclass(frozen=True)
class Envelopes:
    role: str
    authority = "the reference"

    def inputs(self) -> st.SearchStrategy[bytes]:
        return inputs()

    def check(self, command: Command, given: bytes) -> Mismatch | None:
        report = envelope.verify(given)
        body = None if self.role == "verify" else envelope.unseal(given) if report else b""
        return compare(command.run(given), report.verdict.exit_code, body)

    def show(self, given: bytes) -> str:
        return quote_bytes(given, 400)

    def recipe(self, given: bytes) -> str:
        report = envelope.verify(given)
        start = f'book.{report.verdict}({name_and_purpose(given)}, "ORDER"'
        if not report:
            return f"{start}, {literal(given)})"
        body = envelope.unseal(given)
        before, rest = given.partition(TRACE)[0], given.rpartition(b" sha256=")[2]
        return f"{start}, {body!r}, before={literal(before)}, after={rest[64:]!r}, digest={rest[:64]!r})"


def name_and_purpose(data: bytes) -> str:
    return f'"fuzz-{digest_of(data)[:8].decode()}", "Found by fuzzing."'


def literal(data: bytes) -> str:
    bom = BOM if data.startswith(BOM) else b""
    rest = data[len(bom) :].lstrip(b" ")
    spaces = len(data) - len(bom) - len(rest)
    return f'{bom!r} + b" " * {spaces} + {rest!r}' if spaces > 20 else repr(data)
