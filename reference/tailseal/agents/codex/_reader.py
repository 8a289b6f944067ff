"""Reads a transcript of Codex's, which is called a *rollout*.

Its first record is a header. Speech is taken from its events, and not from the `response_item`
records that repeat it, since those also hold text that the program made up. Only two things are
nowhere else: hook context, and the user's answers to the model's questions. There are two dialects:

    legacy      the events user_message and agent_message, which have no ids
    paginated   the event item_completed, whose item has an id

Codex can rewrite a legacy rollout as a paginated one. So that this sends nothing again, a message
with an id also has the key that it had without one, as its alias.

A rewind takes one of two forms. A `thread_rolled_back` event drops the last turns of this file. A
revert starts a new file, whose header has a *base*: an earlier file, and how much of that is kept.
"""

from __future__ import annotations

import json
from collections import Counter
from operator import attrgetter
from pathlib import Path

from tailseal._support.utf8 import as_paragraphs, as_utf8, trimmed
from tailseal.agents._content import answered
from tailseal.agents._json_lines import (
    Record,
    RecordReader,
    read_file,
)
from tailseal.agents.audit import Fixed, fields_of
from tailseal.agents.codex import _files
from tailseal.agents.codex._calls import Calls
from tailseal.agents.shown import text_in
from tailseal.agents.transcript import Problem, Transcript, TranscriptMessage, as_id, fingerprint

_LEGACY_ROLES = {"user_message": "user", "agent_message": "assistant"}
_ITEM_ROLES = {"UserMessage": "user", "AgentMessage": "assistant", "Plan": "plan", **_LEGACY_ROLES}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_RESULTS = {
    "exec_command_end": "command",
    "CommandExecution": "command",
    "patch_apply_end": "edit",
    "FileChange": "edit",
}
_IS_IN_REVIEW_AFTER = {
    "entered_review_mode": True,
    "EnteredReviewMode": True,
    "exited_review_mode": False,
    "ExitedReviewMode": False,
}
_LONGEST_CHAIN_OF_BASES = 50

_UNKNOWN_MODE = Problem("unknown-dialect", "its history_mode is not one that is known")
_UNKNOWN_EVENTS = Problem(
    "unknown-dialect", "it has answers, but no event that is known to carry them"
)
_BASE_MISSING = Problem("gap", "it continues an earlier file that was not found")


class Reader(RecordReader):
    def __init__(self, depth: int = 0) -> None:
        super().__init__()
        self._depth = depth  # How many later files lead to this one as their base.
        self._header: Record | None = None
        self._turn = ""  # The current turn's id or, where turns have none, the thread's.
        self._times_said_by_turn: dict[str, Counter[str]] = {}
        self._standing_turns: list[list[TranscriptMessage]] = []
        self._ordinals: dict[str, int] = {}  # Each message's place, as a base counts them.
        # These two notice speech in an event that is unknown here, which must not pass for quiet.
        self._model_answered = False
        self._answered_turns: set[str] = set()
        self._questions: dict[str, Record] = {}  # Each call that asks the user, until its answer.
        self.files_read: list[Path] = []  # Its bases.
        self._calls = Calls(self.transcript.audit)
        self._open_answer: TranscriptMessage | None = None  # Until its turn is over.
        self._prompts_of_review: set[bytes] | None = None  # A review records its prompt twice.

    def take(self, record: Record) -> None:
        kind, payload = record.get("type"), record.get("payload")
        if not isinstance(payload, dict):
            return
        self.recognised |= kind in ("session_meta", "event_msg", "response_item", "turn_context")
        # What is done stands or falls with its turn.
        self._calls.turn = self._turn
        self._calls.anchor = self._standing_turns[-1][0] if self._standing_turns else None
        if kind == "session_meta" and self._header is None:
            self._take_facts(payload)
            self._header = payload
            self._turn = self._turn or str(payload.get("id"))
        elif kind == "turn_context":
            self._turn = as_id(payload.get("turn_id")) or self._turn
            self.transcript.facts.folder = (
                text_in(payload.get("cwd")) or self.transcript.facts.folder
            )
        elif kind == "response_item":
            self._take_item(record, payload)
        elif kind == "compacted":
            self.transcript.note_compaction()
            key = self.transcript.key_by_text("summary", self._turn)
            self.transcript.audit.summary(key, payload.get("message"), self._calls.anchor)
        elif kind == "event_msg":
            self._take_event(record, payload)

    def _take_facts(self, header: Record) -> None:
        facts, git = self.transcript.facts, fields_of(header.get("git"))
        facts.folder = text_in(header.get("cwd"))
        facts.branch, facts.commit = text_in(git.get("branch")), text_in(git.get("commit_hash"))

    def _take_item(self, record: Record, item: Record) -> None:
        """Read a `response_item`: a tool call, the answer to a question, or hook context."""
        self._model_answered |= item.get("role") == "assistant"
        call = as_id(item.get("call_id"))
        if item.get("type") in _CALLS:
            self._note_reply()
            self._calls.take_call(item)
            if item.get("name") == QUESTION_TOOL:
                self._questions[call] = item
        elif question := self._questions.pop(call, None):
            self._say_within_turn(record, call, "user", answers(question, item))
        elif "output" in item:
            self._calls.take_output(item)
        elif item.get("type") == "agent_message":
            self._calls.take_report(item)
        elif context := hook_context(item):
            name = self.transcript.key_by_text(self._turn, context)
            self._say_within_turn(record, name, "context", context)

    def _note_reply(self) -> None:
        """Record that the model replied without words, in a way that a rollback can withdraw."""
        if (stand_in := self.transcript.note_reply()) and self._standing_turns:
            self._standing_turns[-1].append(stand_in)

    def _say_within_turn(self, record: Record, name: str, role: str, text: bytes) -> None:
        """Add an answer or hook context to the current turn."""
        key = f"{self._turn}/{name}"
        is_new = key not in self.transcript.messages
        message = self.transcript.say(key, role, text, record.get("timestamp"))
        if not (message and is_new):
            return
        message.turn = self._turn
        self._ordinals[key] = int(record.get("ordinal", 0))
        # Context can come before the prompt of its turn.
        if not self._standing_turns or self._standing_turns[-1][0].turn != self._turn:
            self._standing_turns.append([])
        self._standing_turns[-1].append(message)

    def _take_event(self, record: Record, event: Record) -> None:
        """Read an `event_msg`: speech, the start or end of a turn, or a rollback."""
        kind, turn = event["type"], as_id(event.get("turn_id")) or self._turn
        self._take_outcome(event["item"] if kind == "item_completed" else event)
        if kind == "task_started" and as_id(event.get("turn_id")):
            self._turn = turn
            self._questions.clear()
            # A turn that starts again under its old id is a replay, so counting starts again too.
            self._times_said_by_turn.pop(turn, None)
        elif kind == "thread_rolled_back":
            self._roll_back(event["num_turns"])
        elif kind == "task_complete" and event.get("last_agent_message"):
            if turn not in self._answered_turns:
                raise ValueError("the turn's answer came in no event that is known")
        elif kind in ("user_message", "agent_message"):
            message = self._say(record, self._turn, None, _LEGACY_ROLES[kind], event["message"])
            if message and event.get("kind") in MADE_UP_KINDS:
                message.was_typed_as(b"")
        elif kind == "item_completed" and (role := _ITEM_ROLES.get(event["item"]["type"])):
            item = event["item"]
            blocks = [item] if role == "plan" else item["content"]
            texts = (trimmed(as_utf8(block["text"])) for block in blocks if "text" in block)
            self._say(record, turn, as_id(item.get("id")), role, as_paragraphs(texts))

    def _take_outcome(self, event: Record) -> None:
        """Read an event or an item that ends a call or a turn, or that begins or ends a review."""
        kind = event["type"]
        if kind in _RESULTS:
            self._calls.take_result(_RESULTS[kind], event)
        elif kind in _IS_IN_REVIEW_AFTER:
            self._prompts_of_review = set() if _IS_IN_REVIEW_AFTER[kind] else None
        elif kind in ("task_started", "task_complete", "turn_aborted"):
            if self._open_answer and (kind == "turn_aborted" or event.get("error")):
                self._open_answer.unfinished = True
            self._open_answer = None
            if kind != "task_started":
                self._prompts_of_review = None

    def _roll_back(self, turns: int) -> None:
        """Withdraw the last so many turns."""
        for _ in range(min(turns, len(self._standing_turns))):
            for message in self._standing_turns.pop():
                message.withdrawn = True

    def _say(
        self, record: Record, turn: str, item: str | None, role: str, text: str | bytes
    ) -> TranscriptMessage | None:
        """Add a message to the transcript, and to its turn."""
        if role == "user" and self._prompts_of_review is not None:
            if as_utf8(text) in self._prompts_of_review:
                return None
            self._prompts_of_review.add(as_utf8(text))
        key_by_text = self._key_by_text(turn, item, role, as_utf8(text))
        key = f"{turn}/{item}" if item else key_by_text
        if role != "user":
            self._answered_turns.add(turn)
        is_new = key not in self.transcript.messages
        message = self.transcript.say(key, role, text, record.get("timestamp"))
        if message and role == "user":
            message.was_typed_as(typed(message.recorded))
        if not (message and is_new):
            return message
        message.turn = turn
        self._open_answer = message if role == "assistant" else None
        if item:
            message.alias = key_by_text
        self._ordinals[key] = int(record.get("ordinal", 0))
        if self._starts_a_turn(message):
            self._standing_turns.append([])
        self._standing_turns[-1].append(message)
        return message

    def _key_by_text(self, turn: str, item: str | None, role: str, text: bytes) -> str:
        """Make a key from a message's text, and from how often its turn has had that text.

        The second "ok" of a turn is another message than the first, unless its id is the same.
        """
        words = fingerprint(turn, role, trimmed(text))
        times_said = self._times_said_by_turn.setdefault(turn, Counter())
        is_repeated_item = f"{turn}/{item}" in self.transcript.messages and times_said[words]
        if not is_repeated_item:
            times_said[words] += 1
        return f"{words}#{times_said[words]}"

    def _starts_a_turn(self, message: TranscriptMessage) -> bool:
        if not self._standing_turns:
            return True
        if message.role != "user":
            return False
        # The user can speak again within a turn, but only a turn's id can show that.
        turn_has_id = message.turn != str((self._header or {}).get("id", ""))
        return not (turn_has_id and self._standing_turns[-1][0].turn == message.turn)

    def finish(self, path: Path) -> None:
        header = self._header or {}
        self.transcript.mark_answered()
        if header.get("history_mode") not in (None, "legacy", "paginated"):
            self.transcript.problems.append(_UNKNOWN_MODE)
        elif self._model_answered and not self.transcript.messages:
            self.transcript.problems.append(_UNKNOWN_EVENTS)
        if isinstance(base := header.get("history_base"), dict):
            self._inherit(path, base, header.get("id"))
        if self._depth == 0:
            self._withdraw_other_files(path)

    def _withdraw_other_files(self, path: Path) -> None:
        """Add, as withdrawn, the messages of the thread's other files that this one does not continue.

        A second revert to the same place leaves the file of the first with nothing after it.
        """
        whole = Transcript()
        for other in _files.earlier_files(path):
            reader = Reader(_LONGEST_CHAIN_OF_BASES)  # It is read without its own bases.
            if other not in self.files_read and read_file(reader, other):
                whole.messages |= reader.transcript.messages
                for key, entry in reader.transcript.audit.entries.items():
                    entry.anchor = Fixed(withdrawn=True)
                    self.transcript.audit.entries.setdefault(key, entry)
        left = [said for key, said in whole.messages.items() if key not in self.transcript.messages]
        for message in left:
            message.withdrawn = True
        if left:
            in_order = sorted([*self.transcript.messages.values(), *left], key=attrgetter("order"))
            self.transcript.messages = {message.key: message for message in in_order}

    def _inherit(self, path: Path, base: Record, thread: object) -> None:
        """Put the messages of the base before this file's own."""
        earlier, end = Reader(self._depth + 1), base.get("end_ordinal_exclusive")
        base_file = None
        if self._depth < _LONGEST_CHAIN_OF_BASES:
            base_file = _files.find_base(path, str(base.get("thread_id")))
        if not (base_file and isinstance(end, int) and read_file(earlier, base_file)):
            self.transcript.gaps[fingerprint("base", base)] = _BASE_MISSING
            return
        # What lies past the end was taken back by a revert. A fork, which is another thread,
        # simply never had it.
        is_revert = (earlier._header or {}).get("id") == thread
        for key, message in list(earlier.transcript.messages.items()):
            message.doubtful |= not is_revert
            if earlier._ordinals.get(key, -1) < end:
                continue
            message.withdrawn = True
            if not is_revert:
                del earlier.transcript.messages[key]
        if not is_revert:
            audit = earlier.transcript.audit
            audit.entries = {key: one for key, one in audit.entries.items() if not one.withdrawn}
        self._ordinals = earlier._ordinals | self._ordinals
        self.files_read = [base_file, *earlier.files_read]
        earlier.transcript.extend(self.transcript)
        self.transcript = earlier.transcript


# What the user typed or chose, in the places where Codex stores it among its own words.

QUESTION_TOOL = "request_user_input"
MADE_UP_KINDS = ("environment_context", "user_instructions")  # Of an old user_message event.

# An editor puts what it has open under headings such as these, and the prompt under the last.
_EDITORS_HEADINGS = (
    b"# Context from my IDE setup:",
    b"# Files mentioned by the user:",
    b"# Selected text:",
    b"# In app browser:",
)
_REQUEST_HEADING = b"\n## My request for Codex:"


def typed(prompt: bytes) -> bytes:
    """Return what the user typed, without the context that an editor's extension put before it."""
    if prompt.startswith(_EDITORS_HEADINGS) and (at := prompt.find(_REQUEST_HEADING)) >= 0:
        return prompt[at + len(_REQUEST_HEADING) :]
    return prompt


def hook_context(item: Record) -> bytes:
    """Return the text that a hook added, if the item is that."""
    about = item.get("internal_chat_message_metadata_passthrough") or {}
    kinds = about.get("content_item_kinds") or ()
    if item.get("role") != "developer" or "hooks.additional_context" not in kinds:
        return b""
    return as_paragraphs(as_utf8(block["text"]) for block in item["content"] if "text" in block)


def answers(call: Record, result: Record) -> bytes:
    """Return the user's answers to the questions of a call."""
    output = result.get("output")
    if not (isinstance(output, str) and as_utf8(output).startswith(b"{")):
        return b""  # The user dismissed it, or the tool was not on offer.
    chosen = json.loads(output).get("answers") or {}
    questions = {asked["id"]: asked for asked in json.loads(call["arguments"])["questions"]}
    return answered(
        (questions[name]["question"] if name in questions else name, given["answers"])
        for name, given in chosen.items()
    )
