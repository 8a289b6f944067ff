"""The table of undos. Each proposes what a text might have been; only the digest says if it was.

To teach `repair`, `verify` and `scan` a new kind of damage, write a function that takes linear time
in one of these modules, and add a row. kinds.py explains the columns. Rows are tried in order, so
where two would both work, the earlier one names the cause.
"""

from tailseal.damage._undos import (
    encodings,
    escapes,
    lines,
    records,
    spaces,
    strings,
)
from tailseal.damage._undos.kinds import Cost, Guess, Shows, Undo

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
    Undo("line-prefix", lines.line_prefix, _LINES, Cost(6, {b"\n": 200})),
    Undo("changed", spaces.trailing_spaces, _LINES, Cost(30)),
    Undo("escaped", escapes.entities, _ANYWHERE, Cost(4, {b"&": 200})),
    Undo("encoding", encodings.mojibake, _BODY, Cost(8)),
    Undo("escaped", escapes.mail_escapes, _BODY, Cost(4)),
    Undo("encoding", encodings.normal_forms, _BODY, Cost(40)),
    Undo("line-ends", lines.lost_carriage_returns, _BODY, Cost(4)),
    Undo("escaped", escapes.escaped_punctuation, _BODY, Cost(4, {b"\\": 200})),

    Guess("escaped", "removed '>' before 'From '", escapes.some_from_lines, Cost(4, {b">From ": 1000}), 2000),
    Guess("escaped", "kept the body's own \\n", escapes.own_backslash_n, Cost(8, {b"\n": 1500}), 10_000, "escaped"),
)
# fmt: on

_UNDOS = [row for row in _TABLE if isinstance(row, Undo)]
LINE_UNDOS = [undo for undo in _UNDOS if Shows.IN_LINES in undo.shows]
BODY_UNDOS = [undo for undo in _UNDOS if Shows.IN_BODY in undo.shows]
GUESSES = [row for row in _TABLE if isinstance(row, Guess)]
