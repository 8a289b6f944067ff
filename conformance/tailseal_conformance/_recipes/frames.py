"""What the recipes of the suite stream write with."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from tailseal_conformance._catalog import encode_bytes
from tailseal_conformance._recipes.book import Book, outcome, sealed

ID, OTHER_ID = "5f0c2a9e41d7b368", "c41d07b3a95e862f"
MIB = 1 << 20
EURO = "\u20ac".encode()
Missing = list[list[int | None]]

# The large vectors are filled with these, so that their files stay small.
_LONG_RUN = re.compile(b"(x{1000,}| {1000,}|(?:%b){1000,})" % EURO)


def header(number: int, *, last: bool = False, id: str = ID) -> bytes:
    return b"TAILSEAL-STREAM/1 id=%b number=%d%b\n\n" % (id.encode(), number, b" last" * last)


def frame(number: int, data: bytes, *, last: bool = False, id: str = ID) -> bytes:
    return sealed(header(number, last=last, id=id) + data)


def filling(number: int, size: int) -> bytes:
    """Return the data that gives this frame's envelope exactly `size` bytes, less its final LF."""
    return b"x" * (size - (len(frame(number, b"x" * (size - 200))) - 1 - (size - 200)))


ONE, TWO, THREE = frame(1, b"one\n"), frame(2, b"two\n"), frame(3, b"three\n", last=True)
WHOLE = b"one\ntwo\nthree\n"


def encoded(data: bytes) -> object:
    pieces = _LONG_RUN.split(data)
    if len(pieces) == 1:
        return encode_bytes(data)
    return [_run(one) if at % 2 else encode_bytes(one) for at, one in enumerate(pieces) if one]


def _run(data: bytes) -> dict[str, object]:
    text = data.decode()
    return {"repeat": text[0], "times": len(text)}


@dataclass(frozen=True)
class StreamBook:
    """Adds vectors. `rules` are ids without their prefix; a pause is (at, until)."""

    book: Book

    def pipe(
        self,
        verdict: str,
        name: str,
        purpose: str,
        rules: str,
        data: bytes,
        released: bytes,
        missing: Missing | None = None,
        pauses: tuple[tuple[int, bytes], ...] = (),
    ) -> None:
        content = {"input": encoded(data), **_result(released, missing), **_pauses(pauses)}
        roles = "open-stream" if pauses else "open-stream verify-stream"
        rules = f"STREAM: {rules}"
        self.book.scenario(roles, verdict, name, purpose, rules, content, outcome(verdict))

    def messages(
        self,
        verdict: str,
        name: str,
        purpose: str,
        rules: str,
        messages: list[bytes],
        released: bytes,
        missing: Missing | None = None,
        id: str | None = None,
    ) -> None:
        content = {"messages": list(map(encoded, messages)), **_result(released, missing)}
        if id:
            content["id"] = id
        rules = f"STREAM: {rules} SO-FAR"
        self.book.scenario(
            "join-stream", "messages", name, purpose, rules, content, outcome(verdict)
        )

    def writer(
        self,
        name: str,
        purpose: str,
        rules: str,
        data: bytes,
        pauses: tuple[tuple[int, bytes], ...] = (),
    ) -> None:
        content = {"data": encoded(data), **_pauses(pauses)}
        rules = f"STREAM: {rules} NUMBERS"
        self.book.scenario("seal-stream", "seal", name, purpose, rules, content, {"exit_code": 0})


def _result(released: bytes, missing: Missing | None) -> dict[str, Any]:
    return {"released": encoded(released), **({"missing": missing} if missing else {})}


def _pauses(pauses: tuple[tuple[int, bytes], ...]) -> dict[str, Any]:
    listed = [{"at": at, "until": encoded(until)} for at, until in pauses]
    return {"pauses": listed} if listed else {}
