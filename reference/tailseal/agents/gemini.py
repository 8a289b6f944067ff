"""Gemini CLI.

A session is `~/.gemini/tmp/<project>/chats/session-*.jsonl`. The file is not the history itself,
but a log of operations on it, which this reader plays back:

    {"id": "a", "type": "user", "content": ...}     add a message, or revise the one with this id
    {"$rewindTo": "a"}                              drop that message, and all after it
    {"$set": {"messages": [...]}}                   a *snapshot*: replace the whole history

A snapshot mostly repeats what was said, and after compaction it does so under new ids. Its entries
are therefore matched to earlier messages by their text. Then nothing is handed over twice, and a
later rewind to one of the new ids still withdraws the right message.
"""

from __future__ import annotations

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tailseal._support.utf8 import (
    after_space,
    as_paragraphs,
    as_utf8,
    before_space,
    joined,
    trimmed,
    without_surrogates,
)
from tailseal.agents._content import closing_of, leading_elements
from tailseal.agents._json_lines import (
    JsonLinesVendor,
    Record,
    RecordReader,
    first_record,
    lacks,
    record_start,
)
from tailseal.agents.hooks import Answer, Event, Hooks
from tailseal.agents.transcript import Message, as_id
from tailseal.agents.vendor import SessionId, home_folder, is_project, read_note

_ROLES = {"user": "user", "gemini": "assistant"}
_OPEN_CONTEXT, _CLOSE_CONTEXT = b"<hook_context>", b"</hook_context>"
_SESSION_CONTEXT = re.compile(b"<(session_context)>")
_TOOL_RECORD = record_start(
    r'\{"id":"([\w-]+)",@(?:"content":\[\{"functionResponse":|"type":"gemini","content":"")'
)

Words = tuple[str, bytes]  # A role and a text.


class Reader(RecordReader):
    def __init__(self) -> None:
        super().__init__()
        # The history as Gemini CLI now holds it: a hash of each entry's id, in order, and for
        # those that say something, their speech and their hook context.
        self._history = array("q")
        self._said_by_entry: dict[int, list[Message]] = {}
        self._times_said: Counter[Words] = Counter()  # By all messages so far, as they now read.

    def skim(self, line: bytes) -> Record | None:
        """Of a tool's record only the id is needed, since a rewind can name it."""
        start = _TOOL_RECORD.match(line)
        if (
            start
            and lacks(line, b'"content":', start.end())
            and lacks(line, b'"text":', start.end())
        ):
            return {"id": start[1].decode(), "type": "gemini", "content": ""}
        return None

    def take(self, record: Record) -> None:
        if "$rewindTo" in record:
            self._rewind_to(hash(str(record["$rewindTo"])))
        elif "id" in record and "content" in record:
            self.recognised |= record["type"] in (*_ROLES, "info") and "parentId" not in record
            entry_id = self._id_of(record)
            self._add_to_history(entry_id, self._take_entry(entry_id, record))
        elif (snapshot := record.get("$set", record).get("messages")) is not None:
            self._take_snapshot(snapshot)
        self.recognised |= bool(record.keys() & {"projectHash", "$set"})

    def _id_of(self, record: Record) -> str:
        """Records with no id are different messages, and not revisions of one."""
        entry_id = as_id(record["id"])
        return entry_id or self.transcript.key_by_text(record["type"], record.get("content"))

    def _add_to_history(self, entry_id: str, messages: list[Message]) -> None:
        entry = hash(entry_id)
        if entry not in self._said_by_entry:
            self._history.append(entry)
        if messages:
            self._said_by_entry[entry] = messages

    def _rewind_to(self, target: int) -> None:
        """As in Gemini CLI, an id that is not in the history drops all of it."""
        while self._history:
            entry = self._history.pop()
            for message in self._said_by_entry.pop(entry, ()):
                message.withdrawn = True
            if entry == target:
                break

    def _take_entry(self, entry_id: str, record: Record) -> list[Message]:
        role = _ROLES.get(record["type"])
        earlier = self._said_by_entry.get(hash(entry_id), [])
        if not role:
            return earlier
        text, context = _speech_and_context(record["content"], role)
        # If a snapshot gave this id to an earlier message, that message keeps its key.
        key = next((message.key for message in earlier if message.role == role), entry_id)
        speech = self._say(key, role, text, record.get("timestamp"))
        hook_context = self._say(f"{key}/context", "context", context)
        messages = [message for message in (speech, hook_context) if message]
        for message in messages:
            message.withdrawn = False
        return messages

    def _say(self, key: str, role: str, text: bytes, time: object = "") -> Message | None:
        if earlier := self.transcript.messages.get(key):
            self._times_said[earlier.role, earlier.text] -= 1
        message = self.transcript.say(key, role, text, time)
        if message:
            self._times_said[message.role, message.text] += 1
        return message

    def _take_snapshot(self, records: Iterable[Record]) -> None:
        ids = [self._id_of(record) for record in records]
        unmatched = self._standing_by_words()
        words = [_words_of(record) for record in records]
        was_said = [self._times_said[said] > 0 for said in words]
        by_position: dict[int, list[Message]] = {}
        for position, record in enumerate(records):
            is_new = not was_said[position] and not _is_compaction(words, position)
            if ids[position] in self.transcript.messages or is_new:
                by_position[position] = self._take_snapshot_entry(ids[position], record)
        # The others are old words under new ids. Compaction keeps the latest turns, so where the
        # same words were said twice, matching goes from the end.
        for position in reversed(range(len(ids))):
            if position not in by_position and (candidates := unmatched.get(words[position])):
                by_position[position] = [candidates.pop()]
        self._history, self._said_by_entry = array("q"), {}
        for position, entry_id in enumerate(ids):
            self._add_to_history(entry_id, by_position.get(position, []))

    def _standing_by_words(self) -> dict[Words, list[Message]]:
        standing: dict[Words, list[Message]] = {}
        for messages in self._said_by_entry.values():
            for message in messages:
                standing.setdefault((message.role, message.text), []).append(message)
        return standing

    def _take_snapshot_entry(self, entry_id: str, record: Record) -> list[Message]:
        """What a snapshot adds or changes is handed over, but does not show what the model got."""
        known = self.transcript.messages
        keys = entry_id, f"{entry_id}/context"
        texts_before = {key: known[key].text for key in keys if key in known}
        messages = self._take_entry(entry_id, record)
        for message in messages:
            if texts_before.get(message.key) != message.text:
                message.copied = True
        return messages


def _words_of(record: Record) -> Words:
    role = _ROLES.get(record["type"])
    if not role:
        return "", b""
    text, _ = _speech_and_context(record["content"], role)
    return role, without_surrogates(trimmed(text))


def _is_compaction(words: list[Words], position: int) -> bool:
    """Whether this is the summary that compaction makes up, or the canned reply to it."""
    role, text = words[position]
    if role == "assistant" and position > 0:
        role, text = words[position - 1]
    # A user who only asks about the tag does not close it.
    return role == "user" and (b"</state_snapshot>" in text or b"<state_snapshot/>" in text)


def _speech_and_context(content: Any, role: str) -> tuple[bytes, bytes]:
    """Return what was said, and what hooks added to it."""
    parts = [content] if isinstance(content, (str, bytes, dict)) else content or ()
    pieces = map(_text_of, parts)
    if role != "user":
        return joined(pieces), b""
    context: list[bytes] = []
    typed = joined(_take_out_context(piece, context) for piece in pieces)
    return typed, as_paragraphs(context)


def _take_out_context(piece: bytes, context: list[bytes]) -> bytes:
    """Context stands at either end of a part. In the middle, the user is writing about it."""
    start = after_space(piece, 0)
    if piece.startswith(_OPEN_CONTEXT, start):
        start += len(_OPEN_CONTEXT)
        end = closing_of(piece, b"hook_context", start)
        if end >= 0:
            context.append(piece[start:end])
            piece = piece[end + len(_CLOSE_CONTEXT) :]
    stop = before_space(piece)
    if piece.endswith(_CLOSE_CONTEXT, 0, stop) and (start := piece.rfind(_OPEN_CONTEXT)) >= 0:
        context.append(piece[start + len(_OPEN_CONTEXT) : stop - len(_CLOSE_CONTEXT)])
        piece = piece[:start]
    elements, rest = leading_elements(piece, _SESSION_CONTEXT)
    return piece[rest:] if elements else piece


def _text_of(part: Any) -> bytes:
    if isinstance(part, (str, bytes)):
        return as_utf8(part)
    if part.get("thought"):
        return b""
    return as_utf8(part.get("text", ""))


class GeminiHooks(Hooks):
    settings_file = ".gemini/settings.json"
    event_names = {  # noqa: RUF012 (it is typed as read-only in the base class)
        Event.SESSION_START: "SessionStart",
        Event.PROMPT: "BeforeAgent",
        Event.TOOL_CALL: "BeforeTool",
    }
    timeout_units_per_second = 1000

    def deny_tool_call(self, reason: str) -> Answer:
        return {"decision": "block", "reason": reason}


class Gemini(JsonLinesVendor):
    Reader = Reader
    hooks = GeminiHooks()
    escape_note = "Angle brackets are written as &lt; and &gt;."

    def transcript_files(self, project: Path) -> Iterator[Path]:
        store = home_folder("GEMINI_CLI_HOME", "") / ".gemini"
        folders = _folders_of(project, store)
        for path in store.glob("tmp/*/chats/session-*.jsonl"):
            if path.parents[1].name in folders:
                yield path

    def resume_command(self, session: SessionId | None) -> list[str]:
        name = first_record(Path(session)).get("sessionId") if session else None
        if not name:
            return ["gemini"]
        return ["gemini", "-r", str(name)]

    def escape(self, text: str) -> str:
        """Gemini CLI would do this to a hook's output, and so break its seal."""
        return text.replace("<", "&lt;").replace(">", "&gt;")


def _folders_of(project: Path, store: Path) -> set[str]:
    """A project's folder is named in two places, and either can be missing."""
    folders = {
        marker.parent.name
        for marker in store.glob("tmp/*/.project_root")
        if is_project(read_note(marker), project)
    }
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        listed = json.loads(read_note(store / "projects.json"))["projects"]
        folders |= {folder for path, folder in listed.items() if is_project(path, project)}
    return folders


VENDOR = Gemini()
