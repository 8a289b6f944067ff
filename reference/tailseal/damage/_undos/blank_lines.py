"""Empty lines that a chat dropped: the envelope's own, and any in the body.

The declared length says how many the body had, but not where. So each line end gets a score, by how
usual an empty line is there in prose, Markdown or code, and the best-scoring choices are tried first.
"""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator
from itertools import islice

from tailseal.damage._frame import Damaged
from tailseal.damage._undos.choices import MOST_PLACES
from tailseal.damage._undos.kinds import Bodies, Proposals
from tailseal.envelope import BEGIN_WORDS, END_WORDS, LENGTH_PATTERN, NAME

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
