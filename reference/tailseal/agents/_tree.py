"""Finds the messages that a rewind left behind, for vendors whose rows name their parents.

When a user rewinds a conversation, such a vendor deletes nothing and writes no notice. The next
row simply names an earlier row as its parent, so the rows form a tree:

    1 user "Fix it"
    └─ 2 assistant "Fixed"
       ├─ 3 user "Publish"                  withdrawn
       │  └─ 4 tool result
       │     └─ 5 assistant "Published"     withdrawn
       └─ 6 user "No, test it first"
          ├─ 7 assistant "Tests pass"
          └─ 8 tool result

A *tip* is a message with no message below it: here, 5 and 7. The tip that was written last is the
*live* one, and the messages on the way from it up to the root stand. All others are *withdrawn*.

Only messages can be tips. Tools that run side by side make branches too, such as row 8, and if
that counted as the live tip then 7 would be withdrawn with no rewind at all.

Some text is an *aside*, which is never a tip: what a hook gave the model, or what the user typed in
the middle of a turn. It stands if its row is on the way up from the live tip, or comes after that
tip. Anywhere else, a rewind has left it behind. The same holds for a reply that only calls a tool.

A message or an aside is *answered* if a reply that stands is somewhere below it.

A file can hold several trees, since compaction starts again from a row with no parent. Each tree
has a live tip of its own, so compaction withdraws nothing.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence

from tailseal.agents.transcript import TranscriptMessage

# A row is known by the hash of its id: there can be millions, and an id takes ten times the memory.
Row = int
Id = str  # As the vendor wrote it.

_LONGEST_REPLY = 100  # In rows. It bounds a walk that a loop of parents would make endless.
_SHORTCUT_EVERY = 16


class Tree:
    """The rows of one transcript, and their parents."""

    def __init__(self) -> None:
        self._rows = array("q")  # In the order of the file.
        # Most rows are children of the row before them. Only the others' parents are kept, each
        # under its child's position in `_rows`.
        self._other_parents: dict[int, Row | None] = {}
        self._messages: dict[Row, TranscriptMessage | None] = {}
        # Each aside has its own row first, and then any others that are as good as that one.
        self._asides: list[tuple[TranscriptMessage, list[Row]]] = []
        self._replies: list[Row] = []
        self._awaits_reply = False
        self._moves: list[tuple[Row, Row]] = []

    def add_row(self, row: Id, parent: Id | None) -> None:
        """Call this for every row, whatever it holds."""
        above = None if parent is None else hash(parent)
        if not self._rows or above != self._rows[-1]:
            self._other_parents[len(self._rows)] = above
        self._rows.append(hash(row))

    def add_message(self, row: Id, message: TranscriptMessage | None) -> None:
        """Note that a row can be a tip. None is for one that shows a rewind, but says nothing."""
        self._messages.setdefault(hash(row), message)
        self._awaits_reply = not (message and message.role == "assistant")

    def add_aside(self, row: Id, message: TranscriptMessage, siblings: Sequence[Id] = ()) -> None:
        """Note text that a rewind can withdraw. It also stands if one of the `siblings` rows does."""
        self._asides.append((message, [hash(row), *map(hash, siblings)]))
        self._awaits_reply = True

    def add_reply(self, row: Id) -> None:
        """Note a row of the model's. Of a long run of them, the first tells all that is needed."""
        if self._awaits_reply:
            self._replies.append(hash(row))
            self._awaits_reply = False

    def move_below(self, row: Id, descendant: Id) -> None:
        """Take `row` out of its place, and hang it and its other children below `descendant`.

        row                 descendant
        ├─ descendant  -->  └─ row
        └─ other               └─ other
        """
        self._moves.append((hash(row), hash(descendant)))

    def mark_messages(self) -> None:
        """Set `withdrawn` and `answered` on every message and aside, once all rows are added."""
        ancestry = _Ancestry(self._parents(), set(self._messages))
        for row, descendant in self._moves:
            ancestry.move_below(row, descendant)
        live_tips, standing, reached = self._walk_up_from_tips(ancestry)
        for row, message in self._messages.items():
            if message:
                # No walk reaches a message in a loop of parents. In doubt, it stands.
                message.withdrawn = row in reached and row not in standing
        live_rows = ancestry.rows_up_from(live_tips)

        def stands(row: Row) -> bool:
            if row in live_rows:
                return True
            above = ancestry.message_above(row)
            is_in_tree_with_messages = above in reached
            return above in live_tips or not is_in_tree_with_messages

        # A row that was moved is of the same reply as the one that it now hangs from.
        moved_below = dict(self._moves)
        for aside, rows in self._asides:
            aside.withdrawn = not any(
                stands(moved_below.get(row, row)) or stands(row) for row in rows
            )
        self._mark_answered(ancestry, stands)

    def _mark_answered(self, ancestry: _Ancestry, stands: Callable[[Row], bool]) -> None:
        """Set `answered` on each message that has a standing reply below it."""
        replies = set(filter(stands, self._replies))
        for row, message in self._messages.items():
            if message and message.role == "assistant" and not message.withdrawn:
                replies.add(row)
        above_replies = ancestry.rows_up_from(replies)
        for row, message in self._messages.items():
            if message:
                message.answered = row in above_replies
        for aside, rows in self._asides:
            aside.answered = rows[0] in above_replies

    def _parents(self) -> dict[Row, Row | None]:
        """Map each row that is needed to the nearest such row above it.

        A straight run of tool rows cannot change any answer, and is left out to save memory.
        """
        needed = {
            *self._messages,
            *self._replies,
            *(row for _, rows in self._asides for row in rows),
            *self._other_parents.values(),
            *(row for row, _ in self._moves),
        }
        parents: dict[Row, Row | None] = {}
        previous = None
        for position, row in enumerate(self._rows):
            if position in self._other_parents or row in needed:
                # A row that the vendor writes a second time keeps its first place.
                parents.setdefault(row, self._other_parents.get(position, previous))
                previous = row
        return parents

    def _walk_up_from_tips(self, ancestry: _Ancestry) -> tuple[set[Row], set[Row], set[Row]]:
        """Return the live tips, the messages that stand, and all that any walk reached.

        The latest tip goes first. A walk that arrives at its root is the first in its tree, so its
        tip is the live one. A walk that runs into an earlier walk was on an abandoned branch.
        """
        above = {row: ancestry.message_above(row) for row in self._messages}
        followed = set(above.values())
        latest_tips_first = [row for row in reversed(self._messages) if row not in followed]
        live_tips: set[Row] = set()
        standing: set[Row] = set()
        reached: set[Row] = set()
        for tip in latest_tips_first:
            walked, row = [], tip
            while row in self._messages and row not in reached:
                walked.append(row)
                reached.add(row)
                row = above[row]
            arrived_at_root = row not in reached
            if arrived_at_root:
                reached.add(row)  # No message, but the root's own number. Later walks stop at it.
                live_tips.add(tip)
                standing.update(walked)
        return live_tips, standing, reached


class _Ancestry:
    """Answers what is above a row. A file can be damaged, so parents may form loops."""

    def __init__(self, parents: dict[Row, Row | None], messages: set[Row]) -> None:
        self._parents = parents
        self._messages = messages
        self._known_answers: dict[Row, Row] = {}

    def move_below(self, row: Row, descendant: Row) -> None:
        """Do what `Tree.move_below` asked for, if `descendant` really is below `row`."""
        if row in self._messages:
            return  # Its id is a message's too, and messages keep their order.
        child = descendant
        for _ in range(_LONGEST_REPLY):
            parent = self._parents.get(child)
            if parent is None:
                return
            if parent == row:
                self._parents[child] = self._parents[row]
                self._parents[row] = descendant
                return
            child = parent

    def message_above(self, row: Row) -> Row:
        """Return the nearest message above `row`, or else a number that stands for its tree's root."""
        passed: dict[Row, None] = {}  # A set that keeps its order.
        while True:
            parent = self._parents.get(row)
            if parent is None or parent in passed:
                answer = hash((row, "root"))
                break
            if parent in self._messages:
                answer = parent
                break
            if parent in self._known_answers:
                answer = self._known_answers[parent]
                break
            passed[parent] = None
            row = parent
        # Remembering some of the rows passed keeps later walks short, at little cost in memory.
        for shortcut in list(passed)[::_SHORTCUT_EVERY]:
            self._known_answers[shortcut] = answer
        return answer

    def rows_up_from(self, tips: set[Row]) -> set[Row]:
        """Return every row, message or not, on the way from any of `tips` to its root."""
        found: set[Row] = set()
        for tip in tips:
            row: Row | None = tip
            while row is not None and row not in found:
                found.add(row)
                row = self._parents.get(row)
        return found
