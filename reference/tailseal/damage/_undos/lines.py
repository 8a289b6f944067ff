"""What was done to the start or the end of every line."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from itertools import islice

from tailseal._support.text import excerpt
from tailseal.damage._lines import LOOSE_BEGIN, Damaged
from tailseal.damage._undos.base import MOST_PLACES, Bodies, Proposals, sub_in_lines
from tailseal.envelope import (
    BEGIN_KIND,
    BEGIN_WORDS,
    END_KIND,
    END_WORDS,
    LENGTH_PATTERN,
    NAME,
    VERSION_WORD,
)

_LONGEST_PREFIX = 200


def carriage_returns(data: bytes) -> Proposals:
    """Turn CRLF or CR into LF, if the begin line ends so."""
    if begin := re.search(LOOSE_BEGIN + rb"(\r+\n|\r)", data):
        if begin[1] == b"\r":
            yield "turned CR into LF", data.replace(b"\r", b"\n")
        else:
            yield "turned CRLF into LF", data.replace(b"\r\n", b"\n")


def lost_carriage_returns(body: bytes) -> Proposals:
    """Give the body alone another kind of line end."""
    if b"\r\n" in body:
        yield "turned CRLF into LF", body.replace(b"\r\n", b"\n")
    elif b"\n" in body:
        yield "turned the body's LF into CRLF", body.replace(b"\n", b"\r\n")
        if b"\r" not in body:
            yield "turned the body's LF into CR", body.replace(b"\n", b"\r")


def line_prefix(data: bytes) -> Proposals:
    """Remove a prefix, such as a number or a quote mark, from every line."""
    # The end line shows the prefix best: the begin line often follows a bullet or a prompt.
    at = data.rfind(VERSION_WORD + END_KIND + b" ")
    at = at if at >= 0 else data.find(VERSION_WORD + BEGIN_KIND + b" ")
    prefix = data[data.rfind(b"\n", 0, max(at, 0)) + 1 : max(at, 0)]
    if not 0 < len(prefix) <= _LONGEST_PREFIX:
        return
    step = f"removed a prefix like {excerpt(prefix, 40)} from each line"
    whole, bare = _prefix_pattern(prefix), _prefix_pattern(prefix.rstrip())
    # On an empty line, tools trim the prefix or put spaces in its place.
    yield step, sub_in_lines(rb"\n(?:%b|(?:%b| *)(?=\r?\n))" % (whole, bare), b"\n", data)
    # Others leave every line of white space alone.
    yield step, sub_in_lines(rb"\n(?![ \t]*\r?\n)%b" % whole, b"\n", data)
    if prefix.endswith(b"> "):
        # Mail puts no space between its ">" and one that starts the line.
        yield step, sub_in_lines(rb"\n%b(?: |(?=[>\r\n]))" % bare, b"\n", data)
    # Numbers that are aligned left, or words that vary, still take one width.
    yield step, sub_in_lines(rb"\n[^\n]{0,%d}" % len(prefix), b"\n", data)


def _prefix_pattern(prefix: bytes) -> bytes:
    """Match the same prefix with any other numbers in it, however they are aligned."""
    *literals, last = re.split(rb" *[0-9]+(?: *(?=[^ ]))?", prefix)
    # Look-aheads leave each run only one way to match, so that nothing backtracks.
    number, gap = rb" *[0-9]+(?![0-9])", rb" *(?! )"
    pattern = b"".join(re.escape(literal) + number + gap for literal in literals)
    # Spaces that end a prefix have to be counted exactly: any more belong to the line.
    return (pattern if last.strip(b" ") else pattern.removesuffix(gap)) + re.escape(last)


# Empty lines that a chat dropped: the envelope's own, and any in the body.
#
# The declared length says how many the body had, but not where. So each line end gets a score, by how
# usual an empty line is there in prose, Markdown or code, and the best-scoring choices are tried first.

_BEGIN_AND_TEXT = re.compile(BEGIN_WORDS + LENGTH_PATTERN + rb"\n(?=[^\r\n])")
_MOST_LINES_TRIED = 300_000  # Over all tries.
_HEADING = re.compile(rb"#{1,6} |(?:---+|===+)\Z")
_FENCE = re.compile(rb" *(?:```|~~~)")
_ITEM = re.compile(rb" *(?:[-*+>] |\||[0-9]{1,3}[.)] )")
_FIELD = re.compile(rb"[\w-]+: ")
_DEFINITION = re.compile(rb"(?:async def|def|class|func|fn|function|if __name__)\b|@\w")
_STATEMENT = re.compile(rb" *(?:for|while|if|with|try|return|def|#|//)\W")
_SENTENCE_END = re.compile(rb"""(?:[.!?:]|\xe3\x80\x82)["')*`]*\Z""")


def empty_lines(data: bytes) -> Proposals:
    """Put back the empty line after the begin line, and the one before the end line if there was one."""
    begin = _BEGIN_AND_TEXT.match(data, max(data.find(NAME), 0))
    if not begin:
        return
    end = data.rfind(b"\n" + END_WORDS, begin.end() - 1)
    head, step = data[: begin.end()] + b"\n", "put back the envelope's empty lines"
    if end >= begin.end():
        yield step, head + data[begin.end() : end] + b"\n" + data[end:]
    yield step, head + data[min(begin.end(), end if end >= 0 else len(data)) :]


def empty_lines_in_body(damaged: Damaged) -> Bodies:
    """Guess where the body had empty lines."""
    body, missing = damaged.body, -damaged.excess
    if missing <= 0 or b"\n\n" in body or body.count(b"\n") > MOST_PLACES:
        return
    lines = body.splitlines(keepends=True)
    places = sorted(_scored_places(lines), key=lambda place: -place[0])
    if missing > len(places):
        return
    choices = _best_choices([score for score, _ in places], missing)
    for chosen in islice(choices, 1 + _MOST_LINES_TRIED // (len(lines) + missing)):
        pieces = [*lines, b""]
        for index in chosen:
            pieces[places[index][1]] = b"\n" + pieces[places[index][1]]
        yield b"".join(pieces)


def _scored_places(lines: list[bytes]) -> Iterator[tuple[float, int]]:
    """Yield a score for a first and a second empty line before each line, with that line's index."""
    is_in_code = False
    for index, line in enumerate([*lines, b""]):
        before = lines[index - 1] if index else b""
        score = _score(before.rstrip(), line.rstrip(), is_in_code) if before and line else -2.5
        yield score, index
        yield score - (1 if _DEFINITION.match(line) else 6), index
        is_in_code ^= bool(_FENCE.match(line))


def _score(before: bytes, after: bytes, is_in_code: bool) -> float:
    """Return how likely an empty line is between two lines: above 0 if more likely than not."""
    if before.startswith(NAME) or after.startswith(END_WORDS):
        return 5  # A header, or a line of an envelope that is quoted.
    if _FENCE.match(before) or _FENCE.match(after):
        return -6 if is_in_code else 3
    if is_in_code or before.startswith((b" ", b"\t")) or after.startswith((b" ", b"\t")):
        return _score_in_code(before, after)
    if _HEADING.match(before) or _HEADING.match(after):
        return 4
    if _DEFINITION.match(after):
        return 2
    if _ITEM.match(before) or _ITEM.match(after):
        return -4 if _ITEM.match(before) and _ITEM.match(after) else 2.5
    if _FIELD.match(before) and _FIELD.match(after):
        return -3
    return 2 if _SENTENCE_END.search(before[-8:]) else -1


def _score_in_code(before: bytes, after: bytes) -> float:
    """As `_score`, between two lines of code."""
    if before.endswith((b":", b"{", b"(", b"[", b",")) or after.lstrip().startswith(
        (b"}", b")", b"]")
    ):
        return -5
    steps_out = len(after) - len(after.lstrip()) < len(before) - len(before.lstrip())
    if _DEFINITION.match(after.lstrip()):
        return -4 if before.lstrip().startswith(b"@") else 3
    return -2 + 1.5 * steps_out + 1.5 * bool(_STATEMENT.match(after))


def _best_choices(scores: list[float], count: int) -> Iterator[list[int]]:
    """Yield each choice of `count` indexes into falling scores, in the order of their sums.

    A choice is the first `kept` indexes, and some that were `moved` on. The next ones move the first
    of those one further, or start to move the last that was kept. That reaches each choice once.
    """
    heap: list[tuple[float, int, tuple[int, ...]]] = [(0, count, ())]
    while heap:
        loss, kept, moved = heapq.heappop(heap)
        yield [*range(kept), *moved]
        if moved and moved[0] + 1 < (*moved, len(scores))[1]:
            step = scores[moved[0]] - scores[moved[0] + 1]
            heapq.heappush(heap, (loss + step, kept, (moved[0] + 1, *moved[1:])))
        if kept and kept < (*moved, len(scores))[0]:
            step = scores[kept - 1] - scores[kept]
            heapq.heappush(heap, (loss + step, kept - 1, (kept, *moved)))
