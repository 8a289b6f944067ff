"""Finds the prompts that the user typed while Claude Code was at work, and that have no row of their own.

Each `queue-operation` record is one of these:

    enqueue     a prompt, or a notice of the program's, joins the queue; only this record is sure to have its text
    dequeue     one starts the next turn, and gets a row of its own
    remove      one is given to the model in mid-turn; newer versions also write an attachment with its words
    popAll      the user takes the text back, to edit it

The queue is not first in, first out, and rows can be written well after these records. So it is played
back only at the file's end, when the rows have shown where most of its items went. A `remove` then takes
the first prompt that is left.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

from tailseal.agents._json_lines import Record
from tailseal.agents.claude._speech import typed
from tailseal.agents.transcript import Transcript, TranscriptMessage, cleaned, fingerprint

# A command that only steers the program, and a background task's notice, use the queue too.
_NOT_FOR_THE_MODEL = re.compile(rb'/[\w:-]+$|\{"task_id":')


@dataclass(eq=False)
class _Item:
    text: bytes  # Empty for what is no prompt.
    time: str
    removals_before: int
    left_by: str = ""  # The operation that a later record shows it to have left by.
    row: TranscriptMessage | None = None
    has_left: bool = False


class _Step(NamedTuple):
    """An operation, or `restart`: a prompt has bypassed the queue, which shows that its items were lost."""

    operation: str
    time: str
    item: _Item | None = None  # If the record says which.
    stand_in: TranscriptMessage | None = None  # It keeps the place of the prompt that was removed.


class Queue:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._steps: list[_Step] = []
        self._unexplained: defaultdict[bytes, list[_Item]] = defaultdict(list)  # By their text.
        self._unnamed: defaultdict[bytes, deque[_Item]] = defaultdict(deque)  # By no `remove`.
        self._removal_times: list[str] = []
        self._rows_due = 0

    def take(self, record: Record) -> TranscriptMessage | None:
        """Take an operation. Return a message that stands in for the prompt that it may give to the model."""
        operation, time = str(record.get("operation")), str(record.get("timestamp"))
        text = _prompt_in(record["content"]) if record.get("content") else None
        item = stand_in = None
        if operation == "enqueue":
            item = self._enqueue(text or b"", time)
        elif operation == "dequeue":
            self._rows_due += 1
        elif operation == "popAll" and text is not None:
            self._explain(text, "popAll", None)
            return None
        elif operation == "remove":
            if text is not None:
                item = self._named(text, time)
            if str(record.get("reason", "absorbed")).startswith("absorbed"):
                key = f"queued/{len(self._steps)}"
                stand_in = self._transcript.say(key, "user", b"?", record.get("timestamp"))
            self._removal_times.append(time)
        self._steps.append(_Step(operation, time, item, stand_in))
        return stand_in

    def _enqueue(self, text: bytes, time: str) -> _Item:
        item = _Item(text, time, len(self._removal_times))
        self._unexplained[text].append(item)
        self._unnamed[text].append(item)
        return item

    def _named(self, text: bytes, time: str) -> _Item:
        """Return the item that a `remove` names by its text."""
        same = self._unnamed[text]
        while same and same[0].left_by in ("dequeue", "popAll"):
            same.popleft()
        if not same:
            self._enqueue(text, time)
        return same.popleft()

    def _explain(self, text: bytes, operation: str, row: TranscriptMessage | None) -> None:
        if same := self._unexplained.get(text):
            item = same.pop()
            item.left_by, item.row = operation, row

    def note_attachment(self, text: bytes, row: TranscriptMessage | None) -> None:
        """Note a `queued_command` attachment. A notice has no text."""
        self._explain(text, "remove", row)

    def note_row(self, text: bytes, row: TranscriptMessage | None, time: object) -> None:
        """Note a row that starts a turn. A notice has no text."""
        if self._rows_due:
            self._rows_due -= 1
            self._explain(text, "dequeue", row)
        elif text and self._steps:
            self._steps.append(_Step("restart", str(time)))

    def settle(self) -> None:
        """Give each stand-in its prompt, or take it out of the transcript."""
        waiting = _Waiting()
        for operation, time, item, stand_in in self._steps:
            if operation == "enqueue" and item:
                waiting.add(item)
            elif operation in ("popAll", "restart"):
                waiting.drop(before=time if operation == "restart" else "~")
            elif operation in ("dequeue", "remove"):
                if item := item or waiting.first_for(operation):
                    item.has_left = True
                self._give(item, time, stand_in)
        if self._removal_times:
            kept = (one for one in self._transcript.messages.values() if one.text or one.recorded)
            self._transcript.messages = {message.key: message for message in kept}

    def _give(self, item: _Item | None, time: str, stand_in: TranscriptMessage | None) -> None:
        """Let the item's own row, or else the stand-in, say its words."""
        if stand_in:
            stand_in.text = stand_in.recorded = b""
        if item is None or not item.text:
            return
        if stand_in and (item.row or not item.left_by):
            key = self._transcript.key_by_text("queued", item.text, time)
            if item.row:
                item.row.alias = key
            else:
                stand_in.key, stand_in.text = key, cleaned(item.text)
                # Only the record of a prompt shows what the model was given.
                stand_in.recorded, stand_in.doubtful = stand_in.text, True
        elif item.row and item.removals_before < len(self._removal_times):
            # Before its row was written, a reader took it for what that `remove` had taken.
            guess = fingerprint("queued", item.text, self._removal_times[item.removals_before])
            item.row.alias = f"{guess}#1"


class _Waiting:
    """The items in the queue, by how they are known to leave it."""

    def __init__(self) -> None:
        self._lines: defaultdict[str, deque[_Item]] = defaultdict(deque)

    def add(self, item: _Item) -> None:
        self._lines[item.left_by or ("prompt" if item.text else "notice")].append(item)

    def drop(self, before: str) -> None:
        for line in (self._lines["prompt"], self._lines["notice"]):
            while line and line[0].time <= before:
                line.popleft()

    def first_for(self, operation: str) -> _Item | None:
        for line in (self._lines[name] for name in (operation, "prompt", "notice")):
            while line:
                if not (item := line.popleft()).has_left:
                    return item
        return None


def _prompt_in(content: object) -> bytes:
    text = typed(content)
    return b"" if _NOT_FOR_THE_MODEL.match(text) else text
