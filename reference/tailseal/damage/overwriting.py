"""The rule that keeps `-o` from destroying the text around a message."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Sequence
from typing import BinaryIO

from tailseal._support.output import file_behind
from tailseal._support.reading import SEARCH_LIMIT
from tailseal._support.text import escape
from tailseal.damage.repairing import search
from tailseal.damage.scanning.tape import compression_of
from tailseal.envelope import BEGIN_KIND, CHUNK_BYTES, END_KIND, NAME, TailsealError, read_chunks
from tailseal.pieces import WholeReport
from tailseal.whole import verify_stream

_ANY_LINE = re.compile(
    rb"(?s)%b.{1,24}(?:%b|%b)" % (NAME, BEGIN_KIND, END_KIND)
)  # Even if escaped.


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
    is_input = any(os.path.samestat(old, facts) for facts in inputs)
    # A shell can hand over standard input after it has read some of that itself.
    may_be_unread = has_pipe or (is_input and _is_standard_input(old))
    if not old.st_size or not (is_input or has_pipe):
        return
    if not (drops_text or (may_be_unread and _may_be_a_log(output, finished))):
        return
    why = "is an input" if is_input else "may be what feeds the pipe"
    raise TailsealError(
        f"{escape(output)} {why}, and replacing it would lose the text outside the message; "
        "give -o another name, or add --force"
    )


def _is_standard_input(facts: os.stat_result) -> bool:
    return os.path.samestat(facts, os.fstat(0))


def _may_be_a_log(path: str, finished: BinaryIO) -> bool:
    """Whether a file has an envelope amid other text, or is compressed and so could have one."""
    with open(path, "rb") as file:
        if _are_equal(file, finished):
            return False
        file.seek(0)
        if compression_of(file.read(CHUNK_BYTES)):
            return True
        file.seek(0)
        if not _mentions_an_envelope(file):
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
        if _ANY_LINE.search(text):
            return True
        tail = text[-64:]
    return False
