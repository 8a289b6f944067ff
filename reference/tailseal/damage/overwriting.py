"""The rule that keeps `-o` from destroying the text around a message."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from typing import BinaryIO

from tailseal._support.limits import SEARCH_LIMIT
from tailseal._support.output import file_behind
from tailseal._support.text import escape
from tailseal._verifying import verify_stream
from tailseal.damage._repair import search
from tailseal.damage._scan.source import compression_of
from tailseal.envelope import CHUNK_BYTES, NAME, TailsealError, read_chunks
from tailseal.pieces import WholeReport


def refuse_to_lose_text(
    output: str, inputs: Sequence[os.stat_result], finished: BinaryIO, *, drops_text: bool
) -> None:
    """Raise if replacing the file `output` with `finished` could destroy the only copy of some text.

    `drops_text` says that the inputs held text outside the message. A pipe does not say what feeds
    it, or what it left out, so with one among the inputs the file itself is looked at too.
    """
    if file_behind(output) is None:
        return  # It is added to, and not replaced.
    old = os.stat(output)
    has_pipe = not all(stat.S_ISREG(facts.st_mode) for facts in inputs)
    if drops_text and any(os.path.samestat(old, facts) for facts in inputs):
        why = "is an input"
    elif has_pipe and old.st_size and (drops_text or _may_be_a_log(output, finished)):
        why = "may be what feeds the pipe"
    else:
        return
    raise TailsealError(
        f"{escape(output)} {why}, and replacing it would lose the text outside the message; "
        "give -o another name, or add --force"
    )


def _may_be_a_log(path: str, finished: BinaryIO) -> bool:
    """Whether a file has an envelope amid other text, or is compressed and so could have one.

    A file that equals the new output, or is compressed as that is, is taken for an earlier result.
    """
    with open(path, "rb") as file:
        head = file.read(CHUNK_BYTES)
        finished.seek(0)
        if compression := compression_of(head):
            return compression != compression_of(finished.read(CHUNK_BYTES))
        file.seek(0)
        if not _mentions_an_envelope(file) or _are_equal(file, finished):
            return False
        file.seek(0)
        if (report := verify_stream(file)) or (
            isinstance(report, WholeReport) and not report.problem
        ):
            return False
        file.seek(0)
        mended = search(file.read(SEARCH_LIMIT + 1))
    return mended is None or bool(mended.dropped_before or mended.dropped_after)


def _are_equal(one: BinaryIO, other: BinaryIO) -> bool:
    one.seek(0)
    other.seek(0)
    return all(chunk == other.read(len(chunk)) for chunk in read_chunks(one)) and not other.read(1)


def _mentions_an_envelope(file: BinaryIO) -> bool:
    tail = b""
    for chunk in read_chunks(file):
        text = tail + chunk.replace(b"\0", b"")  # Without NULs, UTF-16 and UTF-32 look the same.
        if NAME in text:
            return True
        tail = text[-len(NAME) :]
    return False
