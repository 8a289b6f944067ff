"""Gemini CLI, whose file is a log of operations on a history."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tailseal.handoff._transcript import (
    Message,
    Record,
    Transcript,
    first_records,
    head,
    joined,
    lacks,
)
from tailseal.handoff._vendors import home, is_project

CAP = 30_000
_ROLES = {"user": "user", "gemini": "assistant"}
_OPEN, _CLOSE = "<hook_context>", "</hook_context>"
_TOOL_RECORD = head(
    r'\{"id":"([\w-]+)",@(?:"content":\[\{"functionResponse":|"type":"gemini","content":"")'
)


class Reader(Transcript):
    def __init__(self) -> None:
        super().__init__()
        # The vendor's own history: a hash of each id in order, and what was first said as each.
        self._order = array("q")
        self._live: dict[int, list[Message]] = {}

    def skim(self, line: bytes) -> Record | None:
        start = _TOOL_RECORD.match(line)
        if (
            not start
            or not lacks(line, b'"content":', start.end())
            or not lacks(line, b'"text":', start.end())
        ):
            return None
        return {"id": start[1].decode(), "type": "gemini", "content": ""}

    def take(self, record: Record) -> None:
        if "$rewindTo" in record:
            self._rewind(hash(record["$rewindTo"]))
        elif "id" in record and "content" in record:
            self.recognised |= record["type"] in (*_ROLES, "info") and "parentId" not in record
            self._place(record["id"], self._take_message(record))
        elif (snapshot := record.get("$set", record).get("messages")) is not None:
            self._take_snapshot(snapshot)
        self.recognised |= bool(record.keys() & {"projectHash", "$set"})

    def _place(self, name: str, messages: list[Message]) -> None:
        if hash(name) not in self._live:
            self._order.append(hash(name))
        if messages:
            self._live[hash(name)] = messages

    def _rewind(self, target: int) -> None:
        """An id that is not there drops everything."""
        while self._order:
            name = self._order.pop()
            for message in self._live.pop(name, ()):
                message.withdrawn = True
            if name == target:
                break

    def _take_message(self, record: Record) -> list[Message]:
        name, role = record["id"], _ROLES.get(record["type"])
        earlier = self._live.get(hash(name), [])
        if not role:
            return earlier
        text, context = _split(record["content"], role)
        key = next((message.key for message in earlier if message.role == role), name)
        said = (
            self.say(key, role, text, record.get("timestamp")),
            self.say(f"{key}/context", "context", context),
        )
        for message in filter(None, said):
            message.withdrawn = False
        return list(filter(None, said))

    def _take_snapshot(self, records: list[Record]) -> None:
        """A snapshot repeats what was said, and after compaction does so under new ids."""
        said = {(message.role, message.text) for message in self.messages.values()}
        unclaimed: dict[tuple[str, str], list[Message]] = {}
        for message in (message for messages in self._live.values() for message in messages):
            unclaimed.setdefault((message.role, message.text), []).append(message)
        entries = [(_ROLES.get(record["type"], ""), record) for record in records]
        texts = [
            (role, _split(r["content"], role)[0].strip() if role else "") for role, r in entries
        ]
        placed: dict[int, list[Message]] = {}
        for at, record in enumerate(records):
            is_new = texts[at] not in said and not _is_compaction(texts, at)
            if record["id"] in self.messages or is_new:
                placed[at] = self._restate(record)
        for at in reversed(range(len(records))):  # Compaction keeps the latest turns.
            if at not in placed and (twins := unclaimed.get(texts[at])):
                placed[at] = [twins.pop()]
        self._order, self._live = array("q"), {}
        for at, record in enumerate(records):
            self._place(record["id"], placed.get(at, []))

    def _restate(self, record: Record) -> list[Message]:
        """Take a message from a snapshot. Whatever that adds or changes is no evidence."""
        keys = record["id"], f"{record['id']}/context"
        before = {key: self.messages[key].text for key in keys if key in self.messages}
        messages = self._take_message(record)
        for message in messages:
            message.copy |= before.get(message.key) != message.text
        return messages


def _is_compaction(texts: list[tuple[str, str]], at: int) -> bool:
    """Whether this is the summary that compaction makes up, or the canned reply to it."""
    role, text = texts[at - 1] if at and texts[at][0] == "assistant" else texts[at]
    return role == "user" and "<state_snapshot" in text


def _split(content: Any, role: str) -> tuple[str, str]:
    """Return what was said, and what hooks added to it."""
    parts = [content] if isinstance(content, (str, dict)) else content or ()
    pieces = [
        p if isinstance(p, str) else "" if p.get("thought") else p.get("text", "") for p in parts
    ]
    if role != "user":
        return "".join(pieces), ""
    typed, context = [], []
    for piece in pieces:
        # Context stands at either end of a part. In the middle, the user is writing about it.
        if piece.lstrip().startswith(_OPEN) and _CLOSE in piece:
            added, _, piece = piece.lstrip().removeprefix(_OPEN).partition(_CLOSE)
            context.append(added)
        if piece.rstrip().endswith(_CLOSE) and _OPEN in piece:
            piece, _, added = piece.rstrip().removesuffix(_CLOSE).rpartition(_OPEN)
            context.append(added)
        if not piece.lstrip().startswith("<session_context>"):
            typed.append(piece)
    return "".join(typed), joined(context)


def transcripts(project: Path) -> Iterator[Path]:
    store = home("GEMINI_CLI_HOME", "") / ".gemini"
    names = {
        root.parent.name
        for root in store.glob("tmp/*/.project_root")
        if is_project(root.read_text("utf-8", "replace").strip(), project)
    }
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        listed = json.loads((store / "projects.json").read_bytes())["projects"]
        names |= {name for folder, name in listed.items() if is_project(folder, project)}
    return (
        path for path in store.glob("tmp/*/chats/session-*.jsonl") if path.parents[1].name in names
    )


def resume(transcript: Path | None) -> list[str]:
    session = next(first_records(transcript, 1), {}).get("sessionId") if transcript else None
    return ["gemini", *(["-r", str(session)] if session else [])]
