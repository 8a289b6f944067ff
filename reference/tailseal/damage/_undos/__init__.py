"""The table of undos. Each proposes what a text might have been; only the digest says if it was.

To teach `repair`, `verify` and `scan` a new kind of damage, write a function that takes linear time
in one of these modules, and add a row. base.py explains the columns. If the damage hides the words of
the begin line, also add it to scanning/lines.py. Rows are tried in order, so
where two would both work, the earlier one names the cause.
"""

from tailseal.damage._undos import (
    encodings,
    escapes,
    lines,
    order,
    records,
    repeats,
    spaces,
    strings,
    wrapping,
)
from tailseal.damage._undos.base import Cost, Guess, Shows, Undo

_LINES, _BODY, _ANYWHERE = Shows.IN_LINES, Shows.IN_BODY, Shows.ANYWHERE

# fmt: off
_TABLE: tuple[Undo | Guess, ...] = (
    Undo("encoding", encodings.wide_characters, _LINES, Cost(4)),
    Undo("escaped", strings.json_string, _LINES, Cost(6, {b"\\": 200})),
    Undo("escaped", records.json_records, _LINES, Cost(20, {b'":': 600, b"\\": 200})),
    Undo("escaped", strings.backslash_escapes, _LINES, Cost(20, {b"\\": 200})),
    Undo("escaped", escapes.percent, _LINES, Cost(4, {b"%": 200})),
    Undo("escaped", escapes.spelled_line_ends, _LINES, Cost(4)),
    Undo("line-ends", lines.carriage_returns, _LINES, Cost(4)),
    Undo("escaped", escapes.quoted_printable, _LINES, Cost(4)),
    Undo("escaped", strings.folded_yaml, _LINES, Cost(6, {b"\n": 200})),
    Undo("repeated", repeats.doubled_lines, _LINES, Cost(4, {b"\n": 200}), drops_copies=True),
    Undo("repeated", order.each_twice, _LINES, Cost(60), drops_copies=True),
    Undo("repeated", repeats.restarts, _LINES, Cost(6), drops_copies=True),
    Undo("repeated", repeats.start_again_later, _LINES, Cost(4), drops_copies=True),
    Undo("repeated", repeats.piece_after_the_end, _LINES, Cost(4), drops_copies=True),
    Undo("repeated", repeats.repeat_across_a_line, _LINES, Cost(8), drops_copies=True),
    Undo("reordered", order.rotation, _LINES, Cost(2)),
    Undo("reordered", order.all_reversed, _LINES, Cost(10)),
    Undo("reordered", order.swap_in_the_end_line, _LINES, Cost(30)),
    Undo("reordered", order.end_before_begin, _LINES, Cost(4)),
    Undo("white-space", wrapping.wrapped_end_line, _LINES, Cost(2)),
    Undo("line-prefix", lines.line_prefix, _LINES, Cost(6, {b"\n": 200})),
    Undo("white-space", spaces.trailing_spaces, _LINES, Cost(30)),
    Undo("white-space", lines.empty_lines, _LINES, Cost(4)),
    Undo("escaped", escapes.entities, _ANYWHERE, Cost(4, {b"&": 200})),
    Undo("inserted", encodings.terminal_codes, _ANYWHERE, Cost(4, {b"\x1b": 200})),
    Undo("encoding", encodings.mojibake, _BODY, Cost(8)),
    Undo("inserted", encodings.invisible_characters, _ANYWHERE, Cost(20, {b"\xe2": 200})),
    Undo("white-space", spaces.other_spaces, _ANYWHERE, Cost(20)),
    Undo("escaped", escapes.mail_escapes, _BODY, Cost(4)),
    Undo("encoding", encodings.normal_forms, _BODY, Cost(40)),
    Undo("line-ends", lines.lost_carriage_returns, _BODY, Cost(4)),
    Undo("escaped", escapes.escaped_punctuation, _BODY, Cost(4, {b"\\": 200})),

    Guess("white-space", "put back empty lines", lines.empty_lines_in_body, Cost(8, {b"\n": 3000}), 10_000, "white-space"),
    Guess("escaped", "removed '>' before 'From '", escapes.some_from_lines, Cost(4, {b">From ": 1000}), 2000),
    Guess("encoding", "put back what U+FFFD replaced", encodings.lost_characters, Cost(8), 70_000),
    Guess("repeated", repeats.STEP, repeats.in_the_body, Cost(8), 2000),
    Guess("reordered", order.STEP, order.piece_outside, Cost(4), 10_000),
    Guess("white-space", "joined wrapped lines", wrapping.unwrapped, Cost(8, {b"\n": 6000}), 5000),
    Guess("white-space", "put back tabs or spaces", spaces.tabs, Cost(8, {b"\n": 1000}), 9),
    Guess("white-space", "put back spaces at line ends", spaces.trimmed_line_ends, Cost(8, {b"\n": 600}), 10_000),
    Guess("white-space", "kept the body's own U+00A0", spaces.own_no_break_spaces, Cost(8, {b" ": 200}), 10_000, "white-space"),
    Guess("escaped", "kept the body's own \\n", escapes.own_backslash_n, Cost(8, {b"\n": 3000}), 10_000, "escaped"),
    Guess("inserted", "removed some invisible characters", encodings.some_insertions, Cost(20), 2000),
    Guess("reordered", order.STEP, order.one_moved, Cost(4), 10_000),
    Guess("reordered", order.STEP, order.swapped_neighbours, Cost(4), 10_000),
)
# fmt: on

_UNDOS = [row for row in _TABLE if isinstance(row, Undo)]
LINE_UNDOS = [undo for undo in _UNDOS if Shows.IN_LINES in undo.shows]
BODY_UNDOS = [undo for undo in _UNDOS if Shows.IN_BODY in undo.shows]
GUESSES = [row for row in _TABLE if isinstance(row, Guess)]
