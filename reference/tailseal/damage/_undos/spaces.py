"""Spaces that were added, taken away, or exchanged for others."""

from __future__ import annotations

import re
from itertools import combinations_with_replacement, islice

from tailseal.damage._lines import LOOSE_BEGIN, OTHER_SPACE, Damaged
from tailseal.damage._undos.base import (
    MOST_PLACES,
    Bodies,
    Edit,
    Proposals,
    edited,
    in_turn,
    kinds_in,
    replace_each,
    some_of,
    sub_in_lines,
)

_TAB_WIDTHS = (8, 4, 2)
_MOST_TRIMMED_BYTES = 4096
_MOST_SHARED_OUT = 4
_INDENT = re.compile(rb"[ \t]+")
_NO_BREAK_SPACE = "\u00a0".encode()


def trailing_spaces(data: bytes) -> Proposals:
    """Remove spaces that were added at line ends."""
    if spaces := re.search(LOOSE_BEGIN + rb"([ \t]+)\n", data):
        yield "removed spaces added to each line", data.replace(spaces[1] + b"\n", b"\n")
        yield "removed all trailing spaces", sub_in_lines(rb"(?<![ \t])[ \t]+(?=\n)", b"", data)


def other_spaces(data: bytes) -> Proposals:
    """Turn no-break and other Unicode spaces back into plain ones."""
    if not (kinds := kinds_in(OTHER_SPACE, data)):
        return
    for kind in kinds:
        yield f"turned U+{ord(kind.decode()):04X} into a space", data.replace(kind, b" ")
    if len(kinds) > 1:
        yield "turned other spaces into plain ones", replace_each(OTHER_SPACE, lambda _: b" ", data)


def own_no_break_spaces(damaged: Damaged) -> Bodies:
    """Guess which spaces were no-break spaces in the body. Those mostly stand beside a number or a sign."""
    if damaged.excess >= 0 or _NO_BREAK_SPACE in damaged.body:
        return
    body = damaged.body
    offsets = [space.start() for space in islice(re.finditer(b" ", body), MOST_PLACES)]
    offsets.sort(key=lambda at: body[at - 1 : at].isalpha() + body[at + 1 : at + 2].isalpha())
    for chosen in some_of([Edit(at, at + 1, _NO_BREAK_SPACE) for at in offsets], -damaged.excess):
        yield edited(body, chosen)


def tabs(damaged: Damaged) -> Bodies:
    """Guess that tabs became spaces, or spaces became tabs."""
    body = damaged.body
    if damaged.excess < 0 and b"\t" in body:
        # A tab can only have replaced more than one space, which keeps the results short.
        if body.count(b"\t") <= -damaged.excess:
            for width in _TAB_WIDTHS:
                yield body.replace(b"\t", b" " * width)
                yield body.expandtabs(width)
    elif damaged.excess > 0 and b"  " in body and b"\t" not in body:
        for width in _TAB_WIDTHS:
            yield body.replace(b" " * width, b"\t")
            yield _with_tabs(body, width, only_to_indent=True)
            yield _with_tabs(body, width, only_to_indent=False)


def _with_tabs(body: bytes, width: int, *, only_to_indent: bool) -> bytes:
    """Put tabs for the runs of spaces that end at a tab stop."""
    edits, line_start = [], 0
    for run in islice(re.finditer(rb"\n| {2,}", body), MOST_PLACES):
        if run[0] == b"\n":
            line_start = run.end()
        elif run.start() == line_start or not only_to_indent:
            first_stop, _ = divmod(run.start() - line_start, width)
            last_stop, spaces_left = divmod(run.end() - line_start, width)
            if last_stop > first_stop:
                edits.append(
                    Edit(*run.span(), b"\t" * (last_stop - first_stop) + b" " * spaces_left)
                )
    return edited(body, edits)


def has_trailing_spaces(body: bytes) -> bool:
    return b" \n" in body or b"\t\n" in body or body.endswith((b" ", b"\t"))


def trimmed_line_ends(damaged: Damaged) -> Bodies:
    """Guess which lines of the body had trailing spaces."""
    body, missing = damaged.body, -damaged.excess
    if not 0 < missing <= _MOST_TRIMMED_BYTES or has_trailing_spaces(body):
        return
    ends = [end.start() for end in islice(re.finditer(rb"\n|\Z", body), MOST_PLACES)]
    yield _with_indented_blank_lines(body, ends)
    # Markdown's line break, two spaces, is of use only between two lines of text.
    ends.sort(key=lambda at: body.startswith(b"\n", at - 1) or body.startswith(b"\n", at + 1))
    for at in ends:
        yield edited(body, [Edit(at, at, b"\t" if missing == 1 else b" " * missing)])
    searches = [
        _with_at_some_ends(body, ends, b" " * each, missing // each)
        for each in (2, 1, 4)
        if missing % each == 0
    ]
    searches.append(_with_single_spaces(body, ends, missing))
    yield from in_turn(searches)


def _with_at_some_ends(body: bytes, ends: list[int], spaces: bytes, count: int) -> Bodies:
    for chosen in some_of(ends, count):
        yield edited(body, [Edit(at, at, spaces) for at in chosen])


def _with_single_spaces(body: bytes, ends: list[int], count: int) -> Bodies:
    """Share out a few spaces among the lines in every way."""
    if count <= _MOST_SHARED_OUT:
        for chosen in combinations_with_replacement(ends, count):
            yield edited(body, [Edit(at, at, b" ") for at in chosen])


def _with_indented_blank_lines(body: bytes, ends: list[int]) -> bytes:
    """Indent each blank line as deeply as the line after it, as editors leave it."""
    blank_ends = (at for at in ends if at and body[at - 1 : at + 1] == b"\n\n")
    indents = ((at, _INDENT.match(body, at + 1)) for at in blank_ends)
    return edited(body, [Edit(at, at, indent[0]) for at, indent in indents if indent])
