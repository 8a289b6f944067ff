"""Find the start or the end of a recent answer in a text that lacks the rest, and say so.

Only letters and digits are compared, line by line, and a few others may stand between two lines. So a
copy that was indented, wrapped, numbered, quoted or escaped is still whole.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from tailseal import envelope
from tailseal._support.text import count, escape
from tailseal.answers.store import SMALLEST_PIECE, letters_of

_MOST_BETWEEN_LINES = 64  # Letters, such as a line's number or a log's time.
_SURE = 16  # A line of so many letters is not there by chance.
_MOST_PLACES = 16  # At which one answer's start is tried in a text.
_MOST_BEFORE = 1000  # Letters before an answer's first long line, with their lines' prefixes.
_CHANCE = 8  # So many letters after a cut can match by chance.
# A line, or a part of one between masks. A terminal does not show the line that opens a code block.
_STRETCH = re.compile(r"(?m)^[ \t]*```\w*$|\*{4,}|((?:[^\n*]|\*{1,3}(?!\*))+)")

_NOT_SHOWN = r"[\s`_|]|-{3,}|(?<!\*)\*{1,3}(?!\*)"  # Space, and Markdown's marks.

Record = dict[str, Any]


class _Stretch(NamedTuple):
    letters: str
    start: int  # In characters of the answer, as `stop` is.
    stop: int


class _Found(NamedTuple):
    """How many bytes of an answer's start and of its end a text holds."""

    record: Record
    head: int
    tail: int
    letters: list[str]  # Of those two, or of all of it.

    @property
    def is_whole(self) -> bool:
        return bool(self.head + self.tail >= self.record["bytes"])


def notes_on(
    text: str, records: list[Record], is_own: Callable[[Record], bool], place: str
) -> list[str]:
    """Return a sentence for each answer of which `text` holds only a piece, but for the reader's own."""
    letters = letters_of(text) if records else ""
    found = [
        one
        for record in records
        if any(anchor in letters for anchor in record["anchors"])
        and (one := _measure(record, text, letters))
    ]
    # Answers can start alike, so a piece belongs to the one of which most has arrived.
    found.sort(key=lambda one: (-one.head - one.tail, not one.is_whole))
    notes = []
    for number, one in enumerate(found):
        better = [letters for other in found[:number] for letters in other.letters]
        is_explained = all(
            any(piece[_CHANCE:-_CHANCE] in b for b in better) for piece in one.letters
        )
        is_sound = one.is_whole and not one.record.get("stopped")
        if not (is_sound or is_explained or is_own(one.record)):
            notes.append(_note(one, place))
    return notes


def news_for(session: str, records: list[Record]) -> Iterator[str]:
    """Yield a sentence for each subagent of this session's that a limit stopped. Each is yielded once."""
    for record in records:
        if record["is_due"] and record["parent"] == session:
            with suppress(FileNotFoundError):  # Another of the session's hooks was first.
                os.unlink(f"{record['path']}.due")
                yield (
                    f"the output limit stopped {record['author']} while it gave its answer, so its "
                    f"report may lack its start or its end. {_where(record, 'All that it said')}"
                )


def _measure(record: Record, text: str, letters: str) -> _Found | None:
    """Return how much of an answer a text holds, if that is enough to count."""
    try:
        with open(f"{record['path']}.sealed", "rb") as file:
            answer = envelope.unseal(file.read()).decode()
    except (OSError, ValueError):
        return None  # It has just been pruned, or was damaged.
    stretches = [
        _Stretch(one, *found.span())
        for found in _STRETCH.finditer(answer)
        if found[1] and (one := letters_of(found[1]))
    ]
    first, last, *inner = record["anchors"]
    head, stop = _reach(answer, stretches, [first, *inner], letters, is_reversed=False)
    if head == len(answer):
        lost = _lost_after(answer, stretches[-1], text)
        return _Found(record, record["bytes"] - lost, 0, [letters_of(answer)])
    head = _exactly(answer, text, head)
    rest = letters[stop:] if _size(answer[:head]) >= SMALLEST_PIECE else letters
    mirrored = [
        _Stretch(one.letters[::-1], len(answer) - one.stop, len(answer) - one.start)
        for one in reversed(stretches)
    ]
    anchors = [one[::-1] for one in (last, *inner)]
    tail, _ = _reach(answer, mirrored, anchors, rest[::-1], is_reversed=True)
    tail = tail if tail == len(answer) else _exactly(answer[::-1], text[::-1], tail)
    ends = answer[:head], answer[len(answer) - tail :]
    if not letters_of(answer[head : len(answer) - tail]):
        return _Found(record, record["bytes"], 0, [letters_of(answer)])
    sizes = [size if (size := _size(end)) >= SMALLEST_PIECE else 0 for end in ends]
    pieces = [letters_of(end) for end, size in zip(ends, sizes, strict=True) if size]
    return _Found(record, sizes[0], sizes[1], pieces) if pieces else None


def _lost_after(answer: str, last: _Stretch, text: str) -> int:
    """Return how many bytes a text lacks that ends among the answer's last signs, or in its last credential."""
    signs = re.match(r"[\W_]*", answer[last.start : last.stop][::-1])
    end = last.stop - (signs.end() if signs else 0)
    words = answer[max(end - 2 * _SURE, last.start) : end]
    _, is_there, came = text.rpartition(words)
    sizes = [len(re.sub(_NOT_SHOWN, "", one)) for one in (came, answer[end:])]
    return max(_size(answer[end:]) - _size(came), 0) if is_there and sizes[0] < sizes[1] else 0


def _reach(
    answer: str, stretches: list[_Stretch], anchors: list[str], letters: str, *, is_reversed: bool
) -> tuple[int, int]:
    """Return how many characters of the answer's start are in `letters`, and where they end there."""
    # The anchor is the first run of letters that is long enough, so a few may come before it.
    before, first = "".join(one.letters for one in stretches).find(anchors[0]), 0
    while first < len(stretches) - 1 and before >= len(stretches[first].letters):
        before, first = before - len(stretches[first].letters), first + 1
    places = list(islice(re.finditer(re.escape(anchors[0]), letters), _MOST_PLACES))
    # If lines have prefixes, the first line is somewhere before the first long one.
    opening = re.compile(re.escape(stretches[first].letters[: len(anchors[0])]))
    for at in (letters.find(inner) for inner in anchors[1:]):
        near = opening.finditer(letters, max(at - _MOST_BEFORE, 0), at + len(anchors[0]))
        places += islice(near, _MOST_PLACES if at >= 0 else 0)
    walks = (_walk(answer, stretches[first:], letters, one.start(), is_reversed) for one in places)
    return max(walks, key=lambda walk: walk[0], default=(0, 0))


def _walk(
    answer: str, stretches: list[_Stretch], letters: str, at: int, is_reversed: bool
) -> tuple[int, int]:
    """Follow the answer's stretches through `letters` from `at`, as far as they are there."""
    done, as_walked = stretches[0].start, answer[::-1] if is_reversed else answer
    prefix = None  # The most letters that have stood before a line. A short line may have few more.
    for wanted, start, stop in stretches:
        lines = as_walked.count("\n", done, start)
        is_sure = prefix is None or len(wanted) >= _SURE
        slack = start - done + lines * (_MOST_BETWEEN_LINES if is_sure else 2 * (prefix or 1))
        if (found := letters.find(wanted, at, at + slack + len(wanted))) < 0:
            common = _common_length(wanted, letters, at)

            def letters_in(size: int, start: int = start) -> int:
                edge = len(answer) - start if is_reversed else start
                return len(
                    letters_of(
                        answer[edge - size : edge] if is_reversed else answer[edge : edge + size]
                    )
                )

            size = bisect_right(range(stop - start), common - 1, key=letters_in)
            return (start + size if common else done), at + common
        if lines:
            prefix = max(prefix or 0, (found - at - (start - done - 2 * lines)) // lines)
        at, done = found + len(wanted), stop
    return len(answer), at


def _exactly(answer: str, text: str, about: int) -> int:
    """Return the exact length of the answer's start in the text, if it is there unchanged up to about there."""
    sure = max(about - 2 * _CHANCE, 0)
    start = answer.rfind("*", 0, sure) + 1  # The text has a credential where the answer has a mask.
    at = text.find(answer[start:sure]) if sure - start > _CHANCE else -1
    return about if at < 0 else start + _common_length(answer[start:], text, at)


def _common_length(wanted: str, text: str, at: int) -> int:
    """Return how much of the start of `wanted` stands in `text` at `at`."""
    return bisect_right(
        range(1, len(wanted) + 1), False, key=lambda size: not text.startswith(wanted[:size], at)
    )


def _size(text: str) -> int:
    return len(text.encode())


def _note(found: _Found, place: str) -> str:
    record, ends = found.record, ["start"] * bool(found.head) + ["end"] * bool(found.tail)
    stopped = "The output limit stopped that answer, so it is unfinished."
    if found.is_whole:
        return f"{place} holds an answer that {record['author']} gave. {stopped}"
    where = _where(
        record, f"{stopped} All that was said" if record.get("stopped") else "The whole answer"
    )
    return (
        f"{place} holds {found.head + found.tail:,} of the {record['bytes']:,} bytes of an answer that "
        f"{record['author']} gave: its {' and its '.join(ends)}, without the rest. {where}"
    )


def _where(record: Record, what: str) -> str:
    masked = f", with {count(record['masked'], 'credential')} masked" if record["masked"] else ""
    return (
        f"{what} is in {escape(record['path'])}.sealed{masked}. Read that file, with the `open` tool "
        "of the tailseal MCP server if you have it."
    )
