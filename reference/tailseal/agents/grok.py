"""Grok CLI.

A session is the folder `~/.grok/sessions/<the project's path, URL-encoded>/<session>/`. Either of
two files in it can be read:

    updates.jsonl        the authority: every event, with speech streamed in *chunks*
    chat_history.jsonl   a cache of whole messages, which has no ids

Neighbouring chunks of one speaker make one message. Prompts are numbered, and a `rewind_marker`
drops the prompt that it names and all that came after it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from tailseal._support.utf8 import as_utf8, trimmed
from tailseal.agents._content import text_of_blocks, unwrapped, up_to
from tailseal.agents._json_lines import (
    JsonLinesVendor,
    Record,
    RecordReader,
)
from tailseal.agents.audit import Entry, fields_of
from tailseal.agents.shown import text_in
from tailseal.agents.transcript import as_id, fingerprint
from tailseal.agents.vendor import PROMPT_FILE, SessionId, home_folder, is_project, read_small_file

_ROLES = {"user_message_chunk": "user", "agent_message_chunk": "assistant"}
_ENDS_A_MESSAGE = ("tool_call", "turn_completed", "rewind_marker")
# Of a prompt over 25,000 bytes, the model gets only the two ends, though all of it is recorded.
# The program's own wrapping counts towards that.
_LONGEST_PROMPT = 24_000
# How the program words what was typed in the middle of a turn, or after an interrupt.
_WRAPPED = re.compile(
    rb"(?s)The user (?:sent a message while you were working|interrupted the previous turn):\n"
    rb"<user_query>(.*)</user_query>"
)
# How a tool's result starts if the user has answered its questions, or refused it with words.
_FROM_A_DIALOG = re.compile(
    rb"User has answered your questions: |The user wants to revise the plan\. The user said:\n"
)
_AFTER_ANSWERS = re.compile(rb"\. You can now continue with the user's answers in mind\.$")
_IN_BACKGROUND = ("is_background", "background", "run_in_background")
_DIALOG_TOOLS = ("ask_user_question", "exit_plan_mode")


@dataclass(eq=False)
class _Speech:
    """Neighbouring chunks, which will make one message."""

    key: str
    role: str
    prompt: int  # The number of the prompt that it is, or answers.
    time: object
    # By event, so that a replayed chunk replaces itself.
    chunks: dict[str, bytes] = field(default_factory=dict)
    typed: dict[str, bytes] = field(default_factory=dict)  # For chunks that the program added to.
    withdrawn: bool = False
    unfinished: bool = False


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        self._speeches: list[_Speech] = []
        self._standing: list[_Speech] = []
        self._growing: _Speech | None = None  # The one that the next chunk may belong to.
        self._seen_events: dict[str, _Speech | None] = {}
        self._prompt = -1
        self._digest_of_cache = ""
        self._waiting: dict[str, Entry] = {}  # The calls that have no result yet, by their id.
        self._dialogs: set[str] = set()  # The ids of the calls that ask the user.

    def take(self, record: Record) -> None:
        params = record.get("params", record)
        if "update" in params:
            self.recognised = True
            self._take_update(params["update"], params.get("_meta") or {}, record.get("timestamp"))
        elif _is_cached_message(record):
            self.recognised = True
            self._take_cached(record)

    def _take_update(self, update: Record, meta: Record, written_at: object) -> None:
        """Read one event of `updates.jsonl`: a chunk of speech, a tool call or a rewind."""
        kind, update_meta = update["sessionUpdate"], update.get("_meta") or {}
        event = _event_identity(meta, written_at)
        if kind in _ENDS_A_MESSAGE:
            self._growing = None
        if kind == "rewind_marker" and event not in self._seen_events:
            self._rewind_to(update["target_prompt_index"])
            if event:
                self._seen_events[event] = None
        if kind == "turn_completed" and update.get("stop_reason") in ("cancelled", "max_tokens"):
            last = next((one for one in reversed(self._standing) if one.chunks), None)
            if last and last.role == "assistant":
                last.unfinished = True
        if kind in ("tool_call", "tool_call_update"):
            self._take_call(update, event, meta)
        if kind not in _ROLES or update["content"].get("type") != "text":
            return
        if update_meta.get("hostTurn") or meta.get("hostTurn"):
            self._growing = None  # The program made this turn up.
        elif replayed := self._seen_events.get(event):
            replayed.chunks[event] = as_utf8(update["content"]["text"])
            self._growing = None
        else:
            text = as_utf8(update["content"]["text"])
            speech = self._add_chunk(
                _ROLES[kind], text, event, update_meta.get("promptIndex"), meta
            )
            if speech.role == "user" and (typed := _typed(update, text)) is not text:
                speech.typed[next(reversed(speech.chunks))] = typed

    def _take_call(self, update: Record, event: str, meta: Record) -> None:
        """Record a tool call as a reply, and read what the user typed into its dialog."""
        call, time = as_id(update.get("toolCallId")), meta.get("agentTimestampMs")
        if update["sessionUpdate"] == "tool_call":
            if self._standing and self._standing[-1].role == "user":
                self._add(_Speech("", "assistant", self._prompt, time))  # A reply with no words.
            tool = (update.get("_meta") or {}).get("x.ai/tool") or {}
            name, arguments = tool.get("name") or update.get("title"), update.get("rawInput")
            if name in _DIALOG_TOOLS:
                self._dialogs.add(call)
            anchor = self._standing[-1] if self._standing else None
            entry = self.transcript.audit.call(call, name, arguments, anchor)
            if entry and not any(map(fields_of(arguments).get, _IN_BACKGROUND)):
                self._waiting[call] = entry
        elif call in self._waiting and update.get("status") in ("completed", "failed"):
            _end(self._waiting.pop(call), update)
        elif call in self._dialogs and update.get("status") in ("completed", "failed"):
            self._dialogs.remove(call)
            blocks = [
                block["content"] for block in update.get("content") or () if "content" in block
            ]
            text = text_of_blocks(blocks)
            if start := _FROM_A_DIALOG.match(text):
                answer = self._add(_Speech(event or call, "user", self._prompt, time))
                answer.chunks[event] = up_to(_AFTER_ANSWERS, text[start.end() :])

    def _add(self, speech: _Speech) -> _Speech:
        self._speeches.append(speech)
        self._standing.append(speech)
        return speech

    def _rewind_to(self, prompt: int) -> None:
        """Withdraw the prompt of this number, and all after it."""
        while self._standing and self._standing[-1].prompt >= prompt:
            self._standing.pop().withdrawn = True
        self._prompt = prompt - 1

    def _add_chunk(
        self, role: str, text: bytes, event: str, prompt: int | None, meta: Record
    ) -> _Speech:
        """Add a chunk to the message that is growing, or start a new message with it."""
        speech = self._growing
        if not speech or speech.role != role or prompt not in (None, speech.prompt):
            if prompt is not None:
                self._prompt = int(prompt)
            elif role == "user":
                self._prompt += 1
            key = event or self.transcript.key_by_text(role, text)
            time = meta.get("agentTimestampMs")
            speech = self._growing = self._add(_Speech(key, role, self._prompt, time))
        speech.chunks[event or str(len(speech.chunks))] = text
        if event:
            self._seen_events[event] = speech
        return speech

    def _take_cached(self, record: Record) -> None:
        """Read one message of `chat_history.jsonl`."""
        role = record["type"]
        if role == "system" or record.get("synthetic_reason") not in (None, "interjection"):
            return
        for call in map(fields_of, record.get("tool_calls") or ()):  # The cache has no outcomes.
            with suppress(ValueError, TypeError, RecursionError):
                key = f"{self._digest_of_cache}/{call.get('id')}"
                self.transcript.audit.call(
                    key, call.get("name"), json.loads(text_in(call.get("arguments"))), None
                )
        text = text_of_blocks(record["content"] or "")
        if role == "user":
            text = unwrapped(text, b"user_query") or text
        if not trimmed(text):
            return
        # The cache is replaced whole, so a message is only the same if all before it is too.
        self._digest_of_cache = fingerprint(self._digest_of_cache, role, text)
        if message := self.transcript.say(self._digest_of_cache, role, text):
            message.doubtful = True
            if role == "user" and (wrapped := _WRAPPED.match(text)):
                message.was_typed_as(wrapped[1])

    def finish(self, path: Path) -> None:
        for speech in self._speeches:
            text = b"".join(speech.chunks.values())
            if message := self.transcript.say(speech.key, speech.role, text, speech.time):
                message.withdrawn, message.unfinished = speech.withdrawn, speech.unfinished
                message.doubtful = speech.role == "user" and len(text) > _LONGEST_PROMPT
                if speech.typed:
                    message.was_typed_as(b"".join((speech.chunks | speech.typed).values()))
            elif speech.role == "assistant" and not speech.withdrawn:
                self.transcript.note_reply()
        self.transcript.mark_answered()


def _end(entry: Entry, update: Record) -> None:
    """Record the result that a `tool_call_update` has."""
    blocks = update.get("content")
    output = [fields_of(one).get("content") for one in blocks] if isinstance(blocks, list) else ""
    about = fields_of(update.get("rawOutput"))
    has_failed = update["status"] == "failed" or about.get("timed_out") or about.get("signal")
    entry.end(text_in(output), has_failed=bool(has_failed), exit_code=about.get("exit_code"))


def _typed(update: Record, text: bytes) -> bytes:
    """Return what the user typed of one chunk."""
    about = (update.get("_meta") or {}) | (update["content"].get("_meta") or {})
    if about.get("hideFromScrollback") or "bash_command" in about:
        return b""  # A notification, or a shell escape.
    if about.get("displayText"):
        return as_utf8(about["displayText"])
    wrapped = _WRAPPED.match(text)
    return trimmed(wrapped[1]) if wrapped else text


def _is_cached_message(record: Record) -> bool:
    has_speaker = record.get("type") in ("system", "user", "assistant")
    return has_speaker and "content" in record and not record.keys() & {"id", "uuid"}


def _event_identity(meta: Record, written_at: object) -> str:
    """Return a key for an event. The counter in its id starts again on resume, so its time is needed too."""
    if not as_id(meta.get("eventId")):
        return ""
    return f"{meta['eventId']}@{meta.get('agentTimestampMs', written_at)}"


class Grok(JsonLinesVendor):
    """Grok CLI. It has no hooks here, since it ignores what a hook prints."""

    Reader = Reader
    cap = 23_000
    longest_prompt = _LONGEST_PROMPT
    escape_note = "An at sign is written as &#64;."
    other_names = ("xai",)

    def transcript_files(self, project: Path) -> Iterator[Path]:
        for folder in (home_folder("GROK_HOME", ".grok") / "sessions").glob("*/"):
            if is_project(_project_of(folder), project):
                yield from folder.glob("*/updates.jsonl")

    def resume_command(self, session: SessionId | None) -> list[str]:
        if session is None:
            return ["grok", "--prompt-file", PROMPT_FILE, "--verbatim"]
        return ["grok", "-r", Path(session).parent.name, "--prompt-file", PROMPT_FILE, "--verbatim"]

    def escape(self, text: str) -> str:
        """Replace each @, for which it would attach a file."""
        return text.replace("@", "&#64;")


def _project_of(folder: Path) -> str:
    """Return the path of the project that a folder of sessions belongs to."""
    # The note is there if the encoded path would be too long for a name.
    return read_small_file(folder / ".cwd") or unquote(folder.name)


VENDOR = Grok()
