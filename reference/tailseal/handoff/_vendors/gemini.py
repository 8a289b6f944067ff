"""Gemini CLI, whose file is a log of operations on a history."""

from __future__ import annotations

import json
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
    without,
)
from tailseal.handoff._vendors import home, is_project

CAP = 30_000
_ROLES = {"user": "user", "gemini": "assistant"}
_TOOL_RECORD = head(
    r'\{"id":"([\w-]+)",@(?:"content":\[\{"functionResponse":|"type":"gemini","content":"")'
)


class Reader(Transcript):
    def __init__(self) -> None:
        super().__init__()
        # The vendor's own history: each id, with what was first said as it.
        self._live: dict[str, list[Message]] = {}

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
            # An id that is not there drops everything.
            while self._live:
                name, messages = self._live.popitem()
                for message in messages:
                    message.withdrawn = True
                if name == record["$rewindTo"]:
                    break
        elif "id" in record and "content" in record:
            self.recognised |= record["type"] in (*_ROLES, "info") and "parentId" not in record
            self._live[record["id"]] = self._take_message(record)
        elif (snapshot := record.get("$set", record).get("messages")) is not None:
            self._take_snapshot(snapshot)
        self.recognised |= bool(record.keys() & {"projectHash", "$set"})

    def _take_message(self, record: Record) -> list[Message]:
        name, role = record["id"], _ROLES.get(record["type"])
        earlier = self._live.get(name, [])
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
        rebuilt = not self.messages
        unclaimed: dict[tuple[str, str], list[Message]] = {}
        for message in (message for messages in self._live.values() for message in messages):
            unclaimed.setdefault((message.role, message.text), []).append(message)
        live: dict[str, list[Message]] = {}
        for record in records if rebuilt else reversed(records):
            name, role = record["id"], _ROLES.get(record["type"], "")
            text = _split(record["content"], role)[0].strip() if role else ""
            if name in self.messages or (rebuilt and "<state_snapshot>" not in text):
                # With nothing said before it, a snapshot is the only record of its messages.
                live[name] = self._restate(record)
            else:
                twins = unclaimed.get((role, text))
                live[name] = [twins.pop()] if twins else []
        self._live = {record["id"]: live[record["id"]] for record in records}

    def _restate(self, record: Record) -> list[Message]:
        """Take a message from a snapshot. Whatever that adds or changes is no evidence."""
        keys = record["id"], f"{record['id']}/context"
        before = {key: self.messages[key].text for key in keys if key in self.messages}
        messages = self._take_message(record)
        for message in messages:
            message.copy |= before.get(message.key) != message.text
        return messages


def _split(content: Any, role: str) -> tuple[str, str]:
    """Return what was said, and what hooks added to it."""
    parts = (
        [{"text": content}]
        if isinstance(content, str)
        else [content]
        if isinstance(content, dict)
        else content
    )
    pieces = (
        part if isinstance(part, str) else "" if part.get("thought") else part.get("text", "")
        for part in parts or ()
    )
    text = "".join(pieces)
    if role != "user":
        return text, ""
    text, context = without(text, "hook_context")
    return "" if text.lstrip().startswith("<session_context>") else text, joined(context)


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
