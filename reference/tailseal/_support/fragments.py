"""Notices, in one pass, that what is about to be sealed is a fragment, or that its producer failed."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator

from tailseal._support.head import OneEnvelope
from tailseal.envelope import (
    BEGIN_WORDS,
    BOM,
    CHUNK_BYTES,
    END_WORDS,
    LENGTH_PATTERN,
    TRACE,
    FragmentWarning,
    Verdict,
    verify,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Chunk = TypeVar("Chunk")

_BEGIN = BEGIN_WORDS + LENGTH_PATTERN + rb"\r?\n\r?\n"
_END = rb"(?P<end>(?<=[\r\n])" + END_WORDS + rb"[0-9])"
_EITHER_LINE = re.compile(_BEGIN + b"|" + _END)
_OVERLAP = 128  # A line can lie across two pieces. This holds what is matched of it, and a prefix.


class FragmentWatch:
    """Tells of the first fragment as soon as that is certain: by default, with FragmentWarning."""

    def __init__(self, tell: Callable[[str], object] | None = None) -> None:
        self._tell = tell or _warn_caller
        self._unsearched = b"\n"  # The body's start counts as a line's start.
        self._inside: OneEnvelope | None = None
        self._prefix = b""  # What stands before the begin line of `_inside`.
        self._opening = b""  # Its first bytes.
        self._has_warned = False

    def feed(self, view: memoryview) -> None:
        for start in range(0, len(view), CHUNK_BYTES):
            self._search(self._unsearched + view[start : start + CHUNK_BYTES])

    def finish(self) -> None:
        """Warn if the text ends inside an envelope, or inside one of its two lines."""
        if self._inside:
            self._warn(f"an envelope that is {self._inside.report}")
            return
        last_lines = self._unsearched.lstrip(b"\n").removeprefix(BOM)
        before, trace, after = last_lines.rpartition(TRACE)
        # "TAILSEAL/1" at the end of a sentence is a mention, so a short one has to start its line.
        is_begin = (trace + after).startswith(BEGIN_WORDS) or not before.rpartition(b"\n")[2]
        if trace and is_begin and verify(trace + after).verdict is Verdict.TRUNCATED:
            self._warn("an envelope that is cut in its begin line")

    def _search(self, text: bytes) -> None:
        """Follow the envelopes in the next piece of text, and warn of one that is not intact."""
        at, self._unsearched = 0, b""
        while not self._has_warned:
            if self._inside:
                self._opening = (self._opening + text[at : at + _OVERLAP])[:_OVERLAP]
                at += self._inside.take(memoryview(text)[at:])
                report = self._inside.report
                if report.verdict is Verdict.TRUNCATED:
                    return
                if not report and not self._is_quoted():
                    self._warn(f"an envelope that is {report}")
                self._inside = None
            # Looking for the name first is many times faster than the pattern is.
            name_at = text.find(TRACE, at)
            line = _EITHER_LINE.search(text, name_at) if name_at >= 0 else None
            if not line:
                self._unsearched = text[max(at, len(text) - _OVERLAP) :]
                return
            if line["end"]:
                self._warn("the end line of an envelope whose head is lost or changed")
            at, self._inside, self._opening = line.start(), OneEnvelope(), b""
            _, line_end, prefix = text[max(at - _OVERLAP // 2, 0) : at].rpartition(b"\n")
            self._prefix = prefix if line_end else b""

    def _is_quoted(self) -> bool:
        """Say whether the envelope's lines carry a quotation's prefix.

        Many tools that indent or quote text leave its blank lines bare.
        """
        next_line = self._opening.partition(b"\n")[2].lstrip(b"\r\n")[: len(self._prefix)]
        return bool(next_line) and self._prefix.startswith(next_line)

    def _warn(self, what: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._tell(what)


def fragment_in(body: bytes) -> str | None:
    """Return the first fragment in `body`, in words."""
    found: list[str] = []
    watch = FragmentWatch(found.append)
    watch.feed(memoryview(body))
    watch.finish()
    return found[0] if found else None


def watched(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Pass the chunks on, and warn if they hold a fragment of an envelope."""
    watch = FragmentWatch()
    for chunk in chunks:
        watch.feed(memoryview(chunk))
        yield chunk
    watch.finish()


def _warn_caller(what: str) -> None:
    """Issue the warning at the line of the user's code that called us."""
    caller = sys._getframe(1)
    while caller.f_back and caller.f_globals.get("__name__", "").partition(".")[0] == "tailseal":
        caller = caller.f_back
    # `warnings.warn` shows a text once for each place, and a relay seals all its messages at one.
    warnings.warn_explicit(
        f"the text being sealed holds {what}. The new seal will not show that damage: "
        "ask its sender for the message again, or say that this is a fragment",
        FragmentWarning,
        caller.f_code.co_filename,
        caller.f_lineno,
        caller.f_globals.get("__name__", "<string>"),
    )


def to_the_end(source: object, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Yield the chunks of `source`, and raise if it can tell that they were not all.

    A response of `urllib` that is read in pieces just ends when its connection breaks off, although
    it knows how much was still to come.
    """
    yield from chunks
    http = sys.modules.get("http.client")  # It is slow to import, and loaded if it is in use.
    if http and isinstance(source, http.HTTPResponse) and source.length:
        raise http.IncompleteRead(b"", source.length)
