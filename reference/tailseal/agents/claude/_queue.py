"""Follows the queue of prompts that the user typed while Claude Code was at work.

Each `queue-operation` record is one of these:

    enqueue     a prompt joins the queue; only this record is sure to have its text
    dequeue     the first prompt starts the next turn, and gets a row of its own
    popAll      the user takes the text back, to edit it
    remove      a prompt is given to the model in the middle of the turn

For a removed prompt, these records are all that older versions write. Newer ones also write an
attachment with the same words, a moment later. The attachment then takes the place of what was made
from the records, so that the words are said once.
"""

from __future__ import annotations

import re

from tailseal.agents._json_lines import Record
from tailseal.agents.claude._speech import typed
from tailseal.agents.transcript import Transcript, TranscriptMessage

# A command that only steers the program, and a background task's notice, use the queue too.
_NOT_FOR_THE_MODEL = re.compile(rb'/[\w:-]+$|\{"task_id":')


class Queue:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._waiting: list[bytes] = []
        self._has_started_a_turn = False
        # Each of these is since the model last replied.
        self._removed: list[TranscriptMessage] = []
        self._attached: list[bytes] = []

    def take(self, record: Record) -> TranscriptMessage | None:
        """Return the message that this operation gives to the model, if any."""
        operation = record.get("operation")
        text = typed(record["content"]) if record.get("content") else None
        if operation == "enqueue":
            self._waiting.append(text or b"")
        elif operation == "popAll" and text is None:
            self._waiting.clear()
        elif operation in ("dequeue", "popAll", "remove"):
            text = self._leave(text)
            self._has_started_a_turn |= operation == "dequeue"
            if operation == "remove" and str(record.get("reason", "absorbed")).startswith(
                "absorbed"
            ):
                return self._say(text, record.get("timestamp"))
        return None

    def _leave(self, text: bytes | None) -> bytes:
        if text is None:
            return self._waiting.pop(0) if self._waiting else b""
        if text in self._waiting:
            self._waiting.remove(text)
        return text

    def _say(self, text: bytes, time: object) -> TranscriptMessage | None:
        if text in self._attached:
            self._attached.remove(text)
            return None
        if _NOT_FOR_THE_MODEL.match(text):
            return None
        key = self._transcript.key_by_text("queued", text, time)
        if message := self._transcript.say(key, "user", text, time):
            message.doubtful = True  # Only the record of a prompt shows what the model was given.
            self._removed.append(message)
        return message

    def replace(self, text: bytes) -> str:
        """Note that a row has these words. Return the key of the message that it replaces, if any."""
        for message in self._removed:
            if message.text == text:
                self._removed.remove(message)
                del self._transcript.messages[message.key]
                return message.key
        if text in self._waiting:
            self._attached.append(text)
        return ""

    def note_prompt(self) -> None:
        """A prompt that did not come through the queue shows that it was lost, as by a restart."""
        if not self._has_started_a_turn:
            self._waiting.clear()

    def note_reply(self) -> None:
        self._has_started_a_turn = False
        self._removed.clear()
        self._attached.clear()
