"""Reads a transcript of Claude Code's.

Each row has a `uuid` and a `parentUuid`, so rewinds are found by `_tree.py`. A row's type does not
say whose words it has. A row of type `user` can be a prompt, a tool's result, or text that the
program made up; and a result can hold what the user typed into a dialog (`_speech.py`).

Two kinds of row are speech only if the next row shows it, so they are held back until then:

    /review, with no arguments      if a prompt for the model follows; /clear has none
    a reply marked <synthetic>      if an interrupt follows: the user pressed Esc in the middle

One rewind does not show in the tree. After going back to before the very first prompt, the next row
still names the old last one as its parent. The only sign is a `last-prompt` record that is `explicit`
and names no leaf, and that can be written just after the new prompt's row.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from tailseal._support.utf8 import as_paragraphs, as_utf8
from tailseal.agents._content import blocks_of, text_blocks, text_of_blocks
from tailseal.agents._json_lines import Record, RecordReader
from tailseal.agents._tree import Tree
from tailseal.agents.claude import _speech
from tailseal.agents.claude._calls import NOTIFICATION, Calls
from tailseal.agents.claude._queue import Queue
from tailseal.agents.shown import text_in
from tailseal.agents.transcript import TranscriptMessage, as_id

_FLAGS_OF_MADE_UP_ROWS = ("isMeta", "isCompactSummary", "isApiErrorMessage")
_SIGNS_OF_MADE_UP_ROWS = (*_FLAGS_OF_MADE_UP_ROWS, "origin")
_MADE_UP_ORIGINS = ("task-notification", "coordinator")
_CANNED_REPLIES = (b"No response requested.", b"(no content)")
_NO_LEAF = "00000000-0000-0000-0000-000000000000"
_SHELL_ESCAPE = re.compile(r"(?s)<bash-input>(.*)</bash-input>")
_OUT_OF_ROOM = ("max_tokens", "model_context_window_exceeded")
_DIALOG_TOOLS = ("AskUserQuestion", "ExitPlanMode")


class _HeldBack(NamedTuple):
    """A row that is speech only if the next row shows it."""

    record: Record
    role: str
    text: bytes


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        self._tree = Tree()
        self._queue = Queue(self.transcript)
        self._calls = Calls(self.transcript.audit)
        self._last_said: TranscriptMessage | None = (
            None  # What is done next stands or falls with it.
        )
        self._open_answer: TranscriptMessage | None = None  # Until its turn is known to be over.
        self._last_turn_row: Record = {}
        self._held_back: _HeldBack | None = None
        self._last_row = ""
        self._unplaced: list[TranscriptMessage] = []  # From the queue. They go with the next row.
        self._dialogs: dict[str, str] = {}  # The tool of each call that asks the user, by its id.
        self._plans: dict[str, TranscriptMessage] = {}  # By the id of the call that showed each.
        # Each of these is a place among the transcript's messages.
        self._tree_starts_at = 0
        self._new_prompt_at: int | None = None  # Set until anything but an attachment follows it.
        self._emptied: list[range] = []
        # One reply is written as a row for each block. These are about the latest reply.
        self._reply_id = ""
        self._calls_of_reply: list[str] = []
        self._silent_rows_of_reply: list[str] = []

    def take(self, record: Record) -> None:
        kind, row = record.get("type"), _id_in(record)
        if kind and (row or record.keys() & {"sessionId", "leafUuid", "messageId"}):
            self.recognised = True
        if record.get("isSidechain") or record.get("teamName"):
            return  # A subagent's or a teammate's.
        if row:
            self._take_row(row, record)
        if kind == "progress":  # Half of all rows.
            return
        if kind == "queue-operation":
            self._unplaced += filter(None, [self._queue.take(record)])
            self._take_if_notification(record.get("content"))
        elif kind == "attachment":
            self._take_attachment(record, record.get("attachment") or {})
        elif kind in ("user", "assistant"):
            self._take_turn_row(record)
        elif record.get("subtype") == "local_command":
            self._held_back = None
        elif record.get("subtype") == "turn_duration":
            self._open_answer = None
        elif record.get("explicit") and record.get("leafUuid") == _NO_LEAF:
            self._empty_the_tree()

    def _take_turn_row(self, record: Record) -> None:
        """Read a row of the user's or the assistant's."""
        self._last_turn_row = record
        if self._held_back:
            self._settle_what_was_held_back(record)
        if self._unplaced:
            self._place_queued()
        if record["type"] == "user":
            self._take_user(record)
        else:
            self._take_assistant(record)

    def _take_row(self, row: str, record: Record) -> None:
        """Add a row to the tree, and note where a new tree starts."""
        parent = _id_in(record, "parentUuid") or None
        self._tree.add_row(row, parent)
        self._last_row = row
        if parent is None:
            self._tree_starts_at = len(self.transcript.messages)
        if record.get("type") != "attachment":
            self._new_prompt_at = None

    def _empty_the_tree(self) -> None:
        """Record a rewind to before the first prompt, which withdraws all of the current tree."""
        stop = self._new_prompt_at or len(self.transcript.messages)
        self._emptied.append(range(self._tree_starts_at, stop))
        self._tree_starts_at = stop

    def _take_user(self, record: Record) -> None:
        """Read a row of type `user`: a prompt, a tool's result, or another program's message."""
        content = record["message"]["content"]
        results = list(blocks_of(content, "tool_result"))
        if results and not _is_made_up(record):
            for result in results:
                self._take_result(record, result)
            if len(results) < len(content):  # The user has approved a call, and added a note.
                self._place_beside_calls(self._say_typed(record, self._typed_in(record)))
        elif _speech.origin_of(record) == "peer":
            self._say_context(record, text_of_blocks(content))
        elif record.get("isCompactSummary"):
            self.transcript.audit.summary(_key_of(record), content, self._last_said)
        else:
            self._take_prompt(record, content)

    def _typed_in(self, record: Record) -> bytes:
        """Return what the user typed in a row, and note an interrupt."""
        content = record["message"]["content"]
        if self._open_answer and any(map(_speech.INTERRUPTED.match, text_blocks(content))):
            self._open_answer.unfinished = True
        text = _speech.typed(content, is_humans=_speech.is_humans(record))
        return b"" if _speech.is_hook_notice(record, text) else text

    def _take_prompt(self, record: Record, content: object) -> None:
        """Read a row that starts a turn: the user's, or a notice of the program's."""
        if not _speech.is_humans(record) and self._take_if_notification(content):
            self._queue.note_row(b"", None, record.get("timestamp"))
            self._open_answer = None
        if _is_made_up(record):
            return
        if text := self._typed_in(record):
            self._new_prompt_at = len(self.transcript.messages)
            self._place(record, prompt := self._say_typed(record, text))
            self._queue.note_row(text, prompt, record.get("timestamp"))
        elif command := _speech.bare_command(content):
            self._held_back = _HeldBack(record, "user", command)
            self._queue.note_row(b"", None, record.get("timestamp"))
        elif escape := _SHELL_ESCAPE.match(text_in(content)):
            self._queue.note_row(as_utf8(escape[1].strip()), None, "")

    def _take_if_notification(self, content: object) -> bool:
        """Pass on the program's word that a background task has ended. Return whether it was that."""
        if is_one := (text := text_in(content)).startswith(NOTIFICATION):
            self._calls.take_notification(text)
        return is_one

    def _take_result(self, record: Record, result: Record) -> None:
        """Read what the user typed or approved in a tool's dialog, if anything."""
        call = as_id(result.get("tool_use_id"))
        self._calls.take_result(call, result, record.get("toolUseResult"), self._last_said)
        tool = self._dialogs.pop(call, None)
        text = _speech.said_in_dialog(record, result, tool)
        if message := self._say(record, "user", text, part=f"/{call}"):
            message.doubtful = True  # It is a tool's result, which the program may shorten.
            self._place_beside_calls(message)
        details = record.get("toolUseResult")
        if tool == "ExitPlanMode" and isinstance(details, dict) and details.get("plan"):
            self._say_plan(record, call, details["plan"])  # As approved: the user can edit it.

    def _take_assistant(self, record: Record) -> None:
        """Read a row of the model's: its text, and any call that asks the user."""
        reply, row = record["message"], _id_in(record)
        if _is_made_up(record):
            return
        text = text_of_blocks(reply["content"])
        if reply.get("model") == "<synthetic>":
            if text not in _CANNED_REPLIES:
                self._held_back = _HeldBack(record, "assistant", text)
            return
        message = self._say(record, "assistant", text)
        self._place(record, message)
        if row:
            self._note_reply(_id_in(reply, "id"), row, message)
        if (reason := reply.get("stop_reason")) == "end_turn":
            self._open_answer = None
        elif reason in _OUT_OF_ROOM and self._open_answer:
            self._open_answer.unfinished = True
        for call in blocks_of(reply["content"], "tool_use"):
            self._calls.take_call(_key_of(record), call, self._last_said)
            if call.get("name") in _DIALOG_TOOLS:
                self._dialogs[as_id(call.get("id"))] = call["name"]
            if call.get("name") == "ExitPlanMode":
                self._say_plan(record, as_id(call.get("id")), call["input"].get("plan") or "")

    def _take_attachment(self, record: Record, attachment: Record) -> None:
        """Read hook context, or a prompt that was queued during a turn."""
        kind = attachment.get("type")
        if kind == "hook_additional_context":
            content = attachment.get("content", "")
            pieces = content if isinstance(content, list) else [content]
            texts = (as_utf8(piece) for piece in pieces if isinstance(piece, str))
            self._say_context(record, as_paragraphs(texts))
        elif kind == "queued_command" and attachment.get("commandMode") == "prompt":
            # It was sent while the agent was at work.
            text = _speech.typed(attachment["prompt"], is_humans=_speech.is_humans(attachment))
            if attachment.get("isMeta") or _speech.origin_of(attachment) == "peer":
                self._queue.note_attachment(text, None)
                self._say_context(record, text)
            elif not _is_made_up(attachment):
                self._place(record, prompt := self._say_typed(record, text))
                self._queue.note_attachment(text, prompt)
        elif kind == "queued_command":
            self._take_if_notification(attachment.get("prompt"))
            self._queue.note_attachment(b"", None)

    def _settle_what_was_held_back(self, next_record: Record) -> None:
        """Decide by the next row whether the held-back row was speech, and add it if so."""
        held, self._held_back = self._held_back, None
        if not held:
            return
        start = next(text_blocks(next_record["message"]["content"]), b"")
        if held.role == "assistant":
            is_speech = bool(_speech.INTERRUPTED.match(start))
        elif next_record["type"] == "assistant":
            is_speech = next_record["message"].get("model") != "<synthetic>"
        else:
            is_caveat = start.startswith((b"<local-command-", b"Caveat:"))
            is_speech = bool(next_record.get("isMeta")) and not is_caveat
        if is_speech:
            self._place(held.record, self._say(held.record, held.role, held.text))

    def _say(
        self, record: Record, role: str, text: bytes, part: str = ""
    ) -> TranscriptMessage | None:
        """Add a row's text to the transcript, under a key that survives a fork."""
        if not text:
            return None
        # A fork copies its parent's rows under new ids, and notes the old ones.
        original = as_id((record.get("forkedFrom") or {}).get("messageUuid"))
        time = record.get("timestamp")
        key = original or as_id(record.get("uuid")) or self.transcript.key_by_text(role, text, time)
        message = self.transcript.say(key + part, role, text, time)
        if message and original:
            message.doubtful = True
        return message

    def _say_typed(self, record: Record, text: bytes) -> TranscriptMessage | None:
        """Add what the user typed."""
        if message := self._say(record, "user", text):
            message.was_typed_as(_speech.without_paste_tags(text))
        return message

    def _say_context(self, record: Record, text: bytes) -> None:
        """Add text that a hook or another program gave the model."""
        context, row = self._say(record, "context", text), _id_in(record)
        if context and row:
            self._tree.add_aside(row, context)

    def _say_plan(self, record: Record, call: str, text: object) -> None:
        """Add the plan that a call showed, or revise it."""
        if shown := self._plans.get(call):
            self.transcript.say(shown.key, "plan", as_utf8(text))
        elif plan := self._say(record, "plan", as_utf8(text), part="/plan"):
            self._plans[call] = plan
            self._place_beside_calls(plan)

    def _place(self, record: Record, message: TranscriptMessage | None) -> None:
        """Put a message in the tree, at its own row."""
        if message:
            self._last_said = message
            self._open_answer = message if message.role == "assistant" else None
        if message and (row := _id_in(record)):
            self._tree.add_message(row, message)

    def _place_queued(self) -> None:
        """Put the prompts that came from the queue in the tree, at the latest row."""
        while self._unplaced:
            self._place_beside_calls(self._unplaced.pop())

    def _place_beside_calls(self, message: TranscriptMessage | None) -> None:
        """Put a message in the tree at the latest row, so that it stands if any of the reply's calls does.

        Calls that run side by side each have a branch, and the work goes on from only one.
        """
        if message:
            siblings = self._calls_of_reply if len(self._calls_of_reply) > 1 else []
            self._tree.add_aside(self._last_row, message, siblings)

    def _note_reply(self, reply_id: str, row: str, message: TranscriptMessage | None) -> None:
        """Record a row of the model's reply, and keep that reply's rows on one branch.

        A tool's result names its call as its parent, though more of the reply can follow that:

            1 tool call                                  2 "I will also check the docs"
            ├─ 2 "I will also check the docs"    becomes └─ 1 tool call
            └─ 3 result, and all that follows               └─ 3 result, and all that follows

        As written, row 2 would look as if a rewind had left it behind.
        """
        self._tree.add_reply(row)
        self._new_prompt_at = None
        if not reply_id or reply_id != self._reply_id:
            self._reply_id = reply_id
            self._calls_of_reply, self._silent_rows_of_reply = [], []
        if message:
            for earlier in self._silent_rows_of_reply:
                self._tree.move_below(earlier, row)
            self._silent_rows_of_reply = []
        else:
            self._calls_of_reply.append(row)
            self._silent_rows_of_reply.append(row)

    def finish(self, path: Path) -> None:
        self._place_queued()
        self._tree.mark_messages()
        in_order = list(self.transcript.messages.values())
        for places in self._emptied:
            for message in in_order[places.start : places.stop]:
                message.withdrawn = True
        self._queue.settle()
        facts, last = self.transcript.facts, self._last_turn_row
        facts.folder, facts.branch = text_in(last.get("cwd")), text_in(last.get("gitBranch"))


def _key_of(record: Record) -> str:
    """Return a row's id, or that of the row which a fork has copied."""
    original = _id_in(record.get("forkedFrom") or {}, "messageUuid")
    return original or _id_in(record) or str(record.get("timestamp"))


def _is_made_up(record: Record) -> bool:
    """Whether the program wrote this row, and not the user or the model."""
    if record.keys().isdisjoint(_SIGNS_OF_MADE_UP_ROWS):
        return False
    is_flagged = any(map(record.get, _FLAGS_OF_MADE_UP_ROWS))
    return is_flagged or _speech.origin_of(record) in _MADE_UP_ORIGINS


def _id_in(record: Record, field: str = "uuid") -> str:
    value = record.get(field)
    return value if type(value) is str else as_id(value)
